"""The report on a visit that used a lab's own additions."""

import numpy as np
import pandas as pd

from gaitloop.channels import CHANNELS
from gaitloop.messages.leg import LegInfo
from gaitloop.profile import Wearer
from gaitloop.recordings.recording import Recording
from gaitloop.studies.visit import page
from gaitloop.studies.visit.walks import Walk

TIME_S, SPEED_MPS = np.arange(600) / 100, np.ones(600)


def report_on(folder, *, replaying, **known):
    recording = Recording("walk", TIME_S, CHANNELS, np.zeros((600, len(CHANNELS))), SPEED_MPS)
    strides = pd.DataFrame({"start_s": range(5), "end_s": range(1, 6), "speed_mps": 1.0})
    walk = Walk("walk", recording, strides, **known)
    page.build_report("ana", [walk], None, replaying).write(folder / "report.html")
    return (folder / "report.html").read_text().partition("<body>")[2]


def test_a_new_learning_method_is_compared_with_no_change_to_the_report(tmp_path, monkeypatch):
    monkeypatch.setattr(page, "replay", lambda walk, _: {"own": walk.scored(TIME_S, SPEED_MPS)})
    assert "<td>own</td>" in report_on(tmp_path, replaying=True)


def test_a_labs_own_leg_is_not_called_a_replay(tmp_path):
    leg = LegInfo(
        source="own", hardware="osl", bears_a_person=True, channels=(), wearer=Wearer(id="ana")
    )
    metadata = {"started": "2026-01-02T10:00:00", "software_version": "1"}
    assert "from the leg own." in report_on(tmp_path, replaying=False, leg=leg, metadata=metadata)
