"""The load cell and the IMUs. A failed read gives NaN, so that the guard can name the channel."""

import math
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray
from opensourceleg.sensors.imu import LordMicrostrainIMU
from opensourceleg.sensors.loadcell import DephyLoadcellAmplifier

from gaitloop.legs.osl.settings import OslSettings

IMU_HZ = 250
IMU_FIELDS = [
    f"{name}{axis}" for name in ("estCompensatedAccel", "estAngularRate") for axis in "XYZ"
]
LATE_TICKS = 2
"""USB hands packets over in bursts, so a tick without one is no fault."""


class LoadCell:
    def __init__(self, settings: OslSettings) -> None:
        self._cell = DephyLoadcellAmplifier(settings.read_load_cell_matrix(), bus=settings.i2c_bus)
        self._cell.start()
        self._sign = settings.load_sign
        self.zero = np.array([0, 0, settings.load_zero_n, 0, 0, 0])

    def read(self) -> NDArray[np.float64]:
        """Three forces, then three moments."""
        try:
            self._cell.update()
        except Exception:  # One failed I2C read surfaces in the SDK as an UnboundLocalError.
            return np.full(6, math.nan)
        return self._sign * np.array(self._cell.data) - self.zero

    def close(self) -> None:
        self._cell.stop()


class _ImuWithGravity(LordMicrostrainIMU):
    """The SDK asks only for acceleration less gravity, from which no stride can be measured."""

    def _configure_mip_channels(self) -> Any:
        channels, mscl = super()._configure_mip_channels(), self.mscl
        field = mscl.MipTypes.CH_FIELD_ESTFILTER_COMPENSATED_ACCEL
        channels.append(mscl.MipChannel(field, mscl.SampleRate.Hertz(self.frequency)))
        return channels


class Imu:
    def __init__(self, segment: str, port: Path) -> None:
        # No waiting, and every queued packet is taken: otherwise samples fall behind.
        self._imu = _ImuWithGravity(
            tag=segment, port=str(port), frequency=IMU_HZ, update_timeout=0, max_packets=0
        )
        self._imu.start()
        self._silent_ticks = 0

    def read(self) -> list[float]:
        """Three accelerations, then three rates."""
        try:
            self._imu.update()
            self._silent_ticks = 0
        except Exception:
            self._silent_ticks += 1
        data = self._imu.data if self._silent_ticks <= LATE_TICKS else {}
        return [data.get(field, math.nan) for field in IMU_FIELDS]

    def close(self) -> None:
        self._imu.stop()
