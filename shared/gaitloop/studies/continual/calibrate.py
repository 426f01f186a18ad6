"""Sweeps for SGD-MIMO's four curves, Optimal Balance's goals, and dynamic lambda's weights."""

import functools
import itertools
from collections.abc import Callable, Sequence
from dataclasses import replace

import numpy as np
import pandas as pd
import plotly.graph_objects as go

from gaitloop.choices import Recipe
from gaitloop.learning.calibration import (
    LEARNING_RATE_RANGE,
    PAPER_LAMBDA_WEIGHTS,
    REPLAY_OFFSET,
    Calibration,
    Curve,
    Goal,
)
from gaitloop.learning.coreset import CORESET_STRIDES
from gaitloop.learning.metrics import discount
from gaitloop.studies.continual.bench import Bench, rounds_of
from gaitloop.studies.continual.trials import LAMBDAS, Variant, sp_dynamic
from gaitloop.studies.report import Report

Weights = tuple[float, ...]

WEIGHT_GRID = 0.05
WEIGHT_STEPS = (13, 5, 2, 1)
"""In grid points: taken forward, backward or not at all, they reach every one from -1 to 1."""


def calibrate(bench: Bench, recipe: Recipe, full: bool, search: bool) -> tuple[Calibration, Report]:
    rates = np.geomspace(*LEARNING_RATE_RANGE, 7 if full else 5).tolist()
    replays = (0, 4, 12, 28, CORESET_STRIDES) if full else (0, 12, CORESET_STRIDES)
    # Every pair, since replay does little at a low rate, and a high rate forgets without it.
    grid = pd.DataFrame(itertools.product(rates, replays), columns=["learning_rate", "replay"])
    sweeps = {
        row: Variant("conventional", settings=settings, recipe=recipe)
        for row, settings in grid.to_dict("index").items()
    }
    rounds = rounds_of(bench.run(sweeps, ["staircase"]))
    means = rounds.groupby(["variant", "wearer"])[["fm", "fwt", "error_mps"]].mean()
    swept = grid.join(means.groupby("variant").mean())
    by_rate = swept.groupby("learning_rate").mean().assign(x=rates)
    # Past its best rate FWT worsens again, and only the branch up to there has an inverse.
    branch = by_rate.iloc[: max(int(by_rate.fwt.argmin()), 1) + 1]
    by_replay = swept[swept.learning_rate <= branch.x.max()].groupby("replay").mean()
    by_replay = by_replay.assign(x=np.add(replays, REPLAY_OFFSET))
    calibration = Calibration(
        f_replay=fit_curve(by_replay.x, by_replay.fm),
        g_replay=fit_curve(by_replay.x, by_replay.fwt),
        f_lr=fit_curve(branch.x, branch.fwt),
        g_lr=fit_curve(branch.x, branch.fm),
        highest_rate=branch.x.max(),
        goals={each: optimal_balance(rounds, each) for each in LAMBDAS},
    )

    def errors(points: Sequence[Weights]) -> Sequence[float]:
        variants = {
            str(point): replace(sp_dynamic(calibration, point), recipe=recipe) for point in points
        }
        trials = bench.run(variants, ["staircase"])
        return trials.groupby("variant", sort=False).running_mps.mean().tolist()

    tried = search_weights(errors, full) if search else {}
    best = min(tried, key=tried.__getitem__, default=PAPER_LAMBDA_WEIGHTS)
    calibration = calibration.model_copy(update={"lambda_weights": best})
    return calibration, _report(calibration, swept, by_rate, by_replay, tried)


def fit_curve(x: pd.Series, metric: pd.Series) -> Curve:
    slope, intercept = np.polyfit(np.log(x), metric, 1)
    return Curve(intercept=intercept, slope=slope)


def optimal_balance(rounds: pd.DataFrame, balance_lambda: float) -> Goal:
    """FM and FWT in each wearer's round of least RWIE (eq. 20), averaged over wearers."""
    step = functools.partial(discount, balance_lambda=balance_lambda)
    sums = rounds.groupby(["variant", "wearer"]).error_mps.transform(
        lambda errors: list(itertools.accumulate(errors, step))
    )
    measured = rounds.assign(rwie=sums / rounds["round"]).dropna(subset=["fm", "fwt"])
    best = measured.loc[measured.groupby("wearer").rwie.idxmin()]
    return Goal(fm=best.fm.mean(), fwt=best.fwt.mean())


def search_weights(
    errors: Callable[[Sequence[Weights]], Sequence[float]], full: bool
) -> dict[Weights, float]:
    """The 41 x 41 x 41 grid, coarse to fine from a static lambda; the error at each point tried."""
    moves = np.array(list(itertools.product((0, -1, 1), repeat=3)))
    moves = moves if full else moves[np.abs(moves).sum(axis=1) <= 1]
    best: Weights = (0.0, 0.0, 0.0)
    tried: dict[Weights, float] = {}
    for step in WEIGHT_STEPS if full else WEIGHT_STEPS[1::2]:
        around = (best + moves * step * WEIGHT_GRID).clip(-1, 1).round(2).tolist()
        points = dict.fromkeys([*map(tuple, around), PAPER_LAMBDA_WEIGHTS])
        new = [point for point in points if point not in tried]
        tried |= zip(new, errors(new), strict=True)
        best = min(tried, key=tried.__getitem__)
    return tried


def _report(
    calibration: Calibration,
    swept: pd.DataFrame,
    by_rate: pd.DataFrame,
    by_replay: pd.DataFrame,
    tried: dict[Weights, float],
) -> Report:
    report = Report("Calibration")
    report.heading("The four curves")
    replay_axis = f"strides replayed + {REPLAY_OFFSET:g}"
    for name, curve, points, axis, metric in (
        ("F replay", calibration.f_replay, by_replay, replay_axis, "fm"),
        ("G replay", calibration.g_replay, by_replay, replay_axis, "fwt"),
        ("F LR", calibration.f_lr, by_rate, "learning rate", "fwt"),
        ("G LR", calibration.g_lr, by_rate, "learning rate", "fm"),
    ):
        figure = go.Figure(layout={"title": name, "yaxis_title": f"{metric.upper()} (m/s)"})
        figure.add_scatter(x=points.x, y=points[metric], mode="markers", name="mean of wearers")
        figure.add_scatter(x=points.x, y=points.x.map(curve), mode="lines", name="fit")
        report.figure(figure.update_xaxes(title=axis, type="log", exponentformat="power"))
    report.table(swept, "calibration-sweeps.csv")
    report.heading("Optimal Balance")
    goals = [{"lambda": each, **goal.model_dump()} for each, goal in calibration.goals.items()]
    report.table(pd.DataFrame(goals), "calibration-goals.csv")
    if not tried:
        return report
    report.heading("Dynamic lambda's weights, best first")
    columns = ["label_shift", "noise", "error", "running_mps"]
    weights = pd.DataFrame([(*point, error) for point, error in tried.items()], columns=columns)
    report.table(weights.sort_values("running_mps"), "calibration-weights.csv")
    return report
