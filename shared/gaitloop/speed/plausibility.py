"""Why a swing may be no stride of ordinary walking, or may not be measured truly."""

from collections import deque
from statistics import median

import numpy as np

from gaitloop.channels import GRAVITY_MPS2
from gaitloop.speed.odometry import Array, Path

MIN_LENGTH_M, MAX_LENGTH_M = 0.3, 2.5
MAX_TURN_RAD = 1.0
MAX_SLIP_MPS = 0.2
MAX_GRAVITY_ERROR_MPS2 = 0.8
MID_SWING = 0.2, 0.8
"""Shares of the length between which the foot should meet nothing."""
MAX_CHECK = 0.15
"""The share of its top speed that a foot may lose in mid-swing, and gain again."""
STUCK = 4
"""A moving sensor that repeats all six values this many ticks later has dropped out."""

_LEAST_RANGES = np.repeat([19.0, 2.1], 3)
"""Just under the least ranges that IMUs offer: 2 g and 125 degrees a second."""
_REPEATS = np.repeat([2, 3], 3)
"""A rate of turn peaks gently, so two samples may be equal by chance."""


class _Usual:
    """Between `harmless` and `most`, what is too much depends on the wearer and the device."""

    def __init__(self, harmless: float, factor: float, most: float) -> None:
        self._harmless, self._factor, self._most = harmless, factor, most
        self._recent: deque[float] = deque(maxlen=5)

    def exceeded_by(self, value: float) -> bool:
        limit = self._factor * median(self._recent) if self._recent else self._most
        self._recent.append(value)
        return value > min(max(limit, self._harmless), self._most)


class SwingJudge:
    def __init__(self) -> None:
        self._rails: set[tuple[int, float]] = set()
        self._jolt_mps2 = _Usual(harmless=25, factor=2.5, most=60)
        self._misfit = _Usual(harmless=0.2, factor=3, most=5)

    def fault_of(self, imu: Array, path: Path) -> str | None:
        if self._is_saturated(imu):
            return "a saturated sensor"
        if path.turn_rad > MAX_TURN_RAD:
            return "turning"
        if path.length_m < MIN_LENGTH_M:
            return "shuffling"
        moving = imu[int(path.reaches(0.02)) : int(path.reaches(0.98))]
        if (moving[STUCK:] == moving[:-STUCK]).all(axis=1).any():
            return "a gap"
        first, last = (int(path.reaches(share)) for share in MID_SWING)
        struck = self._jolt_mps2.exceeded_by(path.jolt_mps2[first : last + 1].max())
        misfits = self._misfit.exceeded_by(path.misfit)
        if struck or _is_checked(path.velocity_mps[first : last + 1]):
            return "a stumble"
        if (
            misfits
            or path.slip_mps > MAX_SLIP_MPS
            or path.length_m > MAX_LENGTH_M
            or abs(path.gravity_mps2 - GRAVITY_MPS2) > MAX_GRAVITY_ERROR_MPS2
        ):
            return "inconsistent samples"
        return None

    def _is_saturated(self, imu: Array) -> bool:
        """No file states a sensor's limits, so they are learned from flat-topped peaks."""
        found = False
        for peaks in (imu.max(axis=0), imu.min(axis=0)):
            flat = (np.abs(peaks) > _LEAST_RANGES) & ((imu == peaks).sum(axis=0) >= _REPEATS)
            for axis, peak in enumerate(peaks.tolist()):
                if flat[axis]:
                    self._rails.add((axis, peak))
                found |= (axis, peak) in self._rails
        return found


def _is_checked(speed_mps: Array) -> bool:
    rising, falling = np.maximum.accumulate(speed_mps), np.maximum.accumulate(speed_mps[::-1])[::-1]
    return bool((np.minimum(rising, falling) - speed_mps).max() > MAX_CHECK * speed_mps.max())
