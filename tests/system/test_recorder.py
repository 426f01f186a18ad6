import json
from pathlib import Path

from gaitloop.messages.actions import AddNote, Request, StartTrial
from gaitloop.messages.leg import Health
from gaitloop.messages.visit import TrialState
from gaitloop.recordings.mcap import read_trial
from gaitloop.speed.model import SpeedModel
from tests.system.rig import FAST_PATH, running


def test_a_trial_outlives_a_killed_recorder_and_ends_whole(tmp_path):
    with running(tmp_path, (*FAST_PATH, "backward-estimator", "recorder")) as rig:
        rig.walk(10)
        rig.do(StartTrial(name="../level"))
        rig.do(AddNote(text="on the rails"))
        before = rig.until(TrialState, lambda state: state.name and state.frames > 500)
        rig.until(TrialState)  # The last second before a kill may be lost.
        killed = rig.process("recorder")
        killed.kill()
        rig.until(Health, lambda health: health.service == "recorder" and health.pid != killed.pid)
        after = rig.until(
            TrialState, lambda state: state.file != before.file and state.frames > 200
        )
        rig.restarting = False
        rig.process("recorder").terminate()
        assert rig.process("recorder").wait() == 0

    first, second = (read_trial(Path(state.file)) for state in (before, after))
    assert first.path.parent == tmp_path / "out"
    assert first.metadata["trial"] == second.metadata["trial"] == "../level"
    assert len(first.recording().time_s) >= before.frames
    assert len(second.recording().time_s) >= after.frames
    assert [request.action.kind for request in first.messages(Request)] == ["start-trial", "note"]
    assert "redis_url" not in json.loads(first.metadata["settings"])
    for trial in (first, second):
        assert SpeedModel.from_bytes(next(iter(trial.models.values()))).channels
