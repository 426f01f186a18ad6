"""One file a tuning method, named after it, whose `build` gives the tuner for one wearer."""

import importlib

from gaitloop.choices import TuneMethod, Walker
from gaitloop.tuning.features import Array
from gaitloop.tuning.tuner import Situation, Tuner


def build_tuner(method: TuneMethod, walker: Walker, situation: Situation, target: Array) -> Tuner:
    module = importlib.import_module(f"{__name__}.{method.replace('-', '_')}")
    return module.build(walker, situation, target)
