"""The tuning benchmark: simulated wearers who start from a bad but safe setting."""

from dataclasses import dataclass
from functools import cache
from importlib.util import find_spec

import numpy as np

from gaitloop.choices import Engine, TuneMethod, Walker, Wearers
from gaitloop.errors import InputError
from gaitloop.legs.simulated.benchmark import BENCHMARK_SPEED_MPS, BenchmarkWalk
from gaitloop.legs.simulated.body import NOMINAL_BODY, Body, benchmark_body
from gaitloop.legs.simulated.plant import MujocoPlant, Plant
from gaitloop.tuning.bounds import MAX_UPDATES, TOLERANCE, is_safe
from gaitloop.tuning.features import DURATION, PEAK, Array, KneeCycle
from gaitloop.tuning.methods import build_tuner
from gaitloop.tuning.streams import Stream, generator
from gaitloop.tuning.targets import LEVEL_DURATIONS_PERCENT, NORMATIVE_PEAKS_DEG, target_of
from gaitloop.tuning.trial import Trial
from gaitloop.tuning.tuner import Situation, Tuner, to_offsets

START_SPREAD = 0.5
"""Half a unit of a setting: 0.5 in log stiffness and log damping, and 6 degrees."""
START_SHARE_OF_SAFETY = 0.9
STEEPEST_SLOPE_DEG = 6
SETTLING_STRIDES = 3
JUDGED_STRIDES = 4
MOST_START_DRAWS = 2000
NOMINAL_STRIDES = 60


@dataclass(frozen=True)
class Condition:
    walker: Walker = "five-segment"
    wearers: Wearers = "varied"
    slope_deg: float = 0.0
    speed_mps: float = BENCHMARK_SPEED_MPS
    noise: float = 1.0
    engine: Engine = "mujoco"

    def __post_init__(self) -> None:
        if not 0 <= self.slope_deg <= STEEPEST_SLOPE_DEG:
            raise InputError(f"--slope {self.slope_deg:g}: give 0 to {STEEPEST_SLOPE_DEG} degrees")
        if self.walker == "knee-ankle" and (self.slope_deg or self.engine != "mujoco"):
            raise InputError("ramps and OpenSim are for --walker five-segment only")
        if self.engine == "opensim" and not find_spec("opensim"):
            raise InputError("--engine opensim needs the `opensim` extra: pip install '.[opensim]'")


def _plant(engine: Engine) -> type[Plant]:
    if engine == "mujoco":
        return MujocoPlant
    from gaitloop.legs.simulated.opensim_plant import OpenSimPlant

    return OpenSimPlant


class Subject:
    """One simulated wearer on the treadmill."""

    def __init__(
        self, condition: Condition, rng: np.random.Generator, body: Body | None = None
    ) -> None:
        self.body = body or (benchmark_body(rng) if condition.wearers == "varied" else NOMINAL_BODY)
        self.condition = condition
        self.situation = Situation(
            condition.speed_mps, condition.slope_deg, self.body.height_m, self.body.mass_kg
        )
        self.falls = 0
        self.last_cycle: KneeCycle | None = None
        self.last_features: Array | None = None
        self._rng = rng
        self._walk = BenchmarkWalk(
            condition.walker,
            self.body,
            rng,
            slope_deg=condition.slope_deg,
            noise=condition.noise,
            speed_mps=condition.speed_mps,
            engine=_plant(condition.engine),
        )

    def stride(self, setting: Array) -> Array | None:
        """The next stride's features; None for a stumble, a buckle or a fall."""
        offsets = zip(to_offsets(setting), self._walk.nominal_knee, strict=True)
        walked = self._walk.stride([offset.applied_to(nominal) for offset, nominal in offsets])
        if walked.fell:
            self.falls += 1
            self._walk.restart()
        self.last_features = None
        if not (walked.fell or walked.buckled):
            self.last_cycle = KneeCycle(np.array(walked.knee_rad), np.array(walked.phases))
            self.last_features = self.last_cycle.features()
        return self.last_features

    def settle(self, setting: Array) -> None:
        """Begin a fresh walk on this setting."""
        self._walk.restart()
        for _ in range(SETTLING_STRIDES):
            self.stride(setting)

    def draw_start(self, target: Array) -> Array:
        """A setting inside the safety bounds with two or more peaks out of tolerance."""
        for _ in range(MOST_START_DRAWS):
            setting = self._rng.uniform(-START_SPREAD, START_SPREAD, (4, 3))
            if self._is_a_start(setting, target):
                self.falls = 0
                return setting
        raise InputError(
            f"a wearer ({self.body.mass_kg:.0f} kg, {self.body.height_m:.2f} m) had no safe start "
            f"in {MOST_START_DRAWS} draws: try a gentler slope or another seed"
        )

    def _is_a_start(self, setting: Array, target: Array) -> bool:
        self.settle(setting)
        errors = []
        for _ in range(JUDGED_STRIDES):
            features = self.stride(setting)
            if features is None or not is_safe((features - target) / START_SHARE_OF_SAFETY):
                return False
            errors.append(features - target)
        return (np.abs(np.mean(errors, axis=0)) > TOLERANCE)[:, PEAK].sum() >= 2


@cache
def nominal_features(walker: Walker, slope_deg: float, speed_mps: float) -> Array:
    """The nominal wearer's mean features on the schedule itself."""
    condition = Condition(walker, "nominal", slope_deg, speed_mps)
    subject, schedule = Subject(condition, generator(Stream.NOMINAL, 0)), np.zeros((4, 3))
    subject.settle(schedule)
    strides = [subject.stride(schedule) for _ in range(NOMINAL_STRIDES)]
    return np.mean([features for features in strides if features is not None], axis=0)


def benchmark_target(condition: Condition) -> Array:
    """Each ramp and model takes its durations from its nominal wearer; the peaks stay."""
    if (condition.walker, condition.slope_deg) == ("five-segment", 0):
        return target_of(NORMATIVE_PEAKS_DEG, LEVEL_DURATIONS_PERCENT)
    nominal = nominal_features(condition.walker, condition.slope_deg, BENCHMARK_SPEED_MPS)
    return target_of(NORMATIVE_PEAKS_DEG, nominal[:, DURATION])


def run_trial(
    subject: Subject, tuner: Tuner, target: Array, start: Array, max_updates: int = MAX_UPDATES
) -> Trial:
    """The subject's latest stride, on `start`, is the trial's first, and counts as an update."""
    trial, features = Trial(tuner, start), subject.last_features
    while True:
        trial.observe(None if features is None else features - target)
        if trial.converged or trial.updates >= max_updates:
            return trial
        features = subject.stride(trial.setting)


def benchmark_trial(
    method: TuneMethod, condition: Condition, seed: int, index: int
) -> dict[str, int]:
    """A row of `trials.csv`. Every method meets the same wearer and start for a seed and index."""
    subject = Subject(condition, generator(Stream.TRIAL, seed, index))
    target = benchmark_target(condition)
    start = subject.draw_start(target)
    tuner = build_tuner(method, condition.walker, subject.situation, target)
    trial = run_trial(subject, tuner, target, start)
    return {
        "converged": int(trial.converged),
        "updates": trial.updates,
        "strides": trial.strides,
        "violations": trial.violations,
        "falls": subject.falls,
    }
