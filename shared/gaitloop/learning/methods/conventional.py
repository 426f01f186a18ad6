"""Algorithm 1: fine-tune on the bins every third stride."""

import numpy as np

from gaitloop.learning.jobs import TABLE_I_LEARNING_RATE, Plan
from gaitloop.learning.methods.base import Adaptation, Experience


class Conventional(Adaptation):
    """The paper's settings. Calibration sweeps them, and SGD-MIMO steers them."""

    learning_rate: float = TABLE_I_LEARNING_RATE
    replay: float = 0

    def plans(self, experience: Experience, trainers: int) -> list[Plan]:
        rng = np.random.default_rng(experience.seed)
        replayed = experience.coreset.sample(round(self.replay), rng)
        strides = experience.bins.training
        return [Plan(strides=strides, learning_rate=self.learning_rate, replay=replayed)]


METHOD = Conventional
