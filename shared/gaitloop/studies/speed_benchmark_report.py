"""The speed benchmark's page."""

import pandas as pd
import plotly.graph_objects as go

from gaitloop.studies.continual.statistics import mean_and_interval
from gaitloop.studies.report import Report

CHARTED = ("running", "first 20 s", "frozen", "stability", "plasticity")


def summarise(trials: pd.DataFrame) -> pd.DataFrame:
    """Each wearer's seeds and trials are averaged first; the interval is over wearers."""
    by_wearer = trials.groupby(["measure", "variant", "wearer"], sort=False).value.mean().dropna()
    return pd.DataFrame(
        [
            (*key, len(values), *mean_and_interval(values))
            for key, values in by_wearer.groupby(level=["measure", "variant"], sort=False)
        ],
        columns=["measure", "variant", "wearers", "mean", "low", "high"],
    )


def headline(summary: pd.DataFrame) -> pd.DataFrame:
    """A row a contender, a column for each of the main errors."""
    return _wide(summary[summary.measure.isin(CHARTED)])


def speed_report(trials: pd.DataFrame, source: str) -> Report:
    summary = summarise(trials)
    report = Report("Speed estimation: the default beside the paper's")
    report.text(
        f"{source} Mean absolute errors in m/s, averaged over wearers, with 95% intervals. "
        "Running: while adapting, each estimate scored before it can be learned from. Frozen: the "
        "adapted model on other trials, with no labels. The default has only its own IMU labels; "
        "conventional has the paper's recipe and the reference speed."
    )
    report.table(headline(summary))
    report.figure(_chart(summary[summary.measure.isin(CHARTED)]))
    if not (others := summary[~summary.measure.isin(CHARTED)]).empty:
        report.heading("Further measures")
        report.table(_wide(others.sort_values("measure", kind="stable")))
    report.heading("Each wearer")
    charted = trials[trials.measure.isin(CHARTED)]
    by_wearer = charted.pivot_table("value", ["measure", "variant"], "wearer", sort=False)
    report.table(by_wearer.rename_axis(columns=None).reset_index())
    report.heading("Every mean and interval")
    report.table(summary, "speed.csv")
    return report


def _wide(summary: pd.DataFrame) -> pd.DataFrame:
    cells = summary.assign(
        cell=[
            f"{mean:.3f}" + ("" if pd.isna(high) else f" ± {high - mean:.3f}")
            for mean, high in zip(summary["mean"], summary.high, strict=True)
        ]
    )
    table = cells.pivot_table("cell", "variant", "measure", aggfunc="first", sort=False)
    return table.fillna("").rename_axis(columns=None).reset_index()


def _chart(summary: pd.DataFrame) -> go.Figure:
    bars = [
        go.Bar(name=variant, x=rows.measure, y=rows["mean"], error_y_array=rows.high - rows["mean"])
        for variant, rows in summary.groupby("variant", sort=False)
    ]
    return go.Figure(bars, {"yaxis_title": "mean absolute error (m/s)", "height": 480})
