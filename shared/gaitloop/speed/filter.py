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


class AdaptiveFilter:
    """Eq. 1's update, with a gain that is low at a steady speed and rises when the speed changes.

    A change shows as residuals that keep one sign. Ripple within a stride does not.
    """

    STEADY_GAIN_HZ, CHANGING_GAIN_HZ = 0.25, 10.0
    DRIFT_S, SCATTER_S = 5.0, 10.0
    HALFWAY_DRIFT = 0.5
    """The gain is halfway up when the drift is this share of the scatter."""
    LEAST_SCATTER_MPS = 0.005

    def __init__(self) -> None:
        self._speed_mps = self._drift_mps = 0.0
        self._scatter = 0.05**2
        self._hops = 0

    def step(self, measured_mps: float) -> float:
        self._hops += 1
        residual = measured_mps - self._speed_mps
        if self._hops > 1:
            self._drift_mps += HOP_S / self.DRIFT_S * (residual - self._drift_mps)
            ripple = residual - self._drift_mps
            self._scatter += HOP_S / self.SCATTER_S * (ripple**2 - self._scatter)
        halfway = self.HALFWAY_DRIFT**2 * (self._scatter + self.LEAST_SCATTER_MPS**2)
        changing = self._drift_mps**2 / (self._drift_mps**2 + halfway)
        gain = HOP_S * (self.STEADY_GAIN_HZ + changing * self.CHANGING_GAIN_HZ)
        self._speed_mps += max(gain, 1 / self._hops) * residual
        return self._speed_mps

    def shift(self, by_mps: float) -> None:
        self._speed_mps += by_mps
