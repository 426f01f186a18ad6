import math

import pytest

from gaitloop.channels import INTACT_KNEE, LOAD
from gaitloop.control.channel_watch import ChannelWatch

GYRO, ANGLE, VELOCITY = "foot_gyr_y_radps", "knee_angle_rad", "knee_velocity_radps"
CHANNELS = (LOAD, GYRO, ANGLE, VELOCITY, INTACT_KNEE)


def moving(tick):
    wave = math.sin(tick / 7)
    return {
        LOAD: 400 + wave,
        GYRO: wave,
        ANGLE: 0.02 * tick,
        VELOCITY: 2 + wave / 10,
        INTACT_KNEE: wave,
    }


@pytest.mark.parametrize("bad", [math.nan, math.inf, 1e6])
def test_one_bad_sample_is_left_out_and_ridden_out(bad):
    watch = ChannelWatch(CHANNELS)
    watch.screen(moving(0))
    assert LOAD not in watch.screen(moving(1) | {LOAD: bad})
    assert watch.fault is None
    assert watch.held[LOAD] == moving(0)[LOAD]


@pytest.mark.parametrize(
    ("channel", "value", "words"),
    [
        (LOAD, math.nan, "gives no value"),
        (GYRO, 34.9, "is saturated"),
        (GYRO, 8.7, "is frozen"),
        (LOAD, 0.0, "is frozen"),
        (ANGLE, 0.3, "is frozen"),
        (VELOCITY, 0.0, "is frozen"),
    ],
)
def test_a_lasting_fault_names_its_channel_and_is_no_longer_believed(channel, value, words):
    watch = ChannelWatch(CHANNELS)
    for tick in range(30):
        watch.screen(moving(tick) | {channel: value})
    assert watch.fault.startswith(f"{channel} {words}")
    assert channel not in watch.held
    watch.screen(moving(30))
    assert watch.fault is None


def test_an_encoder_at_rest_is_not_frozen_and_the_intact_knee_is_optional():
    watch = ChannelWatch(CHANNELS)
    for tick in range(500):
        watch.screen(moving(tick) | {ANGLE: 0.1, VELOCITY: 0.0, INTACT_KNEE: math.nan})
        assert watch.fault is None
