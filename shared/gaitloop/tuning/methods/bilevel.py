"""A frozen dHDP policy, learned by Liu et al.'s Algorithm 1, on the cost that IRL inferred."""

from gaitloop.choices import Walker
from gaitloop.tuning import shipped
from gaitloop.tuning.dhdp import DhdpTuner
from gaitloop.tuning.features import Array
from gaitloop.tuning.tuner import Situation, Tuner


def build(walker: Walker, situation: Situation, target: Array) -> Tuner:
    return DhdpTuner(shipped.policy("bilevel", walker, situation.slope_deg), learning=False)
