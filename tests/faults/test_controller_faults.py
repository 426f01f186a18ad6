import signal

import pytest

from gaitloop.control.impedance import LegOffsets, Offset, Phase
from gaitloop.messages.actions import EditImpedance
from gaitloop.messages.leg import Health, ImpedanceCommand, SensorFrame
from gaitloop.messages.tuning import Parameters
from tests.system.rig import FAST_PATH, assert_upright, running, walking

STEADY = {"GAITLOOP_SIM_PROFILE": "0.9:3600", "GAITLOOP_TUNER_AUTOSTART": "false"}


def ticks_to_fallback(rig):
    """From the last answered tick to the one on which the fallback was applied."""
    shown = rig.until(SensorFrame, lambda frame: frame.fallback)
    rig.walk(20)
    answered = [each.tick for each in rig.heard[ImpedanceCommand] if each.tick < shown.tick]
    return shown.tick - 1 - answered[-1]


@pytest.mark.parametrize("blow", [signal.SIGKILL, signal.SIGSTOP], ids=["killed", "frozen"])
def test_the_fallback_holds_within_three_ticks_of_losing_the_controller(tmp_path, blow):
    with running(tmp_path, environment=STEADY, pace=2) as rig:
        for phase in Phase:
            rig.arm()
            rig.until(SensorFrame, walking)
            rig.catch_up()
            rig.until(SensorFrame, lambda frame, phase=phase: frame.phase == phase)
            controller = rig.process("controller")
            controller.send_signal(blow)
            assert ticks_to_fallback(rig) == 3
            controller.send_signal(signal.SIGCONT)
            rig.until(SensorFrame, lambda frame: frame.controller_id)
        assert_upright(rig)


def test_a_restarted_controller_has_the_current_parameters_with_all_else_down(tmp_path):
    with running(tmp_path, (*FAST_PATH, "irl-tuner"), STEADY) as rig:
        rig.until(SensorFrame, walking)
        offset = Offset(log_stiffness=0.3)
        rig.do(EditImpedance(joint="ankle", phase=Phase.SWING_FLEXION, offset=offset))
        before = rig.until(SensorFrame, lambda frame: frame.parameters_version)
        rig.stack.end_children("irl-tuner", "broker", "redis")
        rig.process("controller").kill()
        rig.until(SensorFrame, lambda f: f.controller_id not in (None, before.controller_id))
        rig.arm()
        rig.until(SensorFrame, walking)
        swings = [frame for frame in rig.walk(300) if frame.phase == Phase.SWING_FLEXION]
        assert {frame.parameters_version for frame in swings} == {before.parameters_version}
        stiffness = sorted(frame.applied.ankle.stiffness_nm_per_rad for frame in swings)
        assert stiffness[len(stiffness) // 2] == pytest.approx(60 * 1.35, rel=0.01)


def test_parameters_out_of_range_are_refused_and_the_last_good_ones_stay(tmp_path):
    def offer(version, log_stiffness):
        offsets = LegOffsets(knee=(Offset(log_stiffness=log_stiffness),) * 4)
        rig.node.publish(Parameters(version=version, offsets=offsets))

    with running(tmp_path, environment=STEADY) as rig:
        rig.until(SensorFrame, walking)
        offer(1, 0.1)
        rig.until(SensorFrame, lambda frame: frame.parameters_version == 1)
        offer(2, -4.0)
        rig.until(Health, lambda health: (health.service, health.refused) == ("controller", 1))
        assert {frame.parameters_version for frame in rig.walk(300)} == {1}
        assert_upright(rig)
