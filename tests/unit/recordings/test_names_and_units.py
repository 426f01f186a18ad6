import math

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from gaitloop.errors import InputError
from gaitloop.recordings.names import parse_name
from gaitloop.recordings.read import read_recording
from gaitloop.recordings.units import find_unit
from tests.unit.recordings.walks import assert_same, read, scaled, unitless, walk

WALK = walk()
DEGREES = 180 / math.pi


@pytest.mark.parametrize(
    ("name", "stem", "side", "unit"),
    [
        ("shank_accelX", "shank_acc_x", "", None),
        ("foot_Gyro_Y", "foot_gyr_y", "", None),
        ("knee_theta", "knee_angle", "", None),
        ("knee_thetadot", "knee_velocity", "", None),
        ("forceZ", "force_z", "", None),
        ("momentX", "moment_x", "", None),
        ("knee[DephyActuator].output_position", "knee_angle", "", None),
        ("loadcell[DephyLoadcellAmplifier].mz", "moment_z", "", None),
        ("left_foot_acc_x_mps2", "foot_acc_x", "left", "m/s^2"),
        ("R Shank Gyroscope Z (°/s)", "shank_gyr_z", "right", "deg/s"),
        ("thigh.accel.y [m/s²]", "thigh_acc_y", "", "m/s^2"),
        ("shank_acc_x_g", "shank_acc_x", "", "g"),
        ("ankle angular velocity (rad s^-1)", "ankle_velocity", "", "rad/s"),
        ("/leg/left/shank/imu/angular_velocity.x", "shank_gyr_x", "left", None),
        ("Belt speed (km/h)", "speed", "", "km/h"),
        ("monotonic_time_ns", "time", "", "ns"),
        ("Header", "time", "", None),
    ],
)
@pytest.mark.parametrize("case", [str, str.upper, str.lower])
def test_names_seen_in_labs_are_understood_in_any_case(name, stem, side, unit, case):
    meaning = parse_name(case(name))
    assert (meaning.stem, meaning.side) == (stem, side)
    assert find_unit(meaning.quantity, meaning.unit) == unit


@pytest.mark.parametrize(
    "name",
    [
        "FreeAcc_X",
        "knee_theta_des",
        "knee[DephyActuator].motor_position",
        "knee_torque",
        "ankle_moment_x",
        "trunk_Accel_X",
        "foot_vel_x",
        "mx",
        "/knee_command/position",
        "speed_estimate",
        "stride_time",
    ],
)
def test_names_that_only_resemble_a_channel_are_not_taken_for_it(name):
    assert parse_name(name) is None


SENSORS = ["thigh_acc", "shank_acc", "foot_acc", "thigh_gyr", "shank_gyr", "foot_gyr"]


@settings(max_examples=25)
@given(other=st.sets(st.sampled_from([*SENSORS, "angle", "velocity"])), speed=st.floats(0.3, 1.8))
def test_each_sensor_may_have_its_own_unstated_unit(tmp_path_factory, other, speed):
    clean = walk(np.arange(300) / 100, speed)
    frame = unitless(clean)
    for sensor in other:
        frame = scaled(frame, sensor, 1 / 9.81 if "acc" in sensor else DEGREES)
    assert_same(read(tmp_path_factory.mktemp("units"), frame), clean)


@pytest.mark.parametrize(
    ("pattern", "factor", "line"),
    [
        ("foot_gyr", DEGREES, 'units.foot_gyr = "deg/s"'),
        ("shank_gyr_y", DEGREES, 'units.shank_gyr = "deg/s"'),
        ("shank_acc", 1 / 9.81, 'units.shank_acc = "g"'),
        ("knee_angle", DEGREES, 'units.knee_angle = "deg"'),
        ("ankle_velocity", DEGREES, 'units.ankle_velocity = "deg/s"'),
    ],
)
def test_a_stated_unit_that_the_values_rule_out_is_refused(tmp_path, pattern, factor, line):
    scaled(WALK, pattern, factor).to_parquet(tmp_path / "walk.parquet")
    with pytest.raises(InputError, match=f"column {pattern}.*{line}"):
        read_recording(tmp_path / "walk.parquet")


@pytest.mark.parametrize(
    ("si", "claimed"), [("_radps", "_dps"), ("knee_angle_rad", "knee_angle_deg")]
)
def test_radians_that_claim_to_be_degrees_are_refused(tmp_path, si, claimed):
    with pytest.raises(InputError, match=r'cannot be the stated deg.*= "rad'):
        read(tmp_path, WALK.rename(columns=lambda name: name.replace(si, claimed)))


def test_the_line_in_a_refusal_settles_it(tmp_path):
    frame = scaled(WALK, "foot_gyr", DEGREES)
    assert_same(read(tmp_path, frame, 'units.foot_gyr = "deg/s"'), WALK)


def test_a_mapping_cannot_pass_off_degrees_as_radians(tmp_path):
    with pytest.raises(InputError, match="cannot be the stated rad/s"):
        read(tmp_path, scaled(unitless(WALK), "gyr", DEGREES), 'units.gyr = "rad/s"')


