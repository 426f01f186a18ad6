"""The same walk at another tempo or by a wearer of another size, as physics would have it.

Played `tempo` times faster by a body `size` times larger, rates of turn grow by tempo, speed by
tempo x size, and accelerations by tempo^2 x size, but for gravity, which stays as it is.
"""

from dataclasses import replace

import numpy as np
from numba import njit
from numpy.typing import NDArray

from gaitloop.channels import GRAVITY_MPS2, TICK_S
from gaitloop.speed.features import Columns, Floats, layout
from gaitloop.speed.stride import HISTORY, Stride

GRAVITY_GAIN = 0.01
"""A sample. Over a second or so, a walker's own accelerations cancel."""


class Warper:
    def __init__(self, channels: tuple[str, ...], samples: Floats) -> None:
        self._samples = np.require(samples, np.float32, ("C", "W"))
        imus, _ = layout("default", channels)
        self._gravity = _gravity(self._samples, imus)
        self._is_rate = np.array([name.endswith("_radps") for name in channels])
        self._is_acc = np.isin(np.arange(len(channels)), imus[:, :3])

    def at(self, rows: NDArray[np.float64], tempo: float, size: float) -> Floats:
        """Samples at fractional rows, which lie `tempo` apart."""
        gains = np.where(self._is_acc, tempo**2 * size, np.where(self._is_rate, tempo, 1.0))
        return _resample(self._samples, self._gravity, rows, gains)


def warp_stride(stride: Stride, tempo: float) -> Stride:
    """A faster stride is shorter, so the tempo is capped where too few windows would be left."""
    tempo = min(tempo, max(1.0, len(stride.samples) / (1.25 * HISTORY)))
    rows = np.arange(0, len(stride.samples) - 1, tempo, dtype=np.float64)
    samples = Warper(stride.channels, stride.samples).at(rows, tempo, size=1.0)
    return replace(stride, samples=samples, speed_mps=float(stride.speed_mps * tempo))


# With their types given, these compile or load on import, and not in the middle of a walk.
@njit("f4[:, ::1](f4[:, ::1], f4[:, ::1], f8[::1], f8[::1])", cache=True)
def _resample(
    samples: Floats, gravity: Floats, rows: NDArray[np.float64], gains: NDArray[np.float64]
) -> Floats:
    out = np.empty((len(rows), len(gains)), np.float32)
    for index, row in enumerate(rows):
        before = min(int(row), len(samples) - 2)
        late = row - before
        for column, gain in enumerate(gains):
            value = (1 - late) * samples[before, column] + late * samples[before + 1, column]
            fixed = (1 - late) * gravity[before, column] + late * gravity[before + 1, column]
            out[index, column] = fixed + gain * (value - fixed)
    return out


@njit("f4[:, ::1](f4[:, ::1], i8[:, ::1])", cache=True)
def _gravity(samples: Floats, imus: Columns) -> Floats:
    """Gravity's part of each channel: accelerations averaged in a frame that the gyro holds still.

    The average runs forwards and backwards, twice, so that it does not lag.
    """
    gravity = np.zeros_like(samples)
    turn, change, mean = np.empty(3), np.empty(3), np.empty(3)
    acc, gyr = np.empty((len(samples), 3)), np.empty((len(samples), 3))
    for columns in imus:
        for axis in range(3):
            mean[axis] = samples[:HISTORY, columns[axis]].mean()
            for row in range(len(samples)):
                acc[row, axis] = samples[row, columns[axis]]
                gyr[row, axis] = samples[row, columns[3 + axis]]
        for direction in (1, -1, 1, -1):
            for row in range(1, len(acc)) if direction > 0 else range(len(acc) - 2, -1, -1):
                for axis in range(3):
                    rate = (gyr[row, axis] + gyr[row - direction, axis]) / 2
                    turn[axis] = direction * rate * TICK_S
                for axis in range(3):
                    change[axis] = mean[axis - 2] * turn[axis - 1] - mean[axis - 1] * turn[axis - 2]
                for axis in range(3):
                    second = change[axis - 2] * turn[axis - 1] - change[axis - 1] * turn[axis - 2]
                    mean[axis] += change[axis] + second / 2
                    mean[axis] += GRAVITY_GAIN * (acc[row, axis] - mean[axis])
                    acc[row, axis] = mean[axis]
        for row in range(len(acc)):
            length = np.sqrt(acc[row, 0] ** 2 + acc[row, 1] ** 2 + acc[row, 2] ** 2) + 1e-3
            for axis in range(3):
                gravity[row, columns[axis]] = acc[row, axis] * GRAVITY_MPS2 / length
    return gravity
