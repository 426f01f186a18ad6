"""The simulated walking that the default tuner's response model is fitted on."""

import numpy as np

from gaitloop.choices import Walker
from gaitloop.control.schedule import FASTEST_MPS, SLOWEST_MPS
from gaitloop.legs.simulated.benchmark import BENCHMARK_SPEED_MPS
from gaitloop.legs.simulated.body import cohort_body
from gaitloop.legs.simulated.gait import normal_curve_deg
from gaitloop.studies.tuning.response_fit import traits_of
from gaitloop.tuning.benchmark import (
    START_SPREAD,
    STEEPEST_SLOPE_DEG,
    Condition,
    Subject,
    benchmark_target,
    nominal_features,
)
from gaitloop.tuning.bounds import SAFETY, is_safe
from gaitloop.tuning.features import CURVE_POINTS, Array
from gaitloop.tuning.methods.default import PredictiveTuner
from gaitloop.tuning.response import ResponseModel
from gaitloop.tuning.streams import Stream, generator
from gaitloop.tuning.targets import SpeedTargets
from gaitloop.tuning.tuner import SETTING_LIMIT

SPEEDS_MPS = np.linspace(SLOWEST_MPS, FASTEST_MPS, 12).round(1)
STRIDES_PER_WEARER = 12
STEERED_STRIDES = (0, 1, 4, 8)
JITTERS = (0, 0.03, 0.07, 0.15)
_GIVE_UP = SAFETY * [2, 1]


def speed_target(speed_mps: float) -> Array:
    by_speed = nominal_features("knee-ankle", 0, speed_mps)
    usual = nominal_features("knee-ankle", 0, BENCHMARK_SPEED_MPS)
    return benchmark_target(Condition("knee-ankle")) + by_speed - usual


def measure_speed_targets() -> SpeedTargets:
    curve_rad = np.radians(normal_curve_deg("knee", np.linspace(0, 1, CURVE_POINTS)))
    return SpeedTargets(SPEEDS_MPS, np.array(list(map(speed_target, SPEEDS_MPS))), curve_rad)


def _draw_subject(walker: Walker, rng: np.random.Generator) -> tuple[Subject, Array]:
    """Half walk level at the benchmark's speed; half on a ramp, or as the live leg's wearers do."""
    condition, body = Condition(walker), None
    if rng.random() < 0.5:
        return Subject(condition, rng), benchmark_target(condition)
    if walker == "five-segment":
        condition = Condition(walker, slope_deg=int(rng.integers(1, STEEPEST_SLOPE_DEG + 1)))
        target = benchmark_target(condition)
    else:
        condition, body = Condition(walker, speed_mps=rng.choice(SPEEDS_MPS)), cohort_body(rng)
        target = speed_target(condition.speed_mps)
    return Subject(condition, rng, body), target


def _wearer_rows(
    subject: Subject, target: Array, guide: ResponseModel | None, rng: np.random.Generator
) -> list[Array]:
    setting = previous = rng.uniform(-START_SPREAD, START_SPREAD, (4, 3)) * rng.uniform(0.6, 1)
    subject.settle(setting)
    tuner = guide and PredictiveTuner(guide, subject.situation, target)
    known = (subject.condition.speed_mps, subject.condition.slope_deg, *traits_of(subject.body))
    rows = []
    for stride in range(STRIDES_PER_WEARER):
        features = subject.stride(setting)
        if features is None:
            features = np.full((4, 2), np.nan)
        rows.append(np.concatenate((features, setting, previous, known), axis=None))
        errors, previous = features - target, setting
        if not (np.abs(errors) < _GIVE_UP).all():
            break
        if tuner:
            tuner.observe(setting, errors)
            if stride in STEERED_STRIDES or not is_safe(errors):
                setting = tuner.next_setting(setting, errors)
            jitter = rng.normal(0, rng.choice(JITTERS), (4, 3))
            setting = np.clip(setting + jitter, -SETTING_LIMIT, SETTING_LIMIT)
        elif stride % 2 == 0:
            setting = rng.uniform(-0.6, 0.6, (4, 3)) * rng.uniform(0.2, 1)
    return rows


def survey(walker: Walker, batch: int, wearers: int, guide: ResponseModel | None) -> Array:
    """A row a stride: its features, its setting, the one before, speed, slope, and the traits.

    Without a guide the settings are random. With one they are a tuner's, jittered, so that the
    model learns most where a tuner goes.
    """
    rng = generator(Stream.FITTING, 0, batch)
    walks = (_wearer_rows(*_draw_subject(walker, rng), guide, rng) for _ in range(wearers))
    return np.array([row for rows in walks for row in rows])
