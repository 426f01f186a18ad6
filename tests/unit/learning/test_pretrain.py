import functools
from dataclasses import replace

import numpy as np
import pytest
from typer.testing import CliRunner

from gaitloop.channels import CHANNELS, imu_channels
from gaitloop.cli.main import build_app
from gaitloop.errors import InputError
from gaitloop.learning import pretrain as pretraining
from gaitloop.learning.pretrain import pretrain
from gaitloop.learning.walks import walks_of
from gaitloop.recordings.write import write_parquet
from gaitloop.speed.model import SpeedModel
from gaitloop.speed.streaming import predict
from tests.unit.learning.walks import quick_walk

pretrain_briefly = functools.partial(pretrain, steps=20)


def only(recording, channels):
    return replace(recording, channels=channels, values=recording.select(channels))


def walking_error(model, recording):
    reference = recording.speed_ref_mps[120::2]
    return abs(predict(model, recording.select(model.channels)) - reference)[reference > 0.5].mean()


@pytest.mark.parametrize("recipe", ["default", "paper"])
def test_the_command_learns_from_the_channels_that_the_files_share(recipe, tmp_path, monkeypatch):
    monkeypatch.setattr(pretraining, "LEAST_STEPS", 250)
    imus = imu_channels("shank") + imu_channels("foot")
    unlabelled = replace(only(quick_walk(2), imus[::-1]), speed_ref_mps=None)
    write_parquet(quick_walk(1), tmp_path / "data/ann/walk.parquet")
    write_parquet(unlabelled, tmp_path / "data/bob/walk.parquet")
    arguments = ["pretrain", f"{tmp_path}/data", "--recipe", recipe, "--out", f"{tmp_path}/new/m"]
    assert CliRunner().invoke(build_app(), arguments, catch_exceptions=False).exit_code == 0
    model = SpeedModel.load(tmp_path / "new/m")
    assert (model.channels, model.recipe) == (imus, recipe)
    assert model.provenance["wearers"] == ["ann", "bob"]
    # The best constant errs by 0.12 m/s on five speeds 0.1 apart. Bob had only IMU labels.
    assert walking_error(model, quick_walk(2, seed=1)) < 0.08


def test_a_seed_repeats_exactly():
    first, again, other = (pretrain_briefly({"a": [quick_walk(1)]}, seed=s) for s in (1, 1, 2))
    assert first.to_bytes() == again.to_bytes() != other.to_bytes()


def test_withheld_speeds_reach_neither_the_targets_nor_the_seed_strides():
    (walk,) = walks_of(quick_walk(1), CHANNELS, (0.7, 0.8))
    model = pretrain_briefly({"a": [quick_walk(1)]}, withheld_mps=(0.8, 0.7))
    seeds = [stride.speed_mps for stride in model.seed_strides]
    for speeds in (walk.speed_mps, seeds):
        assert {0.6, 0.9, 1.0} <= {round(float(speed), 1) for speed in speeds}
        assert not any(0.651 < speed < 0.749 or 0.751 < speed < 0.849 for speed in speeds)
    assert model.provenance["withheld_mps"] == [0.7, 0.8]


def test_no_training_window_spans_a_gap():
    values = quick_walk(1).values.copy()
    values[2000:2010, 3] = np.nan
    before, after = walks_of(replace(quick_walk(1), values=values), CHANNELS, ())
    assert len(before.samples) == 2000
    assert np.isnan(after.speed_mps[:120]).all()
    assert np.isfinite(after.speed_mps[120])


def test_recordings_with_nothing_in_common_or_no_walking_are_refused():
    shank, foot = (only(quick_walk(1), imu_channels(part)) for part in ("shank", "foot"))
    with pytest.raises(InputError, match=r"b/quick-1 shares no channel"):
        pretrain_briefly({"a": [shank], "b": [foot]})
    with pytest.raises(InputError, match="no recording holds walking"):
        pretrain_briefly({"a": [replace(foot, values=foot.values * 0, speed_ref_mps=None)]})
