"""Why a swing may be no stride of ordinary walking, or may not be measured truly."""

import numpy as np

from gaitloop.channels import GRAVITY_MPS2
from gaitloop.speed.odometry import Array, Path

MIN_LENGTH_M, MAX_LENGTH_M = 0.3, 2.5
MAX_TURN_RAD = 1.0
MAX_SLIP_MPS = 0.2
MAX_GRAVITY_ERROR_MPS2 = 0.8
MID_SWING = 0.2, 0.8
"""Shares of the length between which the foot should meet nothing."""
MAX_JOLT_MPS2 = 35.0
MAX_CHECK = 0.15
"""The share of its top speed that a foot may lose in mid-swing, and gain again."""

_LEAST_RANGES = np.repeat([19.0, 2.1], 3)
"""Just under the least ranges that IMUs offer: 2 g and 125 degrees a second."""
_REPEATS = np.repeat([2, 3], 3)
"""A rate of turn peaks gently, so two samples may be equal by chance."""


class Saturation:
    """Finds a sensor's limits from its flat-topped peaks, since no file states them."""

    def __init__(self) -> None:
        self._rails: set[tuple[int, float]] = set()

    def found_in(self, imu: Array) -> bool:
        found = False
        for peaks in (imu.max(axis=0), imu.min(axis=0)):
            flat = (np.abs(peaks) > _LEAST_RANGES) & ((imu == peaks).sum(axis=0) >= _REPEATS)
            for axis, peak in enumerate(peaks.tolist()):
                if flat[axis]:
                    self._rails.add((axis, peak))
                found |= (axis, peak) in self._rails
        return found


def fault_of(path: Path) -> str | None:
    if path.slip_mps > MAX_SLIP_MPS or path.length_m > MAX_LENGTH_M:
        return "inconsistent samples"
    if abs(path.gravity_mps2 - GRAVITY_MPS2) > MAX_GRAVITY_ERROR_MPS2:
        return "inconsistent samples"
    if path.turn_rad > MAX_TURN_RAD:
        return "turning"
    if path.length_m < MIN_LENGTH_M:
        return "shuffling"
    first, last = (int(path.reaches(share)) for share in MID_SWING)
    speed = path.velocity_mps[first : last + 1]
    unchecked = np.minimum(np.maximum.accumulate(speed), np.maximum.accumulate(speed[::-1])[::-1])
    if (unchecked - speed).max() > MAX_CHECK * speed.max():
        return "a stumble"
    if path.jolt_mps2[first : last + 1].max() > MAX_JOLT_MPS2:
        return "a stumble"
    return None
