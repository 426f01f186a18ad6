from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from gaitloop.channels import LOAD, gyr_channels
from gaitloop.errors import InputError
from gaitloop.speed.labeller import StrideLabeller, label_recording
from gaitloop.speed.stride import HISTORY
from tests.unit.labels.strolls import Step, only, remounted, stroll

STEADY = [Step()] * 6
"""1.2 m in 1.2 s."""
SENSORS = pytest.mark.parametrize("sensors", [("foot",), ("foot", "force")])


def strides_of(recording, labels="imu", keep=()):
    return [stride for _, stride in label_recording(recording, labels, keep)]


def speeds_of(recording):
    return [stride.speed_mps for stride in strides_of(recording)]


def covers(recording, time_s, keep=()):
    return any(s.start_s <= time_s < s.end_s for s in strides_of(recording, keep=keep))


@SENSORS
@pytest.mark.parametrize(
    "step, speed_mps",
    [(Step(), 1.0), (Step(0.72, 1.7, 0.7), 0.3), (Step(1.8, 0.4, 0.6), 1.8)],
)
def test_speed_is_stride_length_over_stride_time(sensors, step, speed_mps):
    *steady, halting = speeds_of(only(stroll([step] * 6), *sensors))
    assert steady == pytest.approx([speed_mps] * 4, abs=0.01)
    assert halting < speed_mps + 0.01


def test_on_a_slope_the_speed_is_along_the_ground():
    assert speeds_of(stroll([Step(1.2, rise_m=0.5)] * 4)) == pytest.approx(
        [1.3 / 1.2] * 3, abs=0.01
    )


def test_each_length_is_the_strides_own():
    lengths_m = [1.2, 1.0, 1.3, 1.1, 1.4]
    strides = strides_of(stroll([Step(length) for length in lengths_m]))
    found_m = [stride.speed_mps * (stride.end_s - stride.start_s) for stride in strides]
    assert found_m == pytest.approx(lengths_m[1:], abs=0.01)


@settings(max_examples=15)
@given(st.tuples(*[st.floats(-3.2, 3.2)] * 3))
def test_mounting_changes_nothing(rotation_vector):
    walk = only(stroll(STEADY[:4]), "foot")
    assert speeds_of(remounted(walk, rotation_vector)) == pytest.approx(speeds_of(walk), abs=1e-4)


def test_an_uncalibrated_sensor_still_gives_the_speed():
    walk = only(stroll(STEADY), "foot")
    biased = replace(walk, values=walk.values + np.float32([0.1, -0.1, 0.1, 0.02, 0.02, -0.02]))
    assert speeds_of(biased) == pytest.approx([1.0] * 5, abs=0.03)


@SENSORS
@pytest.mark.parametrize("labels", ["imu", "reference"])
def test_live_labels_equal_offline_ones_and_come_within_300_ms(sensors, labels):
    walk = only(stroll(STEADY), *sensors)
    walk.values[400, 1] = np.nan
    labeller = StrideLabeller(walk.channels, labels)
    live = [(tick[0], stride) for tick in walk.ticks() if (stride := labeller.step(*tick))]
    offline = label_recording(walk, labels)
    assert len(live) == len(offline) > 0
    for (at_s, stride), (offline_at_s, same) in zip(live, offline, strict=True):
        assert (at_s, stride.speed_mps) == (offline_at_s, same.speed_mps)
        assert np.array_equal(stride.samples, same.samples)
        assert 0 <= at_s - stride.end_s <= 0.3


def test_samples_are_the_lead_in_and_the_stride_in_the_asked_columns():
    walk, keep = stroll(STEADY), (LOAD, "foot_acc_x_mps2")
    stride = strides_of(walk, keep=keep)[2]
    inside = np.flatnonzero((walk.time_s >= stride.start_s) & (walk.time_s < stride.end_s))
    assert stride.channels == keep
    assert np.array_equal(stride.samples, walk.select(keep)[inside[0] - HISTORY : inside[-1] + 1])


def test_imu_labels_never_read_the_reference():
    walk = stroll(STEADY)
    wrong = replace(walk, speed_ref_mps=walk.speed_ref_mps * 3)
    assert speeds_of(wrong) == speeds_of(replace(walk, speed_ref_mps=None))


