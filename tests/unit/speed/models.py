"""Untrained models with lively outputs, and made-up samples for them."""

from dataclasses import replace

import numpy as np

from gaitloop.channels import CHANNELS
from gaitloop.speed.features import feature_count
from gaitloop.speed.model import SpeedModel, weight_shapes


def random_model(seed=0, channels=CHANNELS, width=10, recipe="paper", **fields):
    rng = np.random.default_rng(seed)
    inputs = feature_count(recipe, channels)
    weights = {
        name: (rng.normal(size=shape) * 0.7 / np.sqrt(np.prod(shape[1:]) + 4)).astype(np.float32)
        for name, shape in weight_shapes(inputs, width).items()
    }
    mean, scale = rng.uniform((-1, 1), (1, 2), (inputs, 2)).T.astype(np.float32)
    return SpeedModel(channels, recipe, mean, scale, weights, **fields)


def steady_model(speed_mps, recipe="default"):
    """Says one speed, whatever it is shown."""
    model = random_model(recipe=recipe, error_sd_mps=0.07)
    head = {"head.weight": np.zeros((1, 10), np.float32), "head.bias": np.float32([speed_mps])}
    return replace(model, weights={**model.weights, **head})


def noise(rows, channels=CHANNELS, seed=0):
    return np.random.default_rng(seed).normal(size=(rows, len(channels))).astype(np.float32)
