import pytest

from gaitloop.channels import LOAD, gyr_channels
from gaitloop.messages.actions import Arm, ChooseWearer, Stop
from gaitloop.messages.leg import LegInfo, SensorFrame
from tests.faults import faulty_leg
from tests.faults.faulty_leg import left_in_force, order
from tests.system.rig import assert_upright, running, walking


@pytest.fixture
def rig(tmp_path):
    with running(tmp_path, environment=faulty_leg.install(tmp_path), source="faulty") as rig:
        rig.until(SensorFrame, walking)
        yield rig


def assert_left_supporting(folder):
    knee = left_in_force(folder)["knee"]
    # From a knee bent 75 degrees, the 120 N m limit allows no more than this.
    assert knee["stiffness_nm_per_rad"] > 90
    assert knee["equilibrium_rad"] < 0.15


def test_a_failing_device_latches_the_leg_until_it_is_mended_and_armed(rig, tmp_path):
    for fault, words in (
        ({"scale": {LOAD: None}}, "force_z_n gives no value"),
        ({"scale": {"foot_acc_x_mps2": 0}}, "foot_acc_x_mps2 is frozen"),
        ({"scale": {"knee_angle_rad": 1e9}}, "knee_angle_rad is saturated"),
        ({"temperatures_c": {"knee_case": 79}}, "thermal limit"),
        ({"raises": "device"}, "could not be read: as ordered"),
    ):
        order(tmp_path, **fault)
        assert words in rig.until(SensorFrame, lambda frame: not frame.armed).fault
        rig.until(SensorFrame, lambda frame: not frame.speed_ref_mps)
        assert all(f.fallback and f.applied.knee.stiffness_nm_per_rad for f in rig.walk(200))
        assert not rig.ask(Arm()).ok
        order(tmp_path)
        assert not rig.walk(150)[-1].armed
        rig.arm()
        rig.until(SensorFrame, walking)
    assert_upright(rig)


def test_a_miswired_leg_refuses_to_arm_and_says_why(rig, tmp_path):
    rig.do(Stop())
    rig.walk(600)
    for scale, words in (
        ({LOAD: -1}, "flip the load's sign"),
        ({"knee_angle_rad": -1, "knee_velocity_radps": -1}, "flip the knee's sign"),
        (dict.fromkeys(gyr_channels("shank"), 57.3), "deg/s"),
    ):
        order(tmp_path, scale=scale)
        rig.walk(120)
        ack = rig.ask(Arm())
        assert not ack.ok
        assert words in ack.detail


def test_a_crashed_sensor_leaves_the_knee_supporting_and_comes_back_disarmed(rig, tmp_path):
    rig.restarting = False
    order(tmp_path, raises="bug")
    assert rig.process("sensor").wait(60) == 1
    assert_left_supporting(tmp_path)
    order(tmp_path)
    rig.restarting = True
    assert not any(frame.armed for frame in rig.walk(400))
    rig.arm()
    rig.until(SensorFrame, walking)


def test_a_killed_sensor_comes_back_disarmed_with_the_same_wearer(rig):
    rig.do(Stop())
    rig.do(ChooseWearer(id="second", mass_kg=70))
    rig.arm()
    first = rig.until(SensorFrame, walking)
    rig.process("sensor").kill()
    info = rig.until(LegInfo, lambda info: info.boot_id != first.boot_id and not info.not_ready)
    assert (info.wearer.id, info.wearer.mass_kg) == ("second", 70)
    assert "started again" in info.fault
    assert not any(frame.armed for frame in rig.walk(300))


def test_sigterm_with_every_peer_gone_leaves_the_leg_safe(rig, tmp_path):
    rig.restarting = False
    rig.until(SensorFrame, lambda frame: frame.phase == 2)
    for name in rig.stack.children.keys() - {"sensor"}:
        rig.process(name).kill()
    rig.process("sensor").terminate()
    assert rig.process("sensor").wait(60) == 0
    assert_left_supporting(tmp_path)
