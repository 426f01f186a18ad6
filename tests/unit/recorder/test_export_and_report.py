import csv
import json
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from scipy.io import loadmat

from gaitloop.control.impedance import Impedance, LegImpedance
from gaitloop.errors import InputError
from gaitloop.legs.simulated.belt import parse_profile
from gaitloop.legs.simulated.closed_loop import simulate_walk
from gaitloop.messages.actions import Ack, AddNote, StartTrial, Stop
from gaitloop.messages.learning import StrideLabel
from gaitloop.messages.leg import SpeedEstimate
from gaitloop.messages.tuning import KneeStride, Parameters, TuningState
from gaitloop.profile import Wearer
from gaitloop.recordings.read import read_recording
from gaitloop.recordings.write import write_parquet
from gaitloop.speed.model import SHIPPED_MODEL
from tests.unit.labels.command import gaitloop
from tests.unit.labels.strolls import Step, stroll
from tests.unit.recorder.desk import Desk

NOTES = ["=1+1", "-3 degrees", 'said "fine", <script>alert(1)</script>\ngenou fléchi']
APPLIED = LegImpedance(Impedance(300, 5, 0.25), Impedance(200, 4, 0))


@pytest.fixture(scope="module")
def walk():
    return simulate_walk(Wearer(id="ada"), parse_profile("1.0:8")).recording


@pytest.fixture(scope="module")
def trial(walk, tmp_path_factory):
    """Its estimates are 0.125 m/s too fast."""
    desk = Desk(tmp_path_factory.mktemp("visit"), interrupted="<i>level</i>")
    for time_s, sample, reference in walk.ticks():
        fault = "the knee is too hot" if time_s >= 9 else None
        desk.hear(SpeedEstimate(tick=desk.tick, time_s=time_s, speed_mps=reference + 0.125))
        desk.frame(
            sample, speed_ref_mps=reference, applied=APPLIED if time_s else None, fault=fault
        )
        if desk.tick == 300:
            for text in NOTES:
                desk.request(AddNote(text=text))
            stop = desk.request(Stop())
            desk.hear(Ack(request_id=stop.request_id, service="sensor", ok=True, detail="stopped"))
            desk.hear(StrideLabel(start_s=1, end_s=2, speed_mps=0.5, speed_sd_mps=0.02))
        if desk.tick % 100 == 0:
            peaks, shares = (0.25, 0, 1, 0), (0.1, 0.4, 0.2, 0.3)
            desk.hear(Parameters())
            desk.hear(
                KneeStride(
                    end_s=time_s, steady=True, peaks_rad=peaks, durations=shares, curve_rad=peaks
                )
            )
            desk.hear(
                TuningState(
                    target_peaks_rad=peaks,
                    target_durations=shares,
                    peak_tolerance_rad=0,
                    duration_tolerance=0,
                )
            )
    desk.recorder.attach_model(0, SHIPPED_MODEL.read_bytes())
    return desk.close()[0]


def exported(trial, folder, file_format):
    gaitloop("export", trial, "--format", file_format, "--out", folder)
    return folder / f"{trial.stem}-{file_format}"


@pytest.mark.parametrize("file_format", ["parquet", "csv"])
def test_exported_tables_hold_the_trial_on_one_clock(trial, walk, tmp_path, file_format):
    folder = exported(trial, tmp_path, file_format)
    read = pd.read_csv if file_format == "csv" else pd.read_parquet
    tables = {path.stem: read(path) for path in folder.glob(f"*.{file_format}")}
    frames = tables["frames"]
    np.testing.assert_array_equal(frames[list(walk.channels)].astype(np.float32), walk.values)
    assert frames.applied_knee_equilibrium_rad[1] == 0.25
    assert tables["strides"].loc[0, ["time_s", "speed_mps"]].tolist() == [3.0, 0.5]
    assert tables["actions"].loc[0, ["action", "ok", "answer"]].tolist() == [
        "stop",
        True,
        "stopped",
    ]
    assert len(tables["estimates"]) == len(frames)
    assert len(tables["impedance"]) == 1
    assert json.loads((folder / "about.json").read_text())["trial"] == "<i>level</i>"
    assert (folder / "models/model-0.safetensors").read_bytes() == SHIPPED_MODEL.read_bytes()
    again = read_recording(folder / f"frames.{file_format}")
    np.testing.assert_allclose(again.select(walk.channels), walk.values, rtol=1e-6)


