"""Dynamic against static lambda (Fig. 8)."""

import plotly.graph_objects as go

from gaitloop.learning.calibration import Calibration
from gaitloop.studies.continual import figures
from gaitloop.studies.continual.bench import Bench, rounds_of
from gaitloop.studies.continual.statistics import at_most, by_wearer, means, percent_better
from gaitloop.studies.continual.trials import BASELINES, FEW_LAMBDAS, LAMBDAS, sp, sp_dynamic
from gaitloop.studies.report import Report


def study(bench: Bench, calibration: Calibration, full: bool) -> Report:
    lambdas = list(LAMBDAS if full else FEW_LAMBDAS)
    variants = BASELINES | {each: sp(calibration, each) for each in lambdas}
    dynamic = sp_dynamic(calibration, calibration.lambda_weights)
    trials = bench.run(variants | {"sp-dynamic": dynamic}, ["staircase"])
    table = by_wearer(trials, "running_mps")
    best = table[lambdas].mean().idxmin()
    claims = [
        at_most("error of conventional, m/s", table["conventional"], 0.074),
        at_most("error of sp at lambda 0.6, m/s", table[0.6], 0.071),
        at_most("error of sp-dynamic, m/s", table["sp-dynamic"], 0.067),
        percent_better(
            f"sp-dynamic better than the best static lambda ({best}), %",
            table["sp-dynamic"],
            table[best],
            (5.6,),
        ),
    ]
    title = "Dynamic against static lambda"
    report = figures.begin_report(title, bench, full, claims, "dynamic-lambda-claims.csv")
    report.heading("Error while adapting")
    report.figure(figures.against_lambda("", table))
    report.table(means(table), "dynamic-lambda-means.csv")
    compared = table[["conventional", best, "sp-dynamic"]].rename(columns={best: f"sp {best}"})
    figures.add_tests(report, compared, "dynamic-lambda")

    report.heading("Where dynamic lambda went")
    paths = go.Figure(layout={"xaxis_title": "round", "yaxis_title": "lambda"})
    for wearer, rounds in rounds_of(trials[trials.variant == "sp-dynamic"]).groupby("wearer"):
        paths.add_scatter(x=rounds["round"], y=rounds.balance_lambda, name=wearer, mode="lines")
    report.figure(paths)
    figures.add_trials(report, trials, "dynamic-lambda.csv")
    return report
