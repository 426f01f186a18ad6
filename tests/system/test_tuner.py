"""The irl-tuner among the real services."""

import shutil

from gaitloop.control.impedance import LegOffsets, Offset, Phase
from gaitloop.messages.actions import EditImpedance, Tune
from gaitloop.messages.leg import Health, SensorFrame
from gaitloop.messages.tuning import KneeStride, Parameters, TuningState
from gaitloop.profile import Profile
from tests.system.rig import FAST_PATH, assert_upright, running

STIFFER = EditImpedance(joint="ankle", phase=Phase.STANCE_EXTENSION, offset=Offset(0.1))


def tuner_health(rig, state):
    return rig.until(Health, lambda health: (health.service, health.state) == ("irl-tuner", state))


def test_it_tunes_the_walking_leg_and_keeps_the_result_when_either_store_fails(tmp_path):
    walk = {"GAITLOOP_SIM_PROFILE": "1.1:3600"}
    services = (*FAST_PATH, "irl-tuner")
    with running(tmp_path, services, walk, wearer="guest", assist="reference") as rig:
        file = Profile(rig.settings.profiles_dir, "guest").impedance_file("sim")

        def stored():
            return Parameters.model_validate_json(file.read_bytes())

        end = rig.until(TuningState, lambda state: state.state in ("converged", "out-of-reach"))
        assert end.state == "converged", end.detail
        tuned = stored()
        assert tuned.offsets != LegOffsets()
        rig.until(SensorFrame, lambda frame: frame.parameters_version == tuned.version)
        assert rig.until(KneeStride).steady

        # A damaged profile is reported and left alone.
        file.write_text("{")
        rig.process("irl-tuner").kill()
        assert str(file) in tuner_health(rig, "failing").detail
        assert not rig.ask(STIFFER).ok
        assert file.read_text() == "{"

        # Without the profile, Redis gives the setting back.
        shutil.move(file, tmp_path)
        rig.until(Parameters, lambda heard: heard.offsets == tuned.offsets)
        rig.do(Tune(do="revert"))
        assert stored().offsets == LegOffsets()

        rig.stack.end_children("redis")
        rig.do(STIFFER)
        edited = stored()
        first_boot = rig.heard[Parameters][-1].boot_id
        rig.process("irl-tuner").kill()
        again = rig.until(Parameters, lambda heard: heard.boot_id != first_boot)
        assert (again.version, again.offsets) == (edited.version, edited.offsets)
        assert_upright(rig)
