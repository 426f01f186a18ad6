import math
import threading

import pytest

from gaitloop.channels import CHANNELS, LOAD
from gaitloop.control.impedance import Impedance, LegImpedance
from gaitloop.control.preflight import why_not_arm
from gaitloop.errors import InputError
from gaitloop.legs.base import LegError
from gaitloop.legs.osl.leg import OpenSourceLeg
from gaitloop.legs.steward import Steward
from gaitloop.profile import Wearer
from tests.unit.legs.fake_osl import IMPEDANCE_CONTROLLER, Bench, wired

WEARER = Wearer(id="ana", mass_kg=70)
ANKLE = Impedance(20, 0.1, 0)
SWING = LegImpedance(Impedance(40, 0.1, math.radians(60)), ANKLE)
STANCE = LegImpedance(Impedance(100, 3, math.radians(5)), ANKLE)


@pytest.fixture
def bench():
    return Bench()


@pytest.fixture
def leg(bench, tmp_path):
    with wired(bench, tmp_path):
        leg = OpenSourceLeg(WEARER)
        bench.tick(leg)
        yield leg
        leg.close()
    # Whatever the test did to it, the motor was never cut nor put in another mode.
    assert bench.knee.controllers == bench.ankle.controllers == {IMPEDANCE_CONTROLLER}


def test_until_homed_it_holds_its_pose_whatever_is_applied(bench, leg):
    leg.apply(SWING)
    for _ in range(50):
        bench.tick(leg)
    assert math.degrees(bench.knee.angle_rad) == pytest.approx(35, abs=0.01)
    assert bench.knee.stiffness == pytest.approx(150, abs=1)
    assert "not homed" in leg.why_not_ready()


def test_homing_finds_true_angles_and_zeroes_the_load(bench, leg):
    assert bench.tick(leg).sample[LOAD] == pytest.approx(-40)
    bench.home(leg)
    bench.load_n = 400
    sample = bench.tick(leg).sample
    assert leg.why_not_ready() is None
    assert tuple(sample) == CHANNELS
    assert math.degrees(sample["ankle_angle_rad"]) == pytest.approx(-5, abs=0.05)
    assert sample["knee_angle_rad"] == pytest.approx(bench.knee.angle_rad, abs=1e-3)
    assert sample["ankle_angle_rad"] == pytest.approx(bench.ankle.angle_rad, abs=1e-3)
    assert sample[LOAD] == pytest.approx(400)
    assert sample["foot_acc_z_mps2"] == -9.81
    assert why_not_arm([sample] * 100, WEARER, leg.channels) is None


def test_homing_presses_gently_on_the_stop(bench, leg):
    bench.home(leg)
    deepest_nm = max(-stiffness * target for stiffness, target in bench.knee.springs)
    assert deepest_nm == pytest.approx(12, abs=0.5)


@pytest.mark.parametrize(("sign", "refusal"), [(-1, None), (1, "flip the knee's sign")])
def test_a_knee_wired_the_other_way_arms_only_with_its_sign_set(tmp_path, sign, refusal):
    bench = Bench(knee_wiring=-1)
    with wired(bench, tmp_path, knee_sign=sign):
        leg = OpenSourceLeg(WEARER)
        bench.home(leg)
        bench.knee.held, bench.knee.angle_rad, bench.load_n = True, math.radians(3), 400
        why = why_not_arm([bench.tick(leg).sample] * 100, WEARER, leg.channels)
        leg.close()
    assert why is None if refusal is None else refusal in why


def test_homing_is_refused_without_a_mass_and_under_load(bench, leg):
    leg.fit(Wearer(id="ben"))
    with pytest.raises(InputError, match="mass"):
        leg.home()
    leg.fit(WEARER)
    bench.load_n = 340
    bench.tick(leg)
    with pytest.raises(InputError, match="bears 300 N"):
        leg.home()
    bench.load_n = 0
    bench.tick(leg)
    with pytest.raises(InputError, match="for a second"):
        leg.home()


def test_a_second_homing_that_is_given_up_goes_back_to_the_first(bench, leg):
    bench.home(leg)
    bench.start_homing(leg)
    bench.load_n = 400
    bench.tick(leg)
    leg.apply(STANCE)
    bench.settle(leg)
    assert bench.knee.target_rad == pytest.approx(math.radians(5), abs=1e-3)


def test_a_restart_under_load_keeps_the_torque_that_holds_the_knee(bench, tmp_path):
    bench.knee.current_ma = -6380  # 30 N m of extension, at 0.1133 N m/A through 41.5:1.
    with wired(bench, tmp_path):
        OpenSourceLeg(WEARER).close()
    torque_nm = bench.knee.stiffness * (bench.knee.target_rad - bench.knee.angle_rad)
    assert torque_nm == pytest.approx(-30, abs=0.3)