def test_no_note_is_a_formula_in_a_spreadsheet(trial, tmp_path):
    with (exported(trial, tmp_path, "csv") / "notes.csv").open(encoding="utf-8-sig") as file:
        assert [row["text"] for row in csv.DictReader(file)] == ["'=1+1", "'-3 degrees", NOTES[2]]


def test_matlab_gets_a_struct_for_each_table(trial, walk, tmp_path):
    structs = loadmat(*exported(trial, tmp_path, "mat").glob("*.mat"), simplify_cells=True)
    np.testing.assert_array_equal(structs["frames"]["force_z_n"], walk.select(["force_z_n"])[:, 0])
    assert [text.rstrip() for text in structs["notes"]["text"]] == NOTES
    assert structs["frames"]["fault"][-1] == "the knee is too hot"


def test_an_export_overwrites_nothing(trial, tmp_path):
    exported(trial, tmp_path, "parquet")
    with pytest.raises(InputError, match="exists already"):
        exported(trial.parent, tmp_path, "parquet")


def test_the_report_gives_what_ran_beside_every_method_and_keeps_text_as_text(trial, tmp_path):
    gaitloop("report", trial.parent, "--out", tmp_path / "report.html")
    page = (tmp_path / "report.html").read_text().partition("<body>")[2]
    assert "<td>0.125</td>" in page
    for cell in ("as it ran", "none", "conventional", "sp", "sp-dynamic", "the knee is too hot"):
        assert f"<td>{cell}</td>" in page
    assert "<td>57.3</td>" in page  # A peak of 1 rad.
    assert "<script>alert" not in page and "<i>level" not in page
    assert "&lt;i&gt;level" in page


def test_a_plain_recording_exports_and_gets_a_report(tmp_path):
    path = tmp_path / "stroll.parquet"
    write_parquet(replace(stroll([Step()] * 8), speed_ref_mps=None), path)
    assert len(pd.read_csv(exported(path, tmp_path, "csv") / "frames.csv")) == 1160
    gaitloop("report", path, "--out", tmp_path / "report.html")
    page = (tmp_path / "report.html").read_text()
    assert all(f"<td>{value}</td>" in page for value in ("1.00", "1.20", "100"))
    assert "The replays are left out: stroll lacks channels" in page


def test_a_folder_of_two_wearers_is_reported_one_at_a_time(tmp_path):
    desk = Desk(tmp_path)
    for desk.wearer_id in ("ada", "bo"):
        desk.frames(100)
        desk.request(StartTrial(name=f"trial of {desk.wearer_id}"))
        desk.frames(100)
    desk.close()
    with pytest.raises(InputError, match="ada, bo"):
        gaitloop("report", tmp_path, "--out", tmp_path / "report.html")
    gaitloop("report", tmp_path, "--wearer", "bo", "--out", tmp_path / "report.html")
    page = (tmp_path / "report.html").read_text()
    assert "trial of bo" in page and "trial of ada" not in page


def test_a_folder_of_plain_trials_gets_a_row_for_each(tmp_path):
    for name, length_m in (("slow", 0.6), ("brisk", 1.5)):
        write_parquet(stroll([Step(length_m)] * 8), tmp_path / f"{name}.parquet")
    gaitloop("report", tmp_path, "--no-replay", "--out", tmp_path / "report.html")
    page = (tmp_path / "report.html").read_text()
    assert all(f"<td>{cell}</td>" in page for cell in ("slow", "0.60", "brisk", "1.50"))
