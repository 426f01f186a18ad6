"""Simulated walks and a model of the paper's recipe, which the learning benchmarks share."""

import functools

from gaitloop.learning.adapt import strides_for
from gaitloop.learning.learner import Learner
from gaitloop.learning.memory import Controls
from gaitloop.learning.pretrain import pretrain
from gaitloop.legs.simulated.belt import STAIRCASE, Stage
from gaitloop.legs.simulated.closed_loop import simulate_walk
from gaitloop.profile import Wearer


@functools.cache
def walk_of(number, hold_s=20):
    profile = tuple(Stage(stage.speed_mps, hold_s) for stage in STAIRCASE)
    return simulate_walk(Wearer(id=f"bench-{number}"), profile).recording


@functools.cache
def paper_model():
    return pretrain({str(number): [walk_of(number, 8)] for number in (1, 2, 3)}, "paper")


def learner_and_strides(adaptation=None, method="conventional"):
    learner = Learner.begin(paper_model(), Controls(method=method), adaptation)
    return learner, strides_for(walk_of(0), learner, "reference")
