"""No tuning: the baseline."""

from gaitloop.choices import Walker
from gaitloop.tuning.features import Array
from gaitloop.tuning.tuner import Situation, Tuner


class NoTuner(Tuner):
    def next_setting(self, setting: Array, errors: Array) -> Array:
        return setting


def build(walker: Walker, situation: Situation, target: Array) -> Tuner:
    return NoTuner()