def test_the_gyro_of_someone_standing_fits_two_units_and_is_refused(tmp_path):
    noise = np.random.default_rng(0).normal(size=(600, 6))
    frame = unitless(WALK).filter(regex="time|foot")
    frame.iloc[:, 1:] = noise * [0.05, 0.05, 0.05, 1, 1, 1] + [0, 0, 9.81, 0, 0, 0]
    with pytest.raises(InputError, match=r'units.foot_gyr = "rad/s" or "deg/s"'):
        read(tmp_path, frame)


@pytest.mark.parametrize(
    ("frame", "sensor"),
    [
        (unitless(WALK).filter(regex="time|foot_gyr"), "foot_gyr"),
        (unitless(WALK)[["time", "knee_angle"]], "knee_angle"),
        (unitless(WALK).assign(knee_angle=math.pi - WALK.knee_angle_rad), "knee_angle"),
        (scaled(unitless(WALK), "knee", DEGREES), "ankle_angle"),
        (scaled(unitless(WALK), "foot_acc", 835), "foot_acc"),
        (scaled(unitless(WALK), "foot_gyr", 940), "foot_gyr"),
        (scaled(unitless(WALK), "force", 1 / 75), "force"),
        (scaled(unitless(WALK), "force", 1 / 750), "force"),
        (unitless(WALK).assign(foot_acc_z=WALK.foot_acc_z_mps2 - 9.81), "foot_acc"),
        (WALK.rename(columns={"force_z_n": "force_z (V)"}), "force"),
    ],
    ids=[
        "lone-gyro",
        "lone-knee",
        "included",
        "stiff",
        "counts",
        "gyro-counts",
        "per-kg",
        "per-weight",
        "free",
        "volts",
    ],
)
def test_values_that_fit_two_units_or_none_are_refused(tmp_path, frame, sensor):
    with pytest.raises(InputError, match=f"column {sensor}.*units.{sensor} = "):
        read(tmp_path, frame)


@pytest.mark.parametrize("per_mps", [1, 3.6, 2.23694], ids=["m/s", "km/h", "mph"])
def test_the_strides_settle_the_unit_of_a_belt_speed(tmp_path, per_mps):
    frame = unitless(walk(np.arange(1200) / 100, 0.8)).assign(Speed=0.8 * per_mps)
    np.testing.assert_allclose(read(tmp_path, frame).speed_ref_mps, 0.8, rtol=1e-5)


def test_a_speed_without_a_unit_or_strides_is_refused(tmp_path):
    with pytest.raises(InputError, match=r'column speed.*units.speed = "m/s"'):
        read(tmp_path, WALK[["time_s", "knee_angle_rad"]].assign(speed=2.0))


def test_the_load_is_made_positive_under_weight(tmp_path):
    assert_same(read(tmp_path, scaled(WALK, "force_z", -1)), WALK)


def test_a_load_that_was_never_zeroed_is_not_flipped(tmp_path):
    with pytest.raises(InputError, match="near 0 in swing"):
        read(tmp_path, WALK.assign(force_z_n=WALK.force_z_n - 1200))


def test_a_knee_with_negative_flexion_is_refused_until_the_mapping_flips_it(tmp_path):
    frame, line = scaled(WALK, "knee", -1), 'flip = ["knee_angle", "knee_velocity"]'
    with pytest.raises(InputError) as refusal:
        read(tmp_path, frame)
    assert line in str(refusal.value)
    assert_same(read(tmp_path, frame, line), WALK)


def test_both_legs_need_a_side(tmp_path):
    left, right = WALK.filter(like="foot"), walk(speed_mps=0.5).filter(like="foot")
    frame = pd.concat([WALK.time_s, left.add_prefix("left_"), right.add_prefix("R_")], axis=1)
    with pytest.raises(InputError, match="--side"):
        read(tmp_path, frame)
    assert_same(read(tmp_path, frame, side="left"), left)
    assert_same(read(tmp_path, frame, 'side = "right"'), right)
    with pytest.raises(InputError, match="right leg"):
        read(tmp_path, frame.filter(regex="time|left"), side="right")


def test_a_mapping_names_columns_and_overrides_their_names(tmp_path):
    frame = pd.DataFrame({"clk": WALK.time_s, "enc (deg)": np.degrees(WALK.knee_angle_rad)})
    frame = frame.assign(knee_angle=7.0, fz=WALK.force_z_n)
    mapping = '[columns]\nCLK = "time"\n"enc (deg)" = "knee_angle"\n"#4" = "force_z_n"'
    assert_same(read(tmp_path, frame, mapping), WALK[["force_z_n", "knee_angle_rad"]])


@pytest.mark.parametrize(
    ("mapping", "cause"),
    [
        ("rat = 100", "rat"),
        ("rate = -1", "samples a second"),
        ("rate 100", "not TOML"),
        ('units.gyro = "deg/s"', "units.gyro is not one of"),
        ('units.gyr = "g"', "rad/s, deg/s"),
        ('columns.a = "elbow"', "names no channel"),
        ('flip = ["knee"]', "flip takes channels"),
        ("format_version = 2", "newer"),
    ],
)
def test_a_mistake_in_the_mapping_is_named(tmp_path, mapping, cause):
    with pytest.raises(InputError, match=f"mapping.toml.*{cause}"):
        read(tmp_path, WALK, mapping)
