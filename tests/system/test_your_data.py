"""A newcomer follows docs/your-data.md, with logs as three different labs would save them."""

import re
import shlex
import subprocess
import sys
from pathlib import Path

import numpy as np
import pandas as pd

from gaitloop.recordings.read import read_recording
from gaitloop.speed.model import SpeedModel
from tests.unit.recordings.walks import assert_same, one_sensor, scaled, unitless, walk

GUIDE = (Path(__file__).parents[2] / "docs/your-data.md").read_text()
IMUS = "shank|foot"
SHORTER_STUDY = ["--seeds", "1", "--steps", "100", "--workers", "1"]


def first_block(language):
    return re.search(f"```{language}\n(.*?)```", GUIDE, re.DOTALL)[1]


def wearer_walk(seed):
    time_s = np.arange(4000) / 100
    slow, fast = walk(time_s, 0.6 + 0.05 * seed), walk(time_s, 1.2 + 0.05 * seed)
    frame = pd.concat([slow[:1990], fast[1990:]]).filter(regex=f"time|speed|{IMUS}")
    frame.iloc[:, 2:] += np.random.default_rng(seed).normal(0, 0.01, (len(frame), 12))
    return frame


def save_logs(logs, walks):
    for wearer in ("p01", "p02", "p03/level"):
        (logs / wearer).mkdir(parents=True)
    (logs / "mapping.toml").write_text(first_block("toml"))
    (logs / "p01/notes.txt").write_text("Walked well on 2 belts.\n")

    first, second, third = (
        frame.assign(speed_ref_mps=3.6 * frame.speed_ref_mps) for frame in walks
    )
    mixed = scaled(scaled(unitless(first), "shank_acc", 1 / 9.81), "shank_gyr", 180 / np.pi)
    mixed = mixed.rename(columns={"time": "header"}).assign(speed=first.speed_ref_mps)
    mixed.assign(header=mixed.header + 1.7e9).to_csv(logs / "p01/level.csv")
    european = unitless(second).assign(time=1000 * second.time_s, belt_speed=second.speed_ref_mps)
    european.to_csv(logs / "p02/level.csv", sep=";", decimal=",", index=False)
    for segment, serial in (("shank", "786"), ("foot", "78E")):
        sensor = one_sensor(third, segment).assign(PacketCounter=(65000 + third.index) % 65536)
        sensor.to_csv(logs / f"p03/level/MT_00B47{serial}.txt", sep="\t", index=False)
    belt = third[["time_s", "speed_ref_mps"]][250:].assign(time_s=lambda f: f.time_s - 2.5)
    belt.to_csv(logs / "p03/level/belt.csv", header=False, index=False)


def test_four_commands_lead_from_logs_to_a_model_a_study_and_a_report(tmp_path):
    walks = [wearer_walk(seed) for seed in range(3)]
    save_logs(tmp_path / "logs", walks)
    commands = first_block("sh").splitlines()
    assert len(commands) == 4
    for command in commands:
        arguments = [sys.executable, "-m", *shlex.split(command)]
        arguments += SHORTER_STUDY if "study" in arguments[:4] else []
        done = subprocess.run(arguments, cwd=tmp_path, capture_output=True, text=True)
        assert done.returncode == 0, f"{command}\n{done.stderr}"

    for number, frame in enumerate(walks, start=1):
        recording = read_recording(tmp_path / f"data/p0{number}/level.parquet")
        assert_same(recording, frame)
        np.testing.assert_allclose(recording.speed_ref_mps[250:], frame.speed_ref_mps[250:])
    assert set(SpeedModel.load(tmp_path / "model.safetensors").channels) == set(recording.channels)
    (study,) = (tmp_path / "study").glob("*.html")
    assert all(wearer in study.read_text() for wearer in ("p01", "p02", "p03"))
    assert "level" in (tmp_path / "report.html").read_text()
