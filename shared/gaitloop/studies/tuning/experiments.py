"""Liu et al.'s experiments, on the five-segment walker's nominal wearer, as they ran them."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np

from gaitloop.studies.tuning.training import RECORDED_STRIDES, Treadmill, record_strides
from gaitloop.tuning.benchmark import Condition, benchmark_trial
from gaitloop.tuning.bilevel import Iteration, bilevel, fixed_cost
from gaitloop.tuning.dhdp import Transitions
from gaitloop.tuning.manual import MANUAL_RATIOS, manual_weights
from gaitloop.tuning.streams import Stream, generator

SLOPES_DEG = (0, 3, 5)
NOISE_FACTORS = (2, 4)
KEPT_UPDATES = 50

RunTrials = Callable[..., list[Any]]
Run = list[dict[str, Any]]
"""A run's iterations, each as `_plain` gives it."""


@dataclass(frozen=True)
class Size:
    runs: int
    """Of the bilevel loop, on each slope. Each evaluates every policy on ten trials."""
    manual_runs: int
    default_trials: int
    recorded_strides: int = RECORDED_STRIDES


REDUCED, FULL = Size(3, 1, 10), Size(30, 3, 60)


@dataclass(frozen=True)
class Results:
    bilevel: dict[int, list[Run]]
    """By slope."""
    manual: dict[float, list[Run]]
    """By weight ratio, on level ground."""
    default: dict[Condition, list[dict[str, int]]]


def _plain(iteration: Iteration, treadmill: Treadmill) -> dict[str, Any]:
    cycles = [cycle for trial in iteration.trials if (cycle := treadmill.last_cycles[trial])]
    return {
        "weights": iteration.policy.cost_weights,
        "expectations": iteration.expectations,
        "curves_deg": np.degrees([cycle.curve_rad() for cycle in cycles]).round(2),
        "trials": [
            {
                "converged": int(trial.converged),
                "updates": trial.updates,
                "errors": np.round(trial.history[:KEPT_UPDATES], 2),
                "last_errors": trial.history[-1],
            }
            for trial in iteration.trials
        ],
    }


def learning_run(
    slope_deg: int, ratio: float | None, recorded: Transitions, seed: int, number: int
) -> Run:
    """Bilevel without a ratio. Runs of one number meet the same starts, whatever their cost."""
    condition = Condition(wearers="nominal", slope_deg=slope_deg)
    treadmill = Treadmill(condition, generator(Stream.TRIAL, seed, number))
    rng = generator(Stream.LEARNING, seed, number)
    if ratio is None:
        iterations = bilevel(recorded, treadmill, rng)
    else:
        iterations = fixed_cost(manual_weights(ratio), recorded, treadmill, rng)
    return [_plain(iteration, treadmill) for iteration in iterations]


def run_experiments(size: Size, seed: int, run: RunTrials) -> Results:
    nominal = [Condition(wearers="nominal", slope_deg=slope) for slope in SLOPES_DEG]
    asked = [{"condition": each, "count": size.recorded_strides} for each in nominal]
    recorded = {
        slope: Transitions(**{name: np.array(values) for name, values in plain.items()})
        for slope, plain in zip(SLOPES_DEG, run(record_strides, asked, "Recording"), strict=True)
    }

    def learn(slope: int, ratio: float | None, runs: int, description: str) -> list[Run]:
        shared = {"slope_deg": slope, "ratio": ratio, "recorded": recorded[slope], "seed": seed}
        return run(learning_run, [shared | {"number": n} for n in range(runs)], description)

    def tune(condition: Condition) -> list[dict[str, int]]:
        shared = {"method": "default", "condition": condition, "seed": seed}
        trials = [shared | {"index": index} for index in range(size.default_trials)]
        return run(benchmark_trial, trials, "Default tuner")

    noisy = [Condition(wearers="nominal", noise=factor) for factor in NOISE_FACTORS]
    return Results(
        {slope: learn(slope, None, size.runs, f"Bilevel, {slope}°") for slope in SLOPES_DEG},
        {r: learn(0, r, size.manual_runs, f"Manual cost {r:g}") for r in MANUAL_RATIOS},
        {condition: tune(condition) for condition in nominal + noisy},
    )
