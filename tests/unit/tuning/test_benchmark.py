"""The tuners on the simulated walkers, and the commands that run them."""

import numpy as np
import pandas as pd
import pytest
from typer.testing import CliRunner

from gaitloop.cli.main import build_app
from gaitloop.errors import InputError
from gaitloop.studies.tuning import experiments, fitting, training
from gaitloop.studies.tuning.response_fit import traits_of
from gaitloop.tuning import benchmark, bilevel, shipped
from gaitloop.tuning.benchmark import Condition, Subject, benchmark_target
from gaitloop.tuning.bounds import SAFETY, TOLERANCE, is_safe
from gaitloop.tuning.methods.default import PredictiveTuner
from gaitloop.tuning.response import ResponseModel, network_inputs
from gaitloop.tuning.streams import Stream, generator

SCHEDULE = np.zeros((4, 3))


def gaitloop(arguments, out):
    words = [*arguments.split(), "--out", str(out), "--workers", "1"]
    result = CliRunner().invoke(build_app(), words, catch_exceptions=False)
    assert result.exit_code == 0, result.output


def tune(arguments, out):
    gaitloop(f"tune {arguments}", out)
    return pd.read_csv(out / "trials.csv")


def mean_features(subject, setting, strides):
    subject.settle(setting)
    return np.mean([subject.stride(setting) for _ in range(strides)], axis=0)


def test_the_default_tunes_unseen_wearers_in_about_ten_strides_and_repeats_exactly(tmp_path):
    trials = tune("--trials 12 --seed 5", tmp_path)
    assert list(trials) == ["converged", "updates", "strides", "violations", "falls"]
    assert (trials.converged.sum(), trials.violations.sum(), trials.falls.sum()) == (12, 0, 0)
    assert 9 <= trials.strides.mean() <= 11
    assert tune("--trials 2 --seed 5", tmp_path).equals(trials.head(2))


@pytest.mark.parametrize(
    "arguments",
    [
        "--walker knee-ankle",
        "--wearers nominal --slope 5",
        "--wearers nominal --method dhdp",
        "--wearers nominal --method bilevel",
    ],
)
def test_every_shipped_tuner_converges(arguments, tmp_path):
    assert tune(f"{arguments} --trials 4", tmp_path).converged.sum() >= 3


def test_without_a_tuner_a_trial_fails_at_200(tmp_path):
    trials = tune("--method none --trials 2", tmp_path)
    assert trials[["converged", "updates"]].to_numpy().tolist() == [[0, 200]] * 2


@pytest.mark.parametrize(
    "arguments", ["--slope 7", "--slope -1", "--slope nan", "--walker knee-ankle --slope 3"]
)
def test_a_walk_that_the_benchmark_lacks_is_refused(arguments, tmp_path):
    with pytest.raises(InputError, match=r"slope|ramps"):
        tune(arguments, tmp_path)


def test_starts_are_safe_and_their_peaks_are_about_three_degrees_out():
    target, errors = benchmark_target(Condition()), []
    for index in range(12):
        subject = Subject(Condition(), generator(Stream.TRIAL, 0, index))
        errors.append(subject.stride(subject.draw_start(target)) - target)
    assert all(map(is_safe, errors))
    assert np.abs(errors)[..., 0].mean() == pytest.approx(3, abs=0.6)


def test_no_trials_seed_draws_from_a_stream_that_fitting_used():
    draws = [generator(s, seed, n).random() for s in Stream for seed in range(5) for n in range(5)]
    assert len(set(draws)) == len(draws)


@pytest.mark.parametrize("walker", ["five-segment", "knee-ankle"])
def test_the_shipped_model_still_describes_the_walker(walker):
    """If this fails after a change to a walker or its schedule, refit the tuners."""
    subject = Subject(Condition(walker, "nominal"), np.random.default_rng(0))
    flat, traits = SCHEDULE.reshape(1, 12), np.array([traits_of(subject.body)])
    inputs = network_inputs(flat, flat, traits, np.array([1.1, 0]))
    expected = shipped.response_model(walker).predict(inputs).features.reshape(4, 2)
    assert mean_features(subject, SCHEDULE, 30) == pytest.approx(expected, abs=1)


