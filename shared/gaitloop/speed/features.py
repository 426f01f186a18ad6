"""What the network reads.

The paper's recipe reads the channels as they are. The default recipe reads each IMU as lengths
and angles between its vectors, which no rotation or mirroring of the sensor changes: so neither
its mounting nor the side of the body matters. Nothing here integrates a stride.
"""

from functools import cache

import numpy as np
from numba import njit
from numpy.typing import NDArray

from gaitloop.channels import SEGMENTS, imu_channels
from gaitloop.choices import Recipe
from gaitloop.speed.stride import HISTORY

Floats = NDArray[np.float32]
Columns = NDArray[np.int64]

INVARIANTS = 8
# The share of each new sample in a running mean.
SMOOTH_ACC, RECENT_ACC, RECENT_GYR = 0.35, 0.02, 0.06
RESTING_RADPS = 0.3
"""Below this, a rotation's direction is noise."""


class FeatureStream:
    def __init__(self, recipe: Recipe, channels: tuple[str, ...], lead_in: Floats) -> None:
        """The running means start from `lead_in`, the first rows that will be read."""
        self._imus, self._others = layout(recipe, channels)
        self._means = _first_means(lead_in[:HISTORY], self._imus)

    def read(self, samples: Floats) -> Floats:
        return _read(samples, self._imus, self._others, self._means)


def features(recipe: Recipe, channels: tuple[str, ...], samples: Floats) -> Floats:
    # One type of array, so that numba compiles once.
    samples = np.require(samples, np.float32, ("C", "W"))
    return FeatureStream(recipe, channels, samples).read(samples)


def feature_count(recipe: Recipe, channels: tuple[str, ...]) -> int:
    imus, others = layout(recipe, channels)
    return INVARIANTS * len(imus) + len(others)


@cache
def layout(recipe: Recipe, channels: tuple[str, ...]) -> tuple[Columns, Columns]:
    """The six columns of each IMU that is read as invariants, and every other column."""
    imus = [
        [channels.index(name) for name in imu_channels(segment)]
        for segment in SEGMENTS
        if recipe == "default" and set(imu_channels(segment)) <= set(channels)
    ]
    columns = np.array(imus, np.int64).reshape(-1, 6)
    return columns, np.setdiff1d(np.arange(len(channels)), columns)


def _first_means(lead_in: Floats, imus: Columns) -> NDArray[np.float64]:
    means = np.zeros((len(imus), 3, 3))
    means[:, 0] = lead_in[0, imus[:, :3]]
    means[:, 1] = lead_in.mean(axis=0)[imus[:, :3]]
    return means


@njit(inline="always")
def _dot(first: NDArray[np.float64], second: NDArray[np.float64]) -> float:
    return first[0] * second[0] + first[1] * second[1] + first[2] * second[2]


@njit(cache=True)
def _read(samples: Floats, imus: Columns, others: Columns, means: NDArray[np.float64]) -> Floats:
    out = np.empty((len(samples), INVARIANTS * len(imus) + len(others)), np.float32)
    gyr, across = np.empty(3), np.empty(3)
    for imu in range(len(imus)):
        # `up` is the recent mean acceleration, which is mostly gravity.
        acc, up, recent_gyr = means[imu, 0], means[imu, 1], means[imu, 2]
        at = INVARIANTS * imu
        for row in range(len(samples)):
            for axis in range(3):
                gyr[axis] = samples[row, imus[imu, 3 + axis]]
                acc[axis] += SMOOTH_ACC * (samples[row, imus[imu, axis]] - acc[axis])
                up[axis] += RECENT_ACC * (acc[axis] - up[axis])
                recent_gyr[axis] += RECENT_GYR * (gyr[axis] - recent_gyr[axis])
            for axis in range(3):
                across[axis] = up[axis - 2] * acc[axis - 1] - up[axis - 1] * acc[axis - 2]
            up_length, rate = np.sqrt(_dot(up, up)) + 1e-3, np.sqrt(_dot(gyr, gyr))
            recent_rate = np.sqrt(_dot(recent_gyr, recent_gyr))
            out[row, at] = np.sqrt(_dot(acc, acc))
            out[row, at + 1] = _dot(acc, up) / up_length
            out[row, at + 2] = _dot(gyr, across) / up_length / (rate + RESTING_RADPS)
            out[row, at + 3] = up_length
            out[row, at + 4] = rate
            out[row, at + 5] = abs(_dot(gyr, up)) / up_length
            out[row, at + 6] = _dot(gyr, recent_gyr) / (recent_rate + RESTING_RADPS)
            out[row, at + 7] = recent_rate
    for row in range(len(samples)):
        for index, column in enumerate(others):
            out[row, INVARIANTS * len(imus) + index] = samples[row, column]
    return out
