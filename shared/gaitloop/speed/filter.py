"""The Kalman filter on the network's output (Johnson et al., eq. 1)."""

from filterpy.kalman import KalmanFilter

MEASUREMENT_SD_MPS = 0.1
PROCESS_SD_MPS = 0.003
"""A hop. The paper omits it; this gives a time constant of 0.67 s."""


class SpeedFilter:
    def __init__(self, speed_mps: float) -> None:
        self._kalman = KalmanFilter(dim_x=1, dim_z=1)
        self._kalman.x[0] = speed_mps
        self._kalman.H[0] = 1
        self._kalman.P[0] = self._kalman.R[0] = MEASUREMENT_SD_MPS**2
        self._kalman.Q[0] = PROCESS_SD_MPS**2

    def step(self, measured_mps: float) -> float:
        self._kalman.predict()
        self._kalman.update(measured_mps)
        return float(self._kalman.x[0, 0])
