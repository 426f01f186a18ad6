"""The default speed estimator beside the paper's, on recorded and on simulated wearers."""

import base64
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from gaitloop.channels import RATE_HZ
from gaitloop.choices import Labels, Method, Recipe
from gaitloop.learning.adapt import Adapted, adapt
from gaitloop.learning.bins import BIN_WIDTH_MPS
from gaitloop.learning.scoring import Scored, score
from gaitloop.recordings.recording import Recording
from gaitloop.speed.labeller import label_recording
from gaitloop.speed.model import SpeedModel
from gaitloop.studies.continual.cohort import Subject

Row = dict[str, Any]
RunEach = Callable[[Callable[..., Any], list[Row], str], list[Any]]
"""`studies.parallel.run_trials`, with its settings filled in."""


class Contender(NamedTuple):
    recipe: Recipe
    method: Method
    labels: Labels
    trainers: int = 1


DEFAULT, CONVENTIONAL = "default", "conventional"
RECORDED = {
    DEFAULT: Contender("default", "default", "imu"),
    "default recipe, never adapted": Contender("default", "none", "imu"),
    CONVENTIONAL: Contender("paper", "conventional", "reference"),
    "conventional, IMU labels": Contender("paper", "conventional", "imu"),
    "paper's recipe, never adapted": Contender("paper", "none", "imu"),
}
FOUR_CANDIDATES = {"default, four candidates": Contender("default", "default", "imu", 4)}
SIMULATED = {name: RECORDED[name] for name in (DEFAULT, CONVENTIONAL)} | {
    "sp": Contender("paper", "sp", "reference")
}
HOLD, MEAN = "no network: the last stride's speed", "no network: the wearer's mean speed"
LAGS_S = np.arange(0, 2, 0.02)


@dataclass(frozen=True)
class Benchmark:
    run_each: RunEach
    seeds: int
    steps: int | None = None

    def recorded(
        self, subjects: Sequence[Subject], contenders: Mapping[str, Contender]
    ) -> pd.DataFrame:
        """Each wearer is left out in turn. A row for each contender, wearer, seed and measure."""
        cases = [
            ({"wearer": subject.name, "seed": seed, "variant": name}, subject, contender)
            for seed in range(self.seeds)
            for subject in subjects
            for name, contender in contenders.items()
        ]
        needs = [
            (tuple(other.name for other in subjects if other is not subject), contender.recipe, ())
            for _, subject, contender in cases
        ]
        baselines = [row for subject in subjects for row in without_network(subject)]
        return pd.DataFrame(self._run(cases, needs, subjects) + baselines)

    def simulated(self, subjects: Sequence[Subject], others: Sequence[Subject]) -> pd.DataFrame:
        """The paper's three kinds of trial (Table II), from models pretrained on `others`."""
        cases = [
            (
                {"wearer": subject.name, "seed": seed, "variant": name}
                | {"kind": kind, "withheld": withheld},
                subject,
                contender,
            )
            for seed in range(self.seeds)
            for subject in subjects
            for kind in ("staircase", "stability", "plasticity")
            for withheld in ([()] if kind == "staircase" else subject.withheld_pairs())
            for name, contender in SIMULATED.items()
        ]
        names = tuple(other.name for other in others)
        needs = [
            (names, contender.recipe, case["withheld"] if case["kind"] == "plasticity" else ())
            for case, _, contender in cases
        ]
        return pd.DataFrame(self._run(cases, needs, others))

    def _run(self, cases: list[Any], needs: list[Any], known: Sequence[Subject]) -> list[Row]:
        needs = [(*need, case["seed"]) for need, (case, _, _) in zip(needs, cases, strict=True)]
        walks = {subject.name: [subject.adaptation, *subject.repeats] for subject in known}
        distinct = list(dict.fromkeys(needs))
        trainings = [
            {"cohort": {name: walks[name] for name in names}, "recipe": recipe}
            | {"withheld_mps": withheld, "seed": seed, "steps": self.steps}
            for names, recipe, withheld, seed in distinct
        ]
        models = dict(
            zip(distinct, self.run_each(_pretrain, trainings, "Pretraining"), strict=True)
        )
        trials = [
            {"subject": subject, "model": models[need], "contender": contender}
            | {key: case[key] for key in case.keys() - {"wearer", "variant"}}
            for (case, subject, contender), need in zip(cases, needs, strict=True)
        ]
        return [
            case | {"measure": measure, "value": value}
            for (case, _, _), measures in zip(
                cases, self.run_each(run_trial, trials, "Adapting"), strict=True
            )
            for measure, value in measures.items()
        ]


