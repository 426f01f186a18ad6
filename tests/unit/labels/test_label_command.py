from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

from gaitloop.errors import InputError
from gaitloop.recordings.read import read_recording
from gaitloop.recordings.write import write_parquet
from gaitloop.speed.labeller import label_recording
from tests.unit.labels.command import gaitloop
from tests.unit.labels.strolls import Step, only, remounted, stroll


def test_label_writes_each_strides_times_and_speed(tmp_path):
    walk, out = replace(stroll([Step()] * 5), speed_ref_mps=None), tmp_path / "strides.csv"
    write_parquet(replace(walk, time_s=walk.time_s + 1.8e9), tmp_path / "walk.parquet")
    gaitloop("label", tmp_path / "walk.parquet", "--out", out)
    strides = pd.read_csv(out)
    assert list(strides) == ["start_s", "end_s", "speed_mps"]
    assert strides.speed_mps.tolist() == pytest.approx([1.0] * 4, abs=0.01)
    assert (strides.end_s - strides.start_s).tolist() == pytest.approx([1.2] * 4, abs=0.01)
    gaitloop("label", tmp_path / "walk.parquet", "--out", out, "--confidence")
    assert pd.read_csv(out).speed_sd_mps.between(0.01, 0.05).all()


def test_label_refuses_a_file_without_an_imu_and_never_overwrites_its_input(tmp_path):
    path = tmp_path / "load.parquet"
    write_parquet(only(stroll([Step()] * 3), "force"), path)
    with pytest.raises(InputError, match=r"load\.parquet: .* foot or the shank"):
        gaitloop("label", path, "--out", tmp_path / "strides.csv")
    with pytest.raises(InputError, match="overwrite"):
        gaitloop("label", path, "--out", path)


def test_the_simulated_leg_is_labelled_with_every_set_of_sensors(tmp_path):
    gaitloop("study", "labels", "--wearers", 1, "--out", tmp_path)
    summary = pd.read_csv(tmp_path / "summary.csv", index_col="sensors")
    assert len(summary) == 3
    assert summary.error_mps["foot and load cell"] < 0.03
    assert (summary.error_mps < 0.045).all()
    assert (summary.labelled > 0.95).all()
    assert (summary.latency_s < 0.3).all()


def test_people_are_labelled_within_the_targets(public_data, tmp_path):
    overground = [public_data / "overground" / n for n in ("healthy_2x20m.parquet", "strides.csv")]
    options = ["--trials", "fixed-3", "--overground", *overground, "--out", tmp_path]
    gaitloop("study", "labels", public_data / "stroke", *options)
    summary = pd.read_csv(tmp_path / "summary.csv", index_col="sensors")
    assert summary.error_mps["foot"] < 0.02
    assert summary.error_mps["shank"] < 0.045
    assert (summary.labelled > 0.95).all()
    assert summary.within_2_sd["foot"] > 0.9
    assert (pd.read_csv(tmp_path / "lengths.csv").error_m < 0.03).all()


@pytest.mark.parametrize("rotation_vector", [(np.pi, 0, 0), (0, 0, np.pi), (1, -2, 0.5)])
def test_a_shank_sensor_may_face_any_way(public_data, rotation_vector):
    walk = only(read_recording(public_data / "stroke/pp09/paced-1.parquet"), "shank")
    upright, turned = (
        [stride.speed_mps for at_s, stride in label_recording(each, "imu", ()) if at_s > 20]
        for each in (walk, remounted(walk, rotation_vector))
    )
    assert len(upright) > 50
    assert turned == pytest.approx(upright, abs=0.01)
