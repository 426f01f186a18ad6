"""Short simulated walks, and a model of the paper's recipe that knows only other wearers."""

import functools
from dataclasses import replace

from gaitloop.learning.pretrain import pretrain
from gaitloop.legs.simulated.belt import Stage
from gaitloop.legs.simulated.closed_loop import simulate_walk
from gaitloop.profile import Wearer


@functools.cache
def quick_walk(number, seed=0):
    profile = tuple(Stage(speed, 9) for speed in (0.6, 0.7, 0.8, 0.9, 1.0))
    return simulate_walk(Wearer(id=f"quick-{number}"), profile, seed=seed).recording


@functools.cache
def quick_model():
    """It reads 0.2 m/s high, as a model may on a new wearer, so there is something to learn."""
    model = pretrain({"1": [quick_walk(1)]}, "paper", steps=200)
    return replace(model, weights={**model.weights, "head.bias": model.weights["head.bias"] + 0.2})