@pytest.mark.parametrize("why", ["weight", "stopped"])
def test_homing_gives_way_to_weight_or_a_stop(bench, leg, why):
    steward = Steward(leg, "osl", None)
    bench.start_homing(leg)
    for _ in range(30):
        bench.tick(leg)
    if why == "weight":
        bench.load_n = 400
    else:
        steward.stop("the operator pressed stop")
    bench.tick(leg)
    assert why in leg.why_not_ready()
    assert bench.knee.stiffness == pytest.approx(150, abs=1)
    assert bench.knee.target_rad == pytest.approx(bench.knee.angle_rad, abs=0.01)


def test_homing_gives_up_on_a_joint_without_a_stop(bench, leg):
    bench.ankle.stops_rad = (-math.inf, math.inf)
    bench.home(leg)
    assert "found no stop" in leg.why_not_ready()


def test_gains_go_out_only_on_change_and_off_the_reading_thread(bench, leg):
    bench.home(leg)
    bench.knee.gain_threads.clear()
    for tick in range(20):
        leg.apply(LegImpedance(Impedance(40 + tick / 100, 0.1, tick / 50), ANKLE))
        bench.tick(leg)
    assert len(bench.knee.gain_threads) == 5  # flexsea sends each set of gains five times.
    assert threading.current_thread() not in bench.knee.gain_threads
    assert bench.knee.stiffness == pytest.approx(40, abs=0.5)
    assert bench.knee.target_rad == pytest.approx(19 / 50, abs=1e-3)


def test_stance_stiffness_never_meets_the_swing_angle(bench, leg):
    bench.home(leg)
    bench.knee.springs.clear()
    for impedance in (SWING, STANCE, SWING):
        leg.apply(impedance)
        bench.tick(leg)
    assert {round(stiffness, -1) for stiffness, at in bench.knee.springs if at > 1} == {40}


def test_closing_sends_the_last_impedance_and_leaves_it_in_force(bench, leg):
    bench.home(leg)
    leg.apply(SWING)
    leg.apply(STANCE)
    leg.close()
    assert bench.knee.closed
    assert bench.knee.stiffness == pytest.approx(100, abs=0.5)
    assert bench.knee.target_rad == pytest.approx(math.radians(5), abs=1e-3)


@pytest.mark.parametrize("fault", [{"failing_reads": True}, {"case_c": 81}])
def test_when_the_sdk_raises_the_leg_latches_in_stance_support(bench, leg, fault):
    bench.home(leg)
    leg.apply(SWING)
    vars(bench.ankle).update(fault)
    steward = Steward(leg, "osl", None)
    for _ in range(3):
        steward.frame(steward.read())
        steward.actuate()
    bench.settle(leg)
    assert "reading the ankle failed" in steward.guard.fault
    assert bench.knee.stiffness > 90
    assert bench.knee.target_rad == pytest.approx(0, abs=1e-3)


def test_a_failed_write_is_reported_and_the_newest_command_goes_out_when_it_can(bench, leg):
    bench.home(leg)
    bench.knee.failing_writes = True
    with pytest.raises(LegError, match="commanding the knee"):
        for _ in range(2):
            leg.apply(SWING)
            bench.settle(leg)
    with pytest.raises(LegError):
        leg.apply(STANCE)
    bench.knee.failing_writes = False
    leg.close()
    assert bench.knee.target_rad == pytest.approx(math.radians(5), abs=1e-3)


def test_silent_sensors_give_nan_and_recover(bench, leg):
    bench.bus_is_up = bench.imus_are_up = False
    samples = [bench.tick(leg).sample for _ in range(8)]
    assert all(math.isnan(sample[LOAD]) for sample in samples)
    assert [math.isnan(sample["foot_gyr_x_radps"]) for sample in samples[:3]] == [0, 0, 1]
    bench.bus_is_up = bench.imus_are_up = True
    assert all(map(math.isfinite, bench.tick(leg).sample.values()))


def test_temperatures_are_reported(bench, leg):
    bench.knee.case_c = 65
    assert bench.tick(leg).temperatures_c["knee_case"] == 65


def test_a_device_that_will_not_open_is_named(bench, tmp_path):
    bench.ankle.fxOpen = lambda *_: -1
    with wired(bench, tmp_path), pytest.raises(InputError, match="cannot open the ankle at"):
        OpenSourceLeg(WEARER)
    assert bench.knee.closed
    assert bench.knee.controllers == {IMPEDANCE_CONTROLLER}


@pytest.mark.parametrize(
    ("wrong", "message"),
    [
        ({"KNEE_PORT": ""}, "GAITLOOP_OSL_KNEE_PORT is not set"),
        ({"LOAD_SIGN": "0"}, "GAITLOOP_OSL_LOAD_SIGN is wrong"),
        ({"ANKLE_PORT": "knee"}, "name one device"),
    ],
)
def test_wrong_settings_are_named(monkeypatch, wrong, message):
    right = {"KNEE_PORT": "knee", "ANKLE_PORT": "ankle", "LOAD_CELL_MATRIX": "cell.csv"}
    for name, value in (right | wrong).items():
        monkeypatch.setenv(f"GAITLOOP_OSL_{name}", value)
    with pytest.raises(InputError, match=message):
        OpenSourceLeg(WEARER)
