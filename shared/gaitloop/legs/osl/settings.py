"""How this lab's leg is wired, from `GAITLOOP_OSL_*` environment variables."""

from pathlib import Path

import numpy as np
from numpy.typing import NDArray
from pydantic import Field, ValidationError, field_validator
from pydantic_settings import BaseSettings, SettingsConfigDict

from gaitloop.channels import SEGMENTS
from gaitloop.errors import InputError

PREFIX = "GAITLOOP_OSL_"


class OslSettings(BaseSettings):
    model_config = SettingsConfigDict(env_prefix=PREFIX, env_ignore_empty=True, allow_inf_nan=False)

    # No defaults: ttyACM numbers follow the order of power-up, which could swap the joints.
    knee_port: Path
    ankle_port: Path
    load_cell_matrix: Path
    """The load cell's own 6 x 6 calibration, as comma-separated values."""
    thigh_imu_port: Path | None = None
    shank_imu_port: Path | None = None
    foot_imu_port: Path | None = None

    knee_sign: int = 1
    ankle_sign: int = 1
    load_sign: int = -1
    load_zero_n: float = 0.0
    """What the load reads with nothing on the leg, before homing has zeroed it."""
    ankle_stop_deg: float = Field(default=-30.0, ge=-45, le=-10)
    """The angle at the plantarflexion stop."""
    firmware: str = "7.2.0"
    i2c_bus: int = Field(default=1, ge=0)

    @field_validator("knee_sign", "ankle_sign", "load_sign")
    @classmethod
    def _is_a_sign(cls, sign: int) -> int:
        if abs(sign) != 1:
            raise ValueError("give 1 or -1")
        return sign

    @property
    def imu_ports(self) -> dict[str, Path]:
        return {part: port for part in SEGMENTS if (port := getattr(self, f"{part}_imu_port"))}

    def read_load_cell_matrix(self) -> NDArray[np.float64]:
        where = f"{PREFIX}LOAD_CELL_MATRIX ({self.load_cell_matrix})"
        try:
            matrix = np.loadtxt(self.load_cell_matrix, delimiter=",", encoding="utf-8-sig")
        except (OSError, ValueError) as error:
            raise InputError(f"{where}: {error}") from None
        if matrix.shape != (6, 6) or not np.isfinite(matrix).all():
            raise InputError(f"{where}: give six rows of six numbers, from the cell's data sheet")
        return matrix


def load_settings() -> OslSettings:
    try:
        settings = OslSettings()  # type: ignore[call-arg]
    except ValidationError as error:
        first = error.errors()[0]
        name = PREFIX + str(first["loc"][0]).upper()
        problem = "is not set" if first["type"] == "missing" else f"is wrong ({first['msg']})"
        raise InputError(f"{name} {problem}: see docs/lab.md#the-real-leg") from None
    ports = [settings.knee_port, settings.ankle_port, *settings.imu_ports.values()]
    if len({port.resolve() for port in ports}) < len(ports):
        raise InputError(f"two of the {PREFIX}*_PORT settings name one device: give each its own")
    return settings
