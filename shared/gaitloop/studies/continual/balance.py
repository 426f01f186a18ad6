"""Stability and plasticity against lambda (Figs. 4-5)."""

from gaitloop.errors import InputError
from gaitloop.learning.calibration import Calibration
from gaitloop.learning.coreset import CORESET_STRIDES
from gaitloop.studies.continual import figures
from gaitloop.studies.continual.bench import Bench
from gaitloop.studies.continual.statistics import by_wearer, means, percent_better, trend
from gaitloop.studies.continual.trials import BASELINES, FEW_LAMBDAS, LAMBDAS, Variant, sp
from gaitloop.studies.report import Report


def study(bench: Bench, calibration: Calibration, full: bool) -> Report:
    if not any(subject.withheld_pairs() for subject in bench.subjects):
        raise InputError("no wearer walks 8 s at each of five speeds, so none can be withheld")
    lambdas = list(LAMBDAS if full else FEW_LAMBDAS)
    variants = BASELINES | {each: sp(calibration, each) for each in lambdas}
    trials = bench.run(variants | _unsteered(calibration), ["stability", "plasticity"])
    tables = {
        kind: by_wearer(rows, "frozen_mps") for kind, rows in trials.groupby("kind", sort=False)
    }
    stability, plasticity = tables["stability"], tables["plasticity"]
    claims = [
        percent_better(f"{kind}: sp better than conventional, %", t[0.6], t.conventional, (paper,))
        for (kind, t), paper in zip(tables.items(), (39.2, 35.2), strict=True)
    ]
    claims += [
        trend("stability rises with lambda: slope of the error, m/s", stability[lambdas], -1),
        trend("plasticity falls with lambda: slope of the error, m/s", plasticity[lambdas], +1),
    ]
    title = "Stability and plasticity against lambda"
    report = figures.begin_report(title, bench, full, claims, "balance-claims.csv")
    for kind, table in tables.items():
        report.heading(kind.capitalize())
        report.figure(figures.against_lambda("Frozen error at the withheld speeds", table))
        report.table(means(table), f"balance-{kind}.csv")
    figures.add_trials(report, trials, "balance.csv")
    return report


def _unsteered(calibration: Calibration) -> dict[str, Variant]:
    """The two ends of what lambda can ask for: a trade that they lack, no steering can make."""
    rate = {"learning_rate": calibration.highest_rate}
    return {
        name: Variant("conventional", settings=rate | {"replay": replay})
        for name, replay in (
            ("highest rate, no replay", 0),
            ("highest rate, full replay", CORESET_STRIDES),
        )
    }
