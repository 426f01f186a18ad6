"""The charts and tables that the studies share."""

from collections.abc import Sequence

import pandas as pd
import plotly.graph_objects as go

from gaitloop.studies.continual.bench import Bench
from gaitloop.studies.continual.statistics import (
    FEWEST_FOR_INTERVALS,
    Claim,
    anova,
    means,
    pairwise,
)
from gaitloop.studies.report import Report

ERROR_AXIS = "mean absolute error (m/s)"
COLOURS = {"none": "#7f7f7f", "conventional": "#d95f02", "sp": "#1b6ca8", "sp-dynamic": "#1b9e77"}


def begin_report(title: str, bench: Bench, full: bool, claims: Sequence[Claim], csv: str) -> Report:
    report = Report(title)
    names = ", ".join(subject.name for subject in bench.subjects)
    report.text(
        f"{'Full' if full else 'Reduced'} grid, seed {bench.seed}, the paper's recipe, reference "
        f"labels. No model has seen the wearer that it is tried on "
        f"({min(bench.folds, len(bench.subjects))} folds). Wearers: {names}."
    )
    if claims:
        report.heading("The paper's claims, and our figures with 95% intervals over wearers")
        report.table(pd.DataFrame(claims), csv)
    return report


def error_bars(summary: pd.DataFrame) -> dict[str, object]:
    return {"y": summary.mean_mps, "error_y": {"array": summary.high_mps - summary.mean_mps}}


def against_lambda(title: str, table: pd.DataFrame) -> go.Figure:
    """Columns named by a number are `sp` at that lambda; the others are drawn as levels."""
    lambdas = [name for name in table if isinstance(name, float)]
    figure = go.Figure(layout={"title": title, "xaxis_title": "lambda", "yaxis_title": ERROR_AXIS})
    bars = error_bars(means(table[lambdas]))
    figure.add_scatter(x=lambdas, **bars, name="sp", line_color=COLOURS["sp"])
    for name in table.columns.drop(lambdas):
        line = {"color": COLOURS.get(name), "dash": "dash"}
        level = [table[name].mean()] * 2
        figure.add_scatter(x=[0.05, 0.95], y=level, name=name, mode="lines", line=line)
    return figure.update_yaxes(rangemode="tozero")


def add_tests(report: Report, table: pd.DataFrame, name: str) -> None:
    if len(table) < FEWEST_FOR_INTERVALS:
        report.text(f"With {len(table)} wearers there are too few for intervals or tests.")
        return
    report.table(anova(table), f"{name}-anova.csv")
    report.table(pairwise(table), f"{name}-pairwise.csv")


def add_trials(report: Report, trials: pd.DataFrame, csv: str) -> None:
    report.heading("Every trial")
    report.table(trials.drop(columns="rounds"), csv)