def test_the_shipped_live_target_is_the_benchmarks():
    expected = benchmark_target(Condition("knee-ankle"))
    assert shipped.speed_targets().at(1.1) == pytest.approx(expected, abs=0.5)


def test_noisier_gait_is_averaged_over_more_strides():
    noisy = Condition(wearers="nominal", noise=3)
    trials = pd.DataFrame(benchmark.benchmark_trial("default", noisy, 0, n) for n in range(4))
    assert trials.converged.all()
    assert trials.strides.sum() > 2 * trials.updates.sum()


def test_it_stops_short_of_a_setting_that_it_expects_to_be_unsafe():
    subject = Subject(Condition(wearers="nominal"), np.random.default_rng(0))
    target = benchmark_target(subject.condition)
    tuner = PredictiveTuner(shipped.response_model("five-segment"), subject.situation, target)
    subject.settle(SCHEDULE)
    for _ in range(3):
        tuner.observe(SCHEDULE, subject.stride(SCHEDULE) - target)
    reckless = SCHEDULE.copy()
    reckless[3] = -0.2, 0.25, 0.25
    shortened = tuner.shortened_until_safe(SCHEDULE.ravel(), reckless.ravel()).reshape(4, 3)
    errors = np.abs(mean_features(subject, shortened, 4) - target)
    assert TOLERANCE[3, 0] < errors[3, 0] < SAFETY[3, 0]
    assert not is_safe(mean_features(subject, reckless, 2) - target)


def test_opensim_walks_the_same_model_to_the_same_features():
    pytest.importorskip("opensim")
    conditions = (Condition(wearers="nominal", noise=0, engine=e) for e in ("mujoco", "opensim"))
    subjects = (Subject(condition, np.random.default_rng(0)) for condition in conditions)
    mujoco, opensim = (mean_features(subject, SCHEDULE, 2) for subject in subjects)
    assert opensim == pytest.approx(mujoco, abs=1.8)


def test_a_tuner_fitted_in_mujoco_converges_in_opensim(tmp_path):
    pytest.importorskip("opensim")
    assert tune("--engine opensim --wearers nominal --trials 1", tmp_path).converged.all()


@pytest.fixture
def few_trials(monkeypatch):
    monkeypatch.setattr(bilevel, "SAMPLED_TRAJECTORIES", 1)
    monkeypatch.setattr(bilevel, "MOST_POLICIES", 3)
    monkeypatch.setattr(bilevel, "FIXED_COST_ROUNDS", 1)


def test_the_study_reports_every_figure_beside_the_published_one(tmp_path, monkeypatch, few_trials):
    monkeypatch.setattr(experiments, "REDUCED", experiments.Size(1, 1, 1, 100))
    monkeypatch.setattr(experiments, "MANUAL_RATIOS", (4.0,))
    monkeypatch.setattr(experiments, "NOISE_FACTORS", ())
    monkeypatch.setattr(experiments, "Treadmill", lambda *given: training.Treadmill(*given, 12))
    gaitloop("study tuning", tmp_path)
    page = (tmp_path / "report.html").read_text()
    assert all(f"Fig. {number}:" in page for number in range(3, 9))
    table = pd.read_csv(tmp_path / "table-ii.csv")
    assert table.Whose.tolist() == ["Ours", "Published"] * 3
    assert table["Iteration 1"][0].endswith(" 0.0%")


def test_refitting_writes_the_files_that_ship(tmp_path, monkeypatch, few_trials):
    monkeypatch.setattr(fitting, "ROUND_WEARERS", {"knee-ankle": (400, 100)})
    gaitloop("study tuner-priors --walker knee-ankle --share 0.02", tmp_path)
    ours = {file.name for file in shipped.FOLDER.glob("[ks]*.safetensors")}
    assert {file.name for file in tmp_path.iterdir()} == ours
    model = shipped.read(ResponseModel, tmp_path / shipped.response_file("knee-ankle"))
    assert all(np.isfinite(values).all() for values in vars(model).values())
