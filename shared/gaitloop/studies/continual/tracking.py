"""How closely SGD-MIMO holds FM and FWT at their goals (Fig. 3)."""

from dataclasses import replace

import pandas as pd
import plotly.graph_objects as go

from gaitloop.learning.calibration import Calibration, Goal
from gaitloop.studies.continual import figures
from gaitloop.studies.continual.bench import Bench, rounds_of
from gaitloop.studies.continual.statistics import at_most
from gaitloop.studies.continual.trials import FEW_LAMBDAS, LAMBDAS, sp
from gaitloop.studies.report import Report

PAPER_ERRORS = {"fm": 3.61e-5, "fwt": 6.33e-5}


def study(bench: Bench, calibration: Calibration, full: bool) -> Report:
    steps = range(1, 10, 1 if full else 8)
    grid = {f"{f}, -{t}": Goal(fm=f / 1000, fwt=-t / 1000) for f in steps for t in steps}
    lambdas = {each: calibration.goal(each) for each in (LAMBDAS if full else FEW_LAMBDAS)}
    variants = {
        name: replace(sp(calibration), settings={"goal": goal.model_dump()})
        for name, goal in grid.items()
    } | {each: sp(calibration, each) for each in lambdas}
    reached = _reached(bench.run(variants, ["staircase"]), grid | lambdas)
    parts = {
        "the grid": reached[reached.variant.isin(list(grid))],
        "lambda": reached[reached.variant.isin(list(lambdas))],
    }
    claims = [
        at_most(
            f"{metric.upper()} tracking error over {name}, m/s",
            rows.groupby("wearer")[f"{metric}_error"].mean(),
            paper,
        )
        for name, rows in parts.items()
        for metric, paper in PAPER_ERRORS.items()
    ]
    report = figures.begin_report("Goal tracking", bench, full, claims, "tracking-claims.csv")
    report.text("A trial's FM and FWT are their means over its later half of rounds.")
    for name, rows in parts.items():
        report.heading(f"Over {name}")
        for metric in PAPER_ERRORS:
            report.figure(_goal_against_reached(rows, metric))
    report.heading("Every trial")
    report.table(reached, "tracking.csv")
    return report


def _reached(trials: pd.DataFrame, goals: dict) -> pd.DataFrame:
    rounds, trial = rounds_of(trials), ["variant", "wearer"]
    later = rounds[
        rounds["round"] > rounds.groupby(trial, sort=False)["round"].transform("max") / 2
    ]
    reached = later.groupby(trial, sort=False)[["fm", "fwt", "learning_rate", "replay"]].mean()
    reached = reached.reset_index()
    for metric in PAPER_ERRORS:
        reached[f"{metric}_goal"] = [getattr(goals[name], metric) for name in reached.variant]
        reached[f"{metric}_error"] = (reached[metric] - reached[f"{metric}_goal"]).abs()
    return reached


def _goal_against_reached(rows: pd.DataFrame, metric: str) -> go.Figure:
    name, goals = metric.upper(), rows[f"{metric}_goal"]
    layout = {"xaxis_title": f"goal {name} (m/s)", "yaxis_title": f"{name} reached (m/s)"}
    figure = go.Figure(layout=layout | {"yaxis_exponentformat": "none"})
    mean = rows.groupby(goals)[metric].mean()
    figure.add_scatter(x=goals, y=rows[metric], mode="markers", name="a trial", opacity=0.35)
    figure.add_scatter(x=mean.index, y=mean, name="mean", line_color=figures.COLOURS["sp"])
    ideal = {"color": "black", "dash": "dash"}
    return figure.add_scatter(x=mean.index, y=mean.index, name="goal", mode="lines", line=ideal)
