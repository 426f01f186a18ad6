"""The nine trials of Table II (Figs. 6-7): the frozen model, `conventional` and `sp`."""

import pandas as pd
import plotly.graph_objects as go

from gaitloop.learning.calibration import Calibration
from gaitloop.studies.continual import figures
from gaitloop.studies.continual.bench import Bench
from gaitloop.studies.continual.statistics import Claim, by_wearer, means, percent_better
from gaitloop.studies.continual.trials import BASELINES, sp
from gaitloop.studies.report import Report

TITLES = {
    "stability": "Stability (trials 2-4): speeds withheld from adaptation",
    "plasticity": "Plasticity (trials 5-7): speeds withheld from pretraining",
    "final": "Final error (trials 1 and 9): the profile again, frozen",
    "average": "Average error (trial 8): while adapting",
}
CLAIMS = (  # able-bodied, then amputee
    ("stability", "conventional", (31.4, 37.7)),
    ("plasticity", "none", (64.4, 67.5)),
    ("plasticity", "conventional", (21.1, 15.0)),
    ("final", "none", (9.8, 19.5)),
    ("average", "none", (4.3, 9.6)),
)


def study(bench: Bench, calibration: Calibration, full: bool) -> Report:
    variants = BASELINES | {"sp": sp(calibration)}
    trials = bench.run(variants, ["staircase", "stability", "plasticity"])
    kinds = dict(list(trials.groupby("kind")))
    tables = {kind: by_wearer(kinds[kind], "frozen_mps") for kind in kinds if kind != "staircase"}
    tables["final"] = by_wearer(kinds["staircase"], "frozen_mps")
    tables["average"] = by_wearer(kinds["staircase"], "running_mps")
    claims: list[Claim] = [
        percent_better(f"{name}: sp better than {other}, %", t["sp"], t[other], paper)
        for name, other, paper in CLAIMS
        if (t := tables.get(name)) is not None
    ]
    report = figures.begin_report("The nine trials", bench, full, claims, "nine-trials-claims.csv")
    for name in (name for name in TITLES if name in tables):
        report.heading(TITLES[name])
        if name in kinds:
            report.figure(_by_withheld_speeds(kinds[name]))
        report.table(means(tables[name]), f"nine-trials-{name}.csv")
        figures.add_tests(report, tables[name], f"nine-trials-{name}")
    report.heading("Improvement over the frozen model")
    report.figure(_improvement(tables))
    figures.add_trials(report, trials, "nine-trials.csv")
    return report


def _by_withheld_speeds(trials: pd.DataFrame) -> go.Figure:
    layout = {"xaxis_title": "withheld speeds (m/s)", "yaxis_title": figures.ERROR_AXIS}
    figure = go.Figure(layout=layout)
    for method, rows in trials.groupby("variant", sort=False):
        summary = means(rows.pivot_table("frozen_mps", "wearer", "withheld"))
        bars = figures.error_bars(summary)
        figure.add_bar(x=summary.variant, **bars, name=method, marker_color=figures.COLOURS[method])
    return figure


def _improvement(tables: dict[str, pd.DataFrame]) -> go.Figure:
    figure = go.Figure(layout={"yaxis_title": "lower error than the frozen model (%)"})
    errors = pd.DataFrame({f"{name} error": tables[name].mean() for name in ("average", "final")})
    for method in ("conventional", "sp"):
        gain = 100 * (1 - errors.loc[method] / errors.loc["none"])
        figure.add_bar(x=gain.index, y=gain, name=method, marker_color=figures.COLOURS[method])
    return figure
