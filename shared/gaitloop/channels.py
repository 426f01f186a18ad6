"""The names of what a leg measures. Units are SI and in the names; flexion is positive."""

from collections.abc import Iterable, Mapping

RATE_HZ = 100
TICK_S = 1 / RATE_HZ
GRAVITY_MPS2 = 9.81

Sample = Mapping[str, float]
"""One tick's values by channel name. A channel without a valid value is absent, never NaN."""


def acc_channels(segment: str) -> tuple[str, ...]:
    return tuple(f"{segment}_acc_{axis}_mps2" for axis in "xyz")


def gyr_channels(segment: str) -> tuple[str, ...]:
    return tuple(f"{segment}_gyr_{axis}_radps" for axis in "xyz")


def imu_channels(segment: str) -> tuple[str, ...]:
    return acc_channels(segment) + gyr_channels(segment)


SEGMENTS = ("thigh", "shank", "foot")
LOAD_CELL = (*(f"force_{axis}_n" for axis in "xyz"), *(f"moment_{axis}_nm" for axis in "xyz"))
ENCODERS = ("knee_angle_rad", "ankle_angle_rad", "knee_velocity_radps", "ankle_velocity_radps")
CHANNELS = (*(name for part in SEGMENTS for name in imu_channels(part)), *LOAD_CELL, *ENCODERS)

LOAD = "force_z_n"
"""Along the shank, positive when the leg bears weight."""

CONTROL_CHANNELS = (LOAD, *ENCODERS)
"""Without these the controller commands nothing."""

INTACT_KNEE = "intact_knee_angle_rad"
"""Optional, and no input to the speed model: a target for the tuner."""


def can_control(channels: Iterable[str]) -> bool:
    return set(CONTROL_CHANNELS) <= set(channels)