@pytest.mark.parametrize("sensors", [("foot",), ("force",), gyr_channels("foot")])
def test_reference_labels_are_the_references_mean_and_need_all_of_it(sensors):
    walk = only(stroll(STEADY), *sensors)
    reference = 0.5 + 0.05 * walk.time_s
    reference[450] = np.nan
    strides = strides_of(replace(walk, speed_ref_mps=reference), "reference")
    assert len(strides) == 4
    for stride in strides:
        middle_s = (stride.start_s + stride.end_s) / 2
        assert stride.speed_mps == pytest.approx(0.5 + 0.05 * middle_s, abs=1e-3)


@SENSORS
@pytest.mark.parametrize(
    "odd, why",
    [
        (Step(0.15), "shuffling"),
        (Step(0.35, turn_rad=1.5), "turning"),
        (Step(caught=True, swing_s=0.8), "a stumble"),
        (Step(stance_s=2.0), "a break in rhythm"),
        (Step(stance_s=20.0), "a break in rhythm"),
    ],
)
def test_what_is_no_ordinary_stride_gets_no_label(sensors, odd, why):
    walk = only(stroll([*STEADY[:3], odd, *STEADY[:4]]), *sensors)
    labeller = StrideLabeller(walk.channels, "imu", ())
    strides = [stride for _, stride in labeller.walk(walk)]
    mid_swing_s = 3.6 + odd.stance_s + odd.swing_s / 2
    assert not any(stride.start_s < mid_swing_s < stride.end_s for stride in strides)
    assert labeller.unlabelled[why] >= 1
    assert [stride.speed_mps for stride in strides[-3:]] == pytest.approx([1.0] * 3, abs=0.01)


@SENSORS
def test_standing_gives_nothing(sensors):
    assert strides_of(only(stroll([Step(0, 30.0, 0)], noise=5), *sensors)) == []


@pytest.mark.parametrize("column, limit", [(0, 2 * 9.81), (4, np.radians(250))])
def test_a_saturated_sensor_gives_no_label(column, limit):
    walk = stroll([Step(1.6, 0.5, 0.5)] * 6)
    assert np.abs(walk.values[:, column]).max() > limit
    walk.values[:, column] = walk.values[:, column].clip(-limit, limit)
    assert strides_of(walk) == []


@pytest.mark.parametrize("column", [0, 4, 6])
def test_a_missing_value_costs_its_stride_and_few_more(column):
    walk = stroll(STEADY * 2)
    walk.values[690, column] = np.nan
    assert not covers(walk, 6.9)
    assert covers(walk, 5.7) and covers(walk, 10.5)
    assert all(speed == pytest.approx(1.0, abs=0.01) for speed in speeds_of(walk))


def test_a_sensor_that_sticks_in_mid_swing_gives_no_label():
    walk = stroll(STEADY * 2)
    walk.values[685:692, :6] = walk.values[685, :6]
    assert not covers(walk, 6.9)


def test_a_jump_in_time_is_a_gap_in_the_lead_in_too():
    walk = stroll(STEADY * 2)
    walk.time_s[690:] += 0.02
    strides = strides_of(walk, keep=(LOAD,))
    assert all(stride.end_s < 6.9 or stride.start_s > 6.9 + HISTORY / 100 for stride in strides)
    assert strides[-1].end_s > 14


@settings(max_examples=15)
@given(st.integers(0, 2**32), st.sampled_from([0, 1, 30, 1e6]), st.sampled_from(["foot", "shank"]))
def test_nonsense_gives_no_label_and_no_error(seed, size, segment):
    walk = only(stroll(STEADY), "foot")
    bursts = np.sin(5 * walk.time_s)[:, None] > 0
    values = size * bursts * np.random.default_rng(seed).normal(size=walk.values.shape)
    channels = tuple(name.replace("foot", segment) for name in walk.channels)
    assert strides_of(replace(walk, channels=channels, values=values.astype(np.float32))) == []


def test_missing_sensors_are_named():
    with pytest.raises(InputError, match="foot or the shank"):
        StrideLabeller([LOAD], "imu")
    with pytest.raises(InputError, match="load cell"):
        StrideLabeller(["knee_angle_rad"], "reference")