def _pretrain(**arguments: Any) -> str:
    from gaitloop.learning.pretrain import pretrain  # a resumed study may need no torch

    return base64.b64encode(pretrain(**arguments).to_bytes()).decode()


def run_trial(
    subject: Subject,
    model: str,
    contender: Contender,
    seed: int,
    kind: str = "recorded",
    withheld: tuple[float, ...] = (),
) -> dict[str, float | None]:
    """Adapt on one walk, then freeze the model, withhold labels and test it on the others."""
    adapted = adapt(
        subject.adaptation,
        SpeedModel.from_bytes(base64.b64decode(model)),
        contender.method,
        contender.labels,
        frozen_speeds_mps=withheld if kind == "stability" else (),
        seed=seed,
        trainers=contender.trainers,
    )
    tests = subject.holds if withheld else subject.repeats
    frozen = [(test, adapt(test, adapted.model, "none")) for test in tests]
    if withheld:
        return {kind: _mean([_error_at(withheld, _scored(*test)) for test in frozen])}
    running = _scored(subject.adaptation, adapted)
    errors = [(test.name, _scored(test, estimates).error_mps()) for test, estimates in frozen]
    measures = _measures(running, errors) | {
        "running within 2 SD": _covered(subject.adaptation, adapted),
        "frozen within 2 SD": _mean([_covered(*test) for test in frozen]),
    }
    return measures | ({"lag (s)": ramp_lag_s(running)} if kind == "staircase" else {})


def without_network(subject: Subject) -> list[Row]:
    """The last stride's speed is scored only from the first label on, which flatters it."""
    walk = subject.adaptation
    held = np.full(len(walk.time_s), np.nan)
    for known_s, stride in label_recording(walk, "imu"):
        held[walk.time_s > known_s] = stride.speed_mps
    last_stride = score(walk.time_s, held, walk.time_s, walk.speed_ref_mps)
    mean_mps = np.nanmean(last_stride.reference_mps)
    errors = [
        (test.name, float(np.nanmean(np.abs(np.subtract(test.speed_ref_mps, mean_mps)))))
        for test in subject.repeats
    ]
    return [
        {"wearer": subject.name, "variant": variant, "measure": measure, "value": value}
        for variant, measures in ((HOLD, _measures(last_stride, [])), (MEAN, _frozen(errors)))
        for measure, value in measures.items()
    ]


def ramp_lag_s(scored: Scored) -> float:
    """The shift of the belt's speed that best fits the estimates on its 0.1 m/s^2 ramps.

    Each ramp is fitted with the 3 s before and after it, so that a bias is not taken for a lag.
    """
    time_s, belt = scored.time_s, scored.reference_mps
    ramping = np.isclose(np.abs(np.gradient(belt, time_s)), 0.1, atol=0.02) & (belt > 0.3)
    hops = round(3 * RATE_HZ / 2)
    near = np.convolve(ramping, np.ones(2 * hops + 1), "same") > 0
    ramps = np.flatnonzero(np.diff(near, prepend=False, append=False)).reshape(-1, 2)

    def misfit(lag_s: float) -> float:
        errors = scored.speed_mps - np.interp(time_s - lag_s, time_s, belt)
        return sum(errors[start:stop].var() for start, stop in ramps)

    return float(min(LAGS_S, key=misfit))


def _scored(recording: Recording, adapted: Adapted) -> Scored:
    return score(adapted.time_s, adapted.speed_mps, recording.time_s, recording.speed_ref_mps)


def _measures(running: Scored, frozen: Sequence[tuple[str, Any]]) -> dict[str, float | None]:
    first = running.summary()["first_20_s_error_mps"]
    return {"running": running.error_mps(), "first 20 s": first, **_frozen(frozen)}


def _frozen(errors: Sequence[tuple[str, Any]]) -> dict[str, float | None]:
    by_trial = {f"frozen: {trial}": error for trial, error in errors}
    return {"frozen": _mean([error for _, error in errors]), **by_trial}


def _error_at(speeds_mps: tuple[float, ...], scored: Scored) -> float | None:
    nearest = np.abs(scored.reference_mps[:, None] - speeds_mps).min(axis=1)
    return scored.error_mps(nearest < BIN_WIDTH_MPS / 2)


def _covered(recording: Recording, adapted: Adapted) -> float | None:
    """The share of estimates that lie within two of their own standard deviations."""
    errors = np.abs(adapted.speed_mps - _scored(recording, adapted).reference_mps)
    return _mean((errors <= 2 * adapted.speed_sd_mps)[np.isfinite(errors)].tolist())


def _mean(values: Sequence[float | None]) -> float | None:
    known = [value for value in values if value is not None]
    return float(np.mean(known)) if known else None
