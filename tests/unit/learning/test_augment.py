import numpy as np
import pytest

from gaitloop.channels import imu_channels
from gaitloop.learning.augment import Warper, warp_stride
from gaitloop.speed.stride import Stride

CHANNELS = (*imu_channels("shank"), "knee_angle_rad", "knee_velocity_radps")


def pendulum(rows, tempo, length_m):
    """An IMU on a driven pendulum, from the equations of motion. x runs along the rod."""
    phase, pulse = 2 * np.pi * tempo * np.arange(rows) / 100, 2 * np.pi * tempo
    angle, rate = 0.5 * np.sin(phase), 0.5 * pulse * np.cos(phase)
    along = 9.81 * np.cos(angle) + length_m * rate**2
    across = -9.81 * np.sin(angle) + length_m * pulse**2 * angle
    return np.float32([along, across, 0 * rate, 0 * rate, 0 * rate, rate, angle, rate]).T


@pytest.mark.parametrize(("tempo", "size"), [(1.3, 1.0), (0.7, 1.2)])
def test_a_warped_pendulum_is_the_faster_or_longer_pendulum(tempo, size):
    warped = Warper(CHANNELS, pendulum(2000, 1, 0.4)).at(np.arange(1000) * tempo, tempo, size)
    np.testing.assert_allclose(warped[500:], pendulum(1000, tempo, 0.4 * size)[500:], atol=0.05)


def test_a_warped_stride_has_the_speed_to_match_and_keeps_some_windows():
    stride = Stride(0, 1, 0.8, 0.02, CHANNELS, pendulum(225, 1, 0.4))
    assert warp_stride(stride, 1.25).speed_mps == pytest.approx(1.0)
    assert len(warp_stride(stride, 5).samples) == 150
