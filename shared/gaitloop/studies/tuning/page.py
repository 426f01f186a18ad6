"""The tuning study's report: our results beside Liu et al.'s."""

import numpy as np
import pandas as pd

from gaitloop.studies.report import Report
from gaitloop.studies.tuning import figures
from gaitloop.studies.tuning.experiments import Results, Run
from gaitloop.studies.tuning.figures import final_weights, trials_of
from gaitloop.studies.tuning.summary import summarise, updates_to_converge

PUBLISHED_TABLE_II = {
    0: ("200 ± 0, 0%", "21.6 ± 15.4, 100%", "15.4 ± 5.9, 100%"),
    3: ("200 ± 0, 0%", "22.0 ± 5.2, 99.3%", "17.2 ± 5.4, 99.3%"),
    5: ("200 ± 0, 0%", "39.8 ± 15.6, 87.7%", "26.6 ± 10.8, 96.3%"),
}
DIFFERENCES = (
    "The walker runs in MuJoCo, not OpenSim, with noise in its gait and its sensors. The paper's "
    "model and code are not public, so only the methods are the same.",
    "dHDP as printed cannot represent a quadratic cost. Ours has critic biases, a semi-gradient "
    "error, a penalty on the action, smaller rates and discount, and replays recorded strides "
    "before each learning trial. The runs on a slope share those strides.",
    "Eq. 20 as printed gives negative weights. We ask that each policy cost more than the desired "
    "behaviour, floor the weights at 0.02, and stop when the margin levels off.",
    "A ramp's target durations are the nominal wearer's on the level gains, and they conflict with "
    "the fixed peaks. Reaching both needs the phases tuned together, which dHDP does not do.",
    "A trial converges when all eight features are in tolerance together in 8 of its last 10 "
    "updates. Mean updates are over converged trials, beside the share that converged.",
)


def _outcome(runs: list[Run], iteration: int = -1) -> str:
    trials = trials_of(runs, iteration)
    return f"{updates_to_converge(trials)}, {trials.converged.mean():.1%}"


def _with_failures(runs: list[Run]) -> float:
    return float(trials_of(runs).updates.mean())


def _headline(results: Results, best_ratio: float) -> pd.DataFrame:
    level = results.bilevel[0]
    peak, duration = final_weights(level).T
    ratios = ", ".join(f"{ratio:.1f}" for ratio in (peak / duration).mean(axis=1))
    rows = [
        ("Bilevel: updates, converged", _outcome(level), "18 ± 7.7, 100%"),
        ("Best manual cost", _outcome(results.manual[best_ratio]), "22 ± 8.2, 100%"),
        ("Its weight ratio", f"{best_ratio:g}", "4"),
        ("IRL iterations", f"{np.mean([len(run) for run in level]):.1f}", "4.1"),
        ("IRL weight ratios, by phase", ratios, "2.7, 49.5, 5.8, 12.4"),
    ]
    return pd.DataFrame(rows, columns=["Level ground", "Ours", "Published"])


def _table_ii(results: Results) -> pd.DataFrame:
    rows = []
    for slope, runs in results.bilevel.items():
        rows.append((slope, "Ours", *(_outcome(runs, n) for n in (0, 1, 2, -1))))
        rows.append((slope, "Published", *PUBLISHED_TABLE_II[slope], ""))
    iterations = [f"Iteration {n}" for n in (1, 2, 3)]
    return pd.DataFrame(rows, columns=["Slope (degrees)", "Whose", *iterations, "Final policy"])


def _verdict(results: Results, best_ratio: float) -> str:
    level, best = results.bilevel[0], results.manual[best_ratio]
    manual = [_with_failures(runs) for runs in results.manual.values()]
    return (
        f"Counting a failure as 200, the manual costs take {min(manual):.1f} to {max(manual):.1f} "
        f"updates. Bilevel takes {_with_failures(level[: len(best)]):.1f} from the same starts, "
        f"and {_with_failures(level):.1f} over all of its runs. In the paper it beat them all. "
        f"Each manual cost has {len(best[0])} rounds of learning; bilevel had "
        f"{np.mean([len(run) - 1 for run in level]):.1f} on average."
    )


def tuning_report(results: Results) -> Report:
    level, report = results.bilevel[0], Report("Knee tuning: Liu et al. (2022), repeated")
    best_ratio = min(results.manual, key=lambda ratio: _with_failures(results.manual[ratio]))
    report.text(
        f"Simulated, on the nominal wearer. {len(level)} bilevel runs and {len(trials_of(level))} "
        f"trials on each slope (the paper: 30 and 300); "
        f"{len(trials_of(results.manual[best_ratio]))} trials of each manual cost."
    )
    report.table(_headline(results, best_ratio), "headline.csv")
    report.text(_verdict(results, best_ratio))
    report.heading("Where we differ")
    for difference in DIFFERENCES:
        report.text(difference)
    for title, published, shown in (
        (
            "Fig. 3: the margin, run by run",
            "levels off after 4.1 iterations on average.",
            [figures.margins(level)],
        ),
        (
            "Fig. 4: the inferred weights",
            "the peak outweighs the duration in every phase, most in stance extension.",
            [figures.weights(level)],
        ),
        (
            "Fig. 5: errors and convergence under the final policies",
            "72% of trials converge within 20 updates, and 94.3% within 30.",
            [figures.error_traces(level), figures.convergence(level)],
        ),
        (
            "Fig. 6: absolute errors at a trial's end",
            "every error falls, but for the duration of swing extension (0.4% to 0.5%).",
            [figures.before_and_after(level)],
        ),
        (
            "Fig. 7: manual costs and bilevel",
            "ratio 4 is the best manual cost, and bilevel is 22% faster.",
            [figures.against_manual(level, results.manual)],
        ),
        (
            "Fig. 8: the knee at a trial's end",
            "bilevel is acceptable by iteration 3, the best manual cost by 6.",
            [figures.knee_curves(level, results.manual[best_ratio])],
        ),
    ):
        report.heading(title)
        report.text(f"Published: {published}")
        for figure in shown:
            report.figure(figure)
    report.heading("Table II: updates and share converged")
    report.table(_table_ii(results), "table-ii.csv")
    report.heading("The default tuner on the same wearer")
    report.text("With noisier gait it averages several strides into one update.")
    rows = [
        {"slope (degrees)": each.slope_deg, "noise": each.noise} | summarise(pd.DataFrame(trials))
        for each, trials in results.default.items()
    ]
    report.table(pd.DataFrame(rows), "default.csv")
    return report
