"""Refits everything in `gaitloop.tuning.shipped`, on wearers that no trial's seed can draw."""

from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np

from gaitloop.choices import Walker
from gaitloop.studies.tuning.experiments import RunTrials
from gaitloop.studies.tuning.response_fit import fit_response
from gaitloop.studies.tuning.survey import measure_speed_targets, survey
from gaitloop.studies.tuning.training import RECORDED_STRIDES, Treadmill, record_strides
from gaitloop.tuning import shipped
from gaitloop.tuning.benchmark import Condition, Subject, benchmark_target, run_trial
from gaitloop.tuning.bilevel import bilevel, fixed_cost
from gaitloop.tuning.bounds import TOLERANCE
from gaitloop.tuning.features import Array
from gaitloop.tuning.irl import HORIZON_UPDATES, feature_expectations, infer_weights
from gaitloop.tuning.manual import PUBLISHED_BEST_RATIO, manual_weights
from gaitloop.tuning.methods.default import PredictiveTuner
from gaitloop.tuning.response import ResponseModel
from gaitloop.tuning.streams import Stream, generator

ROUND_WEARERS = {"five-segment": (800, 800, 3200), "knee-ankle": (600, 800, 1100)}
"""Each round's wearers are steered by the model fitted to the rounds before."""
BATCH_WEARERS = 50
TRAINING_STEPS_PER_STRIDE = 0.6
IRL_ITERATIONS = 2
IRL_TRIALS = 30


def fit_default(walker: Walker, run: RunTrials, share: float) -> ResponseModel:
    """`share` scales the number of wearers."""
    model, batches = None, list[Any]()
    for wearers in ROUND_WEARERS[walker]:
        numbers = range(len(batches), len(batches) + wearers // BATCH_WEARERS)
        size = max(1, round(share * BATCH_WEARERS))
        shared = {"walker": walker, "wearers": size, "guide": model}
        batches += run(survey, [shared | {"batch": n} for n in numbers], f"{walker}: walking")
        strides = np.concatenate(batches)
        model = fit_response(strides, round(TRAINING_STEPS_PER_STRIDE * len(strides)))
    assert model is not None
    return with_irl_weights(model, Condition(walker), max(1, round(share * IRL_TRIALS)))


def with_irl_weights(model: ResponseModel, condition: Condition, trials: int) -> ResponseModel:
    """The max-margin step on the default tuner's own errors, in tolerances."""
    target, rng = benchmark_target(condition), generator(Stream.LEARNING, 0)

    def errors_left(model: ResponseModel) -> Array:
        subject = Subject(condition, rng)
        tuner = PredictiveTuner(model, subject.situation, target)
        trial = run_trial(subject, tuner, target, subject.draw_start(target), HORIZON_UPDATES)
        return np.array(trial.history[1:]) / TOLERANCE

    expectations = []
    for _ in range(IRL_ITERATIONS):
        expectations.append(feature_expectations([errors_left(model) for _ in range(trials)]))
        model = replace(model, cost_weights=infer_weights(expectations)[0])
    return model


def fit_policies(walker: Walker, slope_deg: int, out: Path, strides: int) -> None:
    condition, rng = Condition(walker, slope_deg=slope_deg), generator(Stream.LEARNING, 0, 1)
    recorded, walk = record_strides(condition, strides), Treadmill(condition, rng, HORIZON_UPDATES)
    manual = fixed_cost(manual_weights(PUBLISHED_BEST_RATIO), recorded, walk, rng)
    shipped.write(manual[-1].policy, out / shipped.policy_file("dhdp", walker, slope_deg))
    inferred = bilevel(recorded, walk, rng)
    shipped.write(inferred[-1].policy, out / shipped.policy_file("bilevel", walker, slope_deg))


def refit(walker: Walker, out: Path, run: RunTrials, share: float) -> None:
    shipped.write(fit_default(walker, run, share), out / shipped.response_file(walker))
    if walker == "knee-ankle":
        shipped.write(measure_speed_targets(), out / shipped.SPEED_TARGETS_FILE)
    for slope_deg in shipped.POLICY_SLOPES_DEG[walker]:
        fit_policies(walker, slope_deg, out, round(share * RECORDED_STRIDES))
