import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from gaitloop.errors import InputError
from gaitloop.recordings.read import read_recording
from gaitloop.speed.labeller import label_recording
from tests.unit.recordings.walks import assert_same, read, walk

WALK = walk()
UNTIMED = WALK.drop(columns="time_s")
UNIX_S = 1_700_000_000


@pytest.mark.parametrize("start_s", [0, 86.4, UNIX_S])
@pytest.mark.parametrize("per_second", [1, 10**3, 10**6, 10**9])
def test_time_in_any_unit_stays_on_its_own_clock(tmp_path, start_s, per_second):
    recording = read(tmp_path, UNTIMED.assign(header=(start_s + WALK.time_s) * per_second))
    assert_same(recording, WALK)
    np.testing.assert_allclose(recording.time_s - start_s, WALK.time_s, atol=1e-6)


def test_dates_and_times_of_day_are_clocks_too(tmp_path):
    stamps = pd.to_datetime(UNIX_S * 1000 + np.arange(600) * 10, unit="ms")
    assert read(tmp_path, UNTIMED.assign(Timestamp=stamps)).time_s[100] == UNIX_S + 1
    assert read(tmp_path, UNTIMED.assign(Time=stamps.time)).time_s[100] == UNIX_S % 86400 + 1
    UNTIMED.assign(time=stamps).to_parquet(tmp_path / "walk.parquet")
    assert read_recording(tmp_path / "walk.parquet").time_s[100] == UNIX_S + 1


def test_unix_time_ruined_by_float32_is_refused_until_a_rate_is_given(tmp_path):
    frame = UNTIMED.assign(header=(UNIX_S + 61 + WALK.time_s).astype(np.float32).astype(float))
    with pytest.raises(InputError, match=r"column header.*float32.*--rate"):
        read(tmp_path, frame)
    assert_same(read(tmp_path, frame, rate=100), WALK)


def test_a_rate_does_not_hide_a_pause_that_a_coarse_clock_shows(tmp_path):
    frame = UNTIMED.assign(time_s=WALK.time_s // 1 + 20 * (WALK.time_s >= 3))
    with pytest.raises(InputError, match="spans 25 s, but its rows fill 6 s"):
        read(tmp_path, frame, rate=100)


@pytest.mark.parametrize(
    ("frame", "rate", "cause"),
    [
        (UNTIMED, None, "no time column; give --rate"),
        (UNTIMED.assign(PacketCounter=range(600)), None, "PacketCounter.*--rate"),
        (UNTIMED.assign(time=range(600)), None, "units.time.*--rate"),
        (UNTIMED.assign(time_s=WALK.time_s * 1000), None, "steps of 10 s.*units.time"),
        (WALK, 200, "runs at 100 Hz, not at the given 200"),
        (pd.concat([WALK, walk(speed_mps=0.5)]), None, "goes back by 5.99 s at data row 601"),
        (WALK[::-1], None, "runs backwards"),
        (WALK.assign(time_s=WALK.time_s + 2e5 * (WALK.time_s > 3)), None, "over the limit of 48"),
    ],
)
def test_an_unclear_clock_is_refused(tmp_path, frame, rate, cause):
    with pytest.raises(InputError, match=cause):
        read(tmp_path, frame, rate=rate)


@settings(max_examples=15)
@given(first=st.integers(0, 2**16), bits=st.sampled_from([8, 16]), lost=st.integers(1, 500))
def test_a_counter_wraps_and_shows_lost_packets(tmp_path_factory, first, bits, lost):
    frame = UNTIMED.assign(PacketCounter=(first - 300 + np.arange(600)) % 2**bits)
    gap = np.arange(lost, lost + 20)
    recording = read(tmp_path_factory.mktemp("counter"), frame.drop(gap), rate=100)
    assert_same(recording, WALK.drop(gap).reindex(WALK.index))
    assert np.array_equal(recording.time_s, WALK.time_s)


def test_xsens_sample_time_wraps_in_either_of_its_units(tmp_path):
    for step in (100, 10_000):
        frame = UNTIMED.assign(SampleTimeFine=(np.arange(600) - 300) * step % 2**32)
        assert_same(read(tmp_path, frame), WALK)


def test_jittered_steps_are_resampled_to_ticks(tmp_path):
    steps_s = np.random.default_rng(1).uniform(0.004, 0.021, 500)
    recording = read(tmp_path, walk(np.cumsum(steps_s) - steps_s[0]))
    np.testing.assert_allclose(np.diff(recording.time_s), 0.01)
    assert_same(recording, walk(recording.time_s), within=0.04)


@pytest.mark.parametrize("rate", [60, 128, 200, 1000])
def test_other_rates_give_the_same_walk_without_delay(tmp_path, rate):
    recording = read(tmp_path, walk(np.arange(4 * rate + 1) / rate).filter(regex="time|foot|knee"))
    assert_same(recording, WALK[:401].filter(regex="foot|knee"), within=0.02)


@pytest.mark.parametrize(("rate", "hum_hz"), [(128, 60), (200, 70)])
def test_what_would_alias_is_filtered_out_first(tmp_path, rate, hum_hz):
    frame = walk(np.arange(6 * rate) / rate)
    frame["force_y_n"] = 100 * np.sin(2 * np.pi * hum_hz * frame.time_s)
    assert np.abs(read(tmp_path, frame).select(["force_y_n"])[30:-30]).max() < 1


def test_repeated_and_late_rows_change_nothing(tmp_path):
    rows = [*range(100), 99, 99, 102, 100, 101, *range(103, 400), *range(300, 600)]
    assert_same(read(tmp_path, WALK.iloc[rows]), WALK)


def test_one_lost_sample_is_jitter_but_three_are_a_gap(tmp_path):
    recording = read(tmp_path, WALK.drop([85, 200, 201, 202]))
    assert_same(recording, WALK.drop([200, 201, 202]).reindex(WALK.index), within=0.02)


@pytest.mark.parametrize("rate", [100, 128])
@pytest.mark.parametrize("fault", ["dropped", "zeros", "stuck"])
def test_a_gap_never_becomes_a_stride(tmp_path, rate, fault):
    frame = walk(np.arange(14 * rate) / rate).filter(regex="time|shank|foot")
    lost, foot = frame.index[frame.time_s.between(6.4, 7.5)], list(frame.filter(like="foot"))
    if fault == "dropped":
        frame = frame.drop(lost)
    else:
        frame.loc[lost, foot] = 0 if fault == "zeros" else frame.loc[lost[0] - 1, foot].to_numpy()
    recording = read(tmp_path, frame)
    missing = np.isnan(recording.select(foot))
    assert missing[640:751].all()
    assert not missing[:639].any() and not missing[752:].any()
    strides = [stride for _, stride in label_recording(recording, "imu")]
    assert len(strides) >= 4
    assert all(stride.end_s <= 6.4 or stride.start_s > 7.5 for stride in strides)


def test_a_sensor_of_zeros_is_left_out_but_a_planar_legs_idle_axis_is_kept(tmp_path):
    dead = list(WALK.filter(regex="thigh|knee_velocity"))
    recording = read(tmp_path, WALK.assign(**dict.fromkeys(dead, 0)))
    assert_same(recording, WALK.drop(columns=dead))
    assert "force_y_n" in recording.channels


def test_a_loggers_mark_for_no_value_is_a_gap(tmp_path):
    frame, expected = WALK.copy(), WALK.copy()
    frame.loc[100:103, "foot_gyr_x_radps"] = -9999
    expected.loc[100:103, "foot_gyr_x_radps"] = np.nan
    assert_same(read(tmp_path, frame), expected)
