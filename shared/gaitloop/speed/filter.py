"""Smoothing the network's output, a hop at a time."""

from typing import Protocol

from gaitloop.channels import TICK_S
from gaitloop.speed.model import HOP

HOP_S = HOP * TICK_S


class SpeedFilter(Protocol):
    def step(self, measured_mps: float) -> float: ...

    def shift(self, by_mps: float) -> None:
        """Move the state, as if every measurement so far had been this much higher."""


class PaperFilter:
    """A Kalman filter on a random walk (Johnson et al., eq. 1)."""

    MEASUREMENT_SD_MPS = 0.1
    PROCESS_SD_MPS = 0.003
    """A hop. The paper omits it; this gives a time constant of 0.67 s."""

    def __init__(self) -> None:
        from filterpy.kalman import KalmanFilter  # 40 MB of scipy, which only this filter needs

        self._kalman = KalmanFilter(dim_x=1, dim_z=1)
        self._kalman.H[0] = 1
        self._kalman.P[0] = 1e3
        self._kalman.R[0] = self.MEASUREMENT_SD_MPS**2
        self._kalman.Q[0] = self.PROCESS_SD_MPS**2

    def step(self, measured_mps: float) -> float:
        self._kalman.predict()
        self._kalman.update(measured_mps)
        return float(self._kalman.x[0, 0])

    def shift(self, by_mps: float) -> None:
        self._kalman.x += by_mps


class TrendFilter:
    def __init__(self) -> None:
        self._speed: float | None = None

    def step(self, measured_mps: float) -> float:
        if self._speed is None:
            self._speed = measured_mps
        self._speed += 0.04 * (measured_mps - self._speed)
        return self._speed

    def shift(self, by_mps: float) -> None:
        if self._speed is not None:
            self._speed += by_mps
