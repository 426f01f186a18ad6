"""A new leg's first day, as docs/lab.md tells it, on the simulated one."""

from gaitloop.learning.pretrain import pretrain
from gaitloop.messages.actions import SetAssist
from gaitloop.messages.leg import BeltSpeed, LegInfo, SensorFrame
from gaitloop.recordings.read import read_recording
from tests.system.rig import FAST_PATH, assert_upright, running

BELT = {"GAITLOOP_SIM_PROFILE": "0.5:12,0.8:12,1.1:12,0.7:12"}


def test_walk_record_pretrain_watch_in_shadow_then_switch_to_the_estimate(tmp_path):
    first = {"assist": "fixed", "method": "none", "pace": 20}
    with running(tmp_path / "a", (*FAST_PATH, "recorder"), BELT, duration_s=65, **first) as rig:
        rig.until(LegInfo, lambda info: info.finished)
    recording = read_recording(rig.settings.out_dir)
    pretrain({"tester": [recording]}, "default", seed=0).save(tmp_path / "ours.safetensors")

    with running(
        tmp_path / "b", FAST_PATH, BELT, model=tmp_path / "ours.safetensors", **first
    ) as rig:
        rig.until(LegInfo)
        early = rig.ask(SetAssist(assist="estimate"))
        assert not early.ok
        assert "not been scored" in early.detail
        assert rig.until(LegInfo, lambda info: info.shadow_error_mps).shadow_error_mps < 0.1
        assert rig.frames[-1].assist == "fixed"
        rig.do(SetAssist(assist="estimate"))
        assert {frame.assist for frame in rig.walk(1000)} == {"estimate"}
        assert_upright(rig)

        rig.node.publish(BeltSpeed(speed_mps=0.123))
        rig.until(SensorFrame, lambda frame: frame.speed_ref_mps == 0.123)
