import functools
import json
import subprocess
import sys
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from pytest import approx
from typer.testing import CliRunner

from gaitloop.cli.commands.adapt import app
from gaitloop.errors import InputError
from gaitloop.learning.adapt import adapt
from gaitloop.learning.finetune import train
from gaitloop.learning.scoring import score
from gaitloop.recordings.write import write_parquet
from gaitloop.speed.model import SpeedModel
from tests.unit.learning.kit import constant_model
from tests.unit.learning.literal import conventional, train_literally
from tests.unit.learning.walks import quick_model, quick_walk


def error(recording, adapted):
    scored = score(adapted.time_s, adapted.speed_mps, recording.time_s, recording.speed_ref_mps)
    return scored.error_mps(scored.reference_mps > 0.3)


@functools.cache
def adapted_by(method):
    return adapt(quick_walk(0), quick_model(), method, "reference")


@pytest.mark.parametrize("method", ["conventional", "sp"])
def test_each_of_the_papers_methods_beats_the_frozen_model(method):
    assert error(quick_walk(0), adapted_by(method)) < error(quick_walk(0), adapted_by("none"))
    assert adapted_by(method).rounds[-1].fwt is not None


def test_the_frozen_model_labels_nothing():
    assert (adapted_by("none").rounds, adapted_by("none").learner.memory.strides) == ([], 0)


def test_an_estimate_owes_nothing_to_later_samples_and_replays_exactly():
    whole, cut = quick_walk(0), 2500
    parts = {name: getattr(whole, name)[:cut] for name in ("time_s", "values", "speed_ref_mps")}
    early = adapt(replace(whole, **parts), quick_model(), "sp", "reference")
    assert early.learner.version > 0
    assert np.array_equal(early.speed_mps, adapted_by("sp").speed_mps[: len(early.speed_mps)])


def test_conventional_stays_within_5_percent_of_the_literal_run():
    # Three wearers, since the seed alone moves one walk's error by 2%.
    literal, fast = (
        np.mean([conventional(quick_walk(n), quick_model(), trainer)[0] for n in (0, 2, 3)])
        for trainer in (train_literally, train)
    )
    assert fast == approx(literal, rel=0.05)


def test_estimates_are_scored_only_against_their_own_tick():
    reference_s, reference = np.array([0.0, 0.01, 0.02, 5.0]), np.array([1.0, np.nan, 2.0, 9.0])
    scored = score(np.array([0.0, 0.01, 0.02, 3.0]), np.full(4, 1.25), reference_s, reference)
    assert (scored.error_mps(), scored.summary()["scored_estimates"]) == (0.5, 2)


def command(folder, recording, *flags, model=None):
    write_parquet(recording, folder / "walk.parquet")
    (model or quick_model()).save(folder / "start.safetensors")
    given = [folder / "walk.parquet", "--model", folder / "start.safetensors", *flags]
    return CliRunner().invoke(app, [*map(str, given), "--out", str(folder / "out")])


def test_the_command_writes_its_files_and_imu_labels_never_read_the_reference(tmp_path):
    estimates, summaries = [], []
    for recording in (quick_walk(0), replace(quick_walk(0), speed_ref_mps=None)):
        assert command(tmp_path, recording, "--method", "conventional").exit_code == 0
        estimates.append(pd.read_csv(tmp_path / "out/estimates.csv"))
        summaries.append(json.loads((tmp_path / "out/summary.json").read_text()))
    assert list(estimates[0]) == ["time_s", "speed_mps"]
    assert estimates[0].equals(estimates[1])
    belt = np.interp(estimates[0].time_s, quick_walk(0).time_s, quick_walk(0).speed_ref_mps)
    by_hand = (estimates[0].speed_mps - belt).abs().mean()
    assert [each["mean_absolute_error_mps"] for each in summaries] == [approx(by_hand, 1e-3), None]
    assert summaries[0]["accepted"] > 0
    assert SpeedModel.load(tmp_path / "out/model.safetensors").seed_strides
    assert (tmp_path / "out/speed.png").read_bytes().startswith(b"\x89PNG")


def test_the_command_refuses_what_it_cannot_do_before_writing_anything(tmp_path):
    whole = quick_walk(0)
    shank_only = replace(whole, channels=whole.channels[6:12], values=whole.values[:, 6:12])
    for recording, line in (
        (replace(whole, speed_ref_mps=None), "use --labels imu"),
        (shank_only, "lacks channels that the model needs"),
    ):
        refusal = command(tmp_path, recording, "--labels", "reference", model=constant_model(1))
        assert isinstance(refusal.exception, InputError)
        assert line in str(refusal.exception)
    assert not (tmp_path / "out").exists()


def test_the_learner_and_every_method_run_without_torch():
    program = """
import sys, typing, gaitloop_services.backward_estimator.main
from gaitloop import choices
from gaitloop.learning.methods import method_class
for name in typing.get_args(choices.Method):
    method_class(name)
sys.exit("torch" in sys.modules)
"""
    assert subprocess.run([sys.executable, "-c", program], check=False).returncode == 0
