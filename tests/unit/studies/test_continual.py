import json
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from pytest import approx
from scipy import stats
from typer.testing import CliRunner

from gaitloop.cli.main import build_app
from gaitloop.errors import InputError
from gaitloop.learning import finetune, pretrain
from gaitloop.learning.calibration import Goal, calibration_of
from gaitloop.learning.jobs import Result
from gaitloop.recordings.recording import Recording
from gaitloop.recordings.write import write_parquet
from gaitloop.speed.model import SpeedModel
from gaitloop.studies.continual import calibrate, statistics, trials
from gaitloop.studies.continual.bench import Bench
from gaitloop.studies.continual.cohort import Subject, recorded_subjects
from tests.unit.learning.test_metrics import CALIBRATION
from tests.unit.learning.walks import quick_model, quick_walk


def steady(*speeds_mps, seconds=10):
    speeds = np.repeat(speeds_mps, seconds * 100)
    return Recording("walk", np.arange(len(speeds)) / 100, (), np.empty((len(speeds), 0)), speeds)


def test_the_papers_profile_withholds_the_papers_pairs_and_a_narrow_walk_none():
    staircase, narrow = steady(0.3, 0.5, 0.7, 0.9, 0.8, 0.6, 0.4), steady(0.5, 0.6, 0.7, 0.8)
    pairs = Subject("a", staircase, (), (staircase,)).withheld_pairs()
    assert pairs == [(0.3, 0.4), (0.5, 0.6), (0.7, 0.8)]
    assert Subject("b", narrow, (), (staircase,)).withheld_pairs() == []


def test_only_two_of_the_stroke_cohort_suit_withheld_speeds(public_data):
    subjects = recorded_subjects(public_data / "stroke", "paced-1")
    assert [each.name for each in subjects if each.withheld_pairs()] == ["pp01", "pp06"]


def test_no_trial_is_pretrained_on_its_wearer_or_taught_its_withheld_speeds(monkeypatch):
    taught, learned = [], []
    monkeypatch.setattr(pretrain, "pretrain", lambda *given: taught.append(given) or quick_model())
    walk = trials.walk

    def noting(recording, learner, strides):
        adapted = walk(recording, learner, strides)
        learned.append(set(learner.state("imu").bins))
        return adapted

    monkeypatch.setattr(trials, "walk", noting)
    short = Subject("b", steady(1.0), (), ())
    bench = Bench([Subject("a", quick_walk(0), (), (quick_walk(0),)), short], workers=1)
    monkeypatch.setattr(finetune, "train", lambda job: Result(weights=dict(job.model.weights)))
    table = bench.run({"it": trials.Variant("conventional")}, ["stability", "plasticity"])
    assert list(table.withheld) == ["0.6 and 0.7", "0.8 and 0.9"] * 2
    assert [(list(cohort), withheld) for cohort, _, _, withheld in taught] == [
        (["b"], ()),
        (["b"], (0.6, 0.7)),
        (["b"], (0.8, 0.9)),
    ]
    assert [{"0.6", "0.7"} & bins for bins in learned] == [set(), *[{"0.6", "0.7"}] * 3]


def test_optimal_balance_takes_the_round_of_least_rwie():
    # RWIE by round is 0.3, 0.065, 0.021, 0.052 at lambda 0.1, and 0.3, 0.185, 0.128, 0.136 at 0.9;
    # the other sweep's is 0.1, 0.04 at 0.1, and 0.1, 0.08 at 0.9.
    rounds = pd.DataFrame(
        {
            "variant": ["quick"] * 4 + ["steady"] * 2,
            "wearer": "a",
            "round": [1, 2, 3, 4, 1, 2],
            "error_mps": [0.3, 0.1, 0.05, 0.2, 0.1, 0.07],
            "fm": [None, 2, 3, 4, None, 6],
            "fwt": [None, -2, -3, -4, None, -6],
        }
    )
    assert calibrate.optimal_balance(rounds, 0.1).model_dump() == {"fm": 3, "fwt": -3}
    assert calibrate.optimal_balance(rounds, 0.9).model_dump() == {"fm": 6, "fwt": -6}


