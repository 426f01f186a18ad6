"""The network without torch: each layer keeps its past in a ring and computes only what is new."""

from functools import lru_cache

import numpy as np
from numba import njit

from gaitloop.speed.features import Floats
from gaitloop.speed.model import DILATIONS, HOP, KERNEL, SpeedModel
from gaitloop.speed.stride import HISTORY

LAYERS = 2 * len(DILATIONS)
RING = 64
"""A power of two above the longest reach of one layer, 32 samples."""


class StreamingNetwork:
    def __init__(self, model: SpeedModel) -> None:
        self._inputs, self._width = len(model.mean), model.width
        self._weights = _flatten(model)
        self._rings = np.zeros((LAYERS + 1, RING, max(self._inputs, self._width)), np.float32)
        self._taps = np.zeros(KERNEL * self._rings.shape[2], np.float32)
        self._rows = 0

    def step(self, inputs: Floats) -> float:
        """The speed after `HOP` more rows of `SpeedModel.inputs`; valid after `HISTORY` rows."""
        self._rows += HOP
        return _hop(inputs, self._rows - HOP, self._weights, self._width, self._rings, self._taps)

    def run(self, inputs: Floats) -> Floats:
        """`step` over a whole number of hops."""
        start, self._rows = self._rows, self._rows + len(inputs)
        return _hops(inputs, start, self._weights, self._width, self._rings, self._taps)


def predict(model: SpeedModel, samples: Floats) -> Floats:
    """The speed at row `HISTORY` of unscaled samples, and at every `HOP`th row after it."""
    inputs = model.inputs(samples)
    # An estimate falls on the last row of a hop, so one unread row goes in front.
    inputs = np.concatenate([inputs[:1], inputs])
    return StreamingNetwork(model).run(inputs[: len(inputs) // HOP * HOP])[HISTORY // HOP :]


@lru_cache(maxsize=8)
def _flatten(model: SpeedModel) -> Floats:
    """For each unit, in the order that `_hop` reads them: its weights by tap, then its bias."""
    names = [f"layers.{layer}" for layer in range(LAYERS)]
    parts = []
    for name in (*names[:2], "skip", *names[2:], "head"):
        weight, bias = model.weights[f"{name}.weight"], model.weights[f"{name}.bias"]
        by_tap = np.moveaxis(weight, 1, -1).reshape(len(bias), -1)
        parts.append(np.column_stack([by_tap, bias]).ravel())
    return np.concatenate(parts)


@njit(inline="always")
def _unit(weights: Floats, at: int, values: Floats, count: int) -> float:
    total = weights[at + count]
    # Unsigned indices need no check for wrapping around, which lets the loop be vectorised.
    for index in range(np.uint64(count)):
        total += weights[np.uint64(at) + index] * values[index]
    return total


@njit(cache=True, fastmath={"reassoc", "contract"})
def _hop(
    inputs: Floats, start: int, weights: Floats, width: int, rings: Floats, taps: Floats
) -> float:
    now = 0
    for row in range(HOP):
        now, at = (start + row) % RING, 0
        for column in range(inputs.shape[1]):
            rings[0, now, column] = inputs[row, column]
        # Later layers are dilated by whole hops, so only the first is needed between estimates.
        for layer in range(LAYERS if row == HOP - 1 else 1):
            fan_in = width if layer else inputs.shape[1]
            for tap in range(KERNEL):
                then = (now - (KERNEL - 1 - tap) * DILATIONS[layer // 2]) & (RING - 1)
                for column in range(fan_in):
                    taps[np.uint64(tap * fan_in + column)] = rings[layer, then, column]
            for unit in range(width):
                rings[layer + 1, now, unit] = max(_unit(weights, at, taps, KERNEL * fan_in), 0)
                at += KERNEL * fan_in + 1
            if layer % 2:
                for unit in range(width):
                    if layer == 1:
                        residual = _unit(weights, at, rings[0, now], inputs.shape[1])
                        at += inputs.shape[1] + 1
                    else:
                        residual = rings[layer - 1, now, unit]
                    rings[layer + 1, now, unit] = max(rings[layer + 1, now, unit] + residual, 0)
    return float(_unit(weights, at, rings[LAYERS, now], width))


@njit(cache=True)
def _hops(
    inputs: Floats, start: int, weights: Floats, width: int, rings: Floats, taps: Floats
) -> Floats:
    speeds = np.empty(len(inputs) // HOP, np.float32)
    for hop in range(len(speeds)):
        row = hop * HOP
        speeds[hop] = _hop(inputs[row : row + HOP], start + row, weights, width, rings, taps)
    return speeds
