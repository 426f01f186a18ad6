import math

import pytest

from gaitloop.channels import CHANNELS, LOAD, SEGMENTS, acc_channels, gyr_channels
from gaitloop.control.preflight import why_not_arm
from gaitloop.legs.simulated.belt import Stage
from gaitloop.legs.simulated.closed_loop import simulate_walk
from gaitloop.profile import Wearer


@pytest.fixture(scope="module", params=["ana", "ben", "cy"])
def walk(request):
    walk = simulate_walk(Wearer(id=request.param), (Stage(0.8, 3),))
    return walk.wearer, [sample for _, sample, _ in walk.recording.ticks()]


def why(walk, names=(), factor=1.0):
    wearer, samples = walk
    standing = [
        sample | {name: sample[name] * factor for name in names} for sample in samples[:100]
    ]
    return why_not_arm(standing, wearer, CHANNELS)


def test_a_healthy_leg_may_arm_standing_walking_and_after_a_stop(walk):
    wearer, samples = walk
    windows = [samples[start : start + 100] for start in (0, 500, 700, len(samples) - 100)]
    assert [why_not_arm(window, wearer, CHANNELS) for window in windows] == [None] * 4


def test_flipped_signs_are_named(walk):
    assert "flip the load's sign" in why(walk, [LOAD], -1)
    assert "flip the knee's sign" in why(walk, ["knee_angle_rad", "knee_velocity_radps"], -1)


@pytest.mark.parametrize("segment", SEGMENTS)
def test_wrong_imu_units_are_named(walk, segment):
    assert f"the {segment} gyro" in why(walk, gyr_channels(segment), math.degrees(1))
    assert f"the {segment} accelerometer" in why(walk, acc_channels(segment), 1 / 9.81)


def test_a_missing_channel_is_named(walk):
    assert "no steady values from moment_y_nm:" in why(walk, ["moment_y_nm"], math.nan)


def test_signs_cannot_be_vouched_for_without_weight_or_samples(walk):
    assert "stand on it" in why(walk, [LOAD], 0.01)
    assert "try again" in why_not_arm([], walk[0], CHANNELS)