def test_the_weight_search_finds_a_bowls_lowest_grid_point_in_few_tries():
    lowest = (0.35, -0.9, 0.05)
    tried = calibrate.search_weights(
        lambda points: [np.square(np.subtract(point, lowest)).sum() for point in points], True
    )
    assert min(tried, key=tried.get) == lowest
    assert len(tried) < 110


def test_lambda_trades_only_if_it_moves_both_goals():
    fm_only = {each: Goal(fm=goal.fm, fwt=-0.04) for each, goal in CALIBRATION.goals.items()}
    assert CALIBRATION.trades()
    assert not CALIBRATION.model_copy(update={"goals": fm_only}).trades()


def test_the_statistics_agree_with_scipy_and_judge_claims():
    table = pd.DataFrame(
        {"none": [9, 12, 10, 13], "conventional": [7, 8, 5, 9], "sp": [4, 5, 4, 6]}
    )
    table = table.rename_axis(index="wearer", columns="variant").astype(float)
    tests = statistics.pairwise(table).set_index(["A", "B"])
    assert tests.p_corr["none", "sp"] == approx(3 * stats.ttest_rel(table.none, table.sp).pvalue)
    # Sums of squares: 475/6 between methods, and 21/6 left over; 2 and 6 degrees of freedom.
    assert statistics.anova(table)["F"].item() == approx(475 / 2 / (21 / 6))
    verdicts = [
        statistics.percent_better("", table[ours], table[other], (paper,)).verdict
        for ours, other, paper in (("sp", "none", 55), ("sp", "none", 80), ("none", "sp", 5))
    ]
    assert verdicts == ["reproduced", "smaller than published", "not reproduced"]


@pytest.fixture
def lab(tmp_path, monkeypatch):
    """Three wearers' folders. Trials are made up, so only what is done with them is tested."""
    for wearer in "abc":
        for trial in ("first", "second"):
            write_parquet(quick_walk(0), tmp_path / f"lab/{wearer}/{trial}.parquet")
    rng = np.random.default_rng(0)

    def made_up(self, trial, arguments, description):
        def result(variant, **_):
            rate = variant["settings"].get("learning_rate", 1e-3)
            report = {"fm": 0.004, "fwt": -0.01 * np.log(rate), "error_mps": 0.05}
            report |= {"learning_rate": rate, "replay": 0, "balance_lambda": 0.6}
            error = {"none": 0.2, "conventional": 0.1}.get(variant["method"], 0.05)
            errors = {name: error + rng.normal(0, 1e-4) for name in ("running_mps", "frozen_mps")}
            return errors | {"rounds": [report | {"round": number} for number in (1, 2)]}

        return [result(**each) if trial is trials.run_trial else "" for each in arguments]

    monkeypatch.setattr(Bench, "run_each", made_up)
    return tmp_path


def gaitloop(lab, *words):
    given = [*words, lab / "lab", "--out", lab / "out"]
    CliRunner().invoke(build_app(), list(map(str, given)), catch_exceptions=False)


@pytest.mark.parametrize(
    ("study", "first_figure"),
    [("nine-trials", 50), ("balance", 50), ("dynamic-lambda", 0.1), ("tracking", 0.004)],
)
def test_each_study_writes_its_page_and_its_claims(lab, study, first_figure):
    gaitloop(lab, "study", study)
    assert pd.read_csv(lab / f"out/{study}-claims.csv").ours[0] == approx(first_figure, rel=0.01)
    assert "plotly-graph-div" in (lab / f"out/{study}.html").read_text()


def test_calibrate_fits_the_curves_and_puts_them_in_the_model(lab):
    quick_model().save(lab / "given.safetensors")
    gaitloop(lab, "calibrate", "--model", lab / "given.safetensors")
    model = SpeedModel.load(lab / "out/model.safetensors")
    assert calibration_of(model).f_lr.slope == approx(-0.01)
    assert model.calibration == json.loads((lab / "out/calibration.json").read_text())


def test_a_trial_that_a_wearer_lacks_is_named(lab):
    write_parquet(replace(quick_walk(0), speed_ref_mps=None), lab / "lab/a/third.parquet")
    with pytest.raises(
        InputError, match=r"no trial third with speed_ref_mps; it has first, second"
    ):
        gaitloop(lab, "study", "balance", "--adapt-on", "third")
