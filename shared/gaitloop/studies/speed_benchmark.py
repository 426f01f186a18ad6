"""The default speed estimator beside the paper's, on recorded and on simulated wearers."""

import base64
from collections.abc import Mapping, Sequence
from itertools import product
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from gaitloop.channels import RATE_HZ
from gaitloop.choices import Labels, Method, Recipe
from gaitloop.learning.adapt import Adapted, adapt
from gaitloop.learning.calibration import shipped_calibration
from gaitloop.learning.scoring import Scored, score
from gaitloop.recordings.recording import Recording
from gaitloop.speed.labeller import label_recording
from gaitloop.speed.model import SHIPPED_MODEL, SpeedModel
from gaitloop.studies.continual.bench import Bench
from gaitloop.studies.continual.cohort import Subject
from gaitloop.studies.continual.trials import BASELINES, Variant, sp

Row = dict[str, Any]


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
HOLD, MEAN = "no network: the last stride's speed", "no network: the wearer's mean speed"
LAGS_S = np.arange(0, 2, 0.02)


def on_recordings(
    bench: Bench, contenders: Mapping[str, Contender], seeds: int, steps: int | None = None
) -> pd.DataFrame:
    """Each wearer is left out in turn. A row for each contender, wearer, seed and measure."""
    subjects = {subject.name: subject for subject in bench.subjects}
    walks = {name: [each.adaptation, *each.repeats] for name, each in subjects.items()}
    cases = list(product(range(seeds), subjects, contenders))
    needs = list(dict.fromkeys((seed, who, contenders[name].recipe) for seed, who, name in cases))
    trainings = [
        {"cohort": {name: walks[name] for name in walks if name != wearer}}
        | {"recipe": recipe, "seed": seed, "steps": steps}
        for seed, wearer, recipe in needs
    ]
    models = dict(zip(needs, bench.run_each(_pretrain, trainings, "Pretraining"), strict=True))
    trials = [
        {"subject": subjects[wearer], "model": models[seed, wearer, contenders[name].recipe]}
        | {"contender": contenders[name], "seed": seed}
        for seed, wearer, name in cases
    ]
    results = bench.run_each(run_trial, trials, "Adapting")
    rows = [
        {"variant": name, "wearer": wearer, "seed": seed, "measure": measure, "value": value}
        for (seed, wearer, name), measures in zip(cases, results, strict=True)
        for measure, value in measures.items()
    ]
    return pd.DataFrame(rows + [row for each in bench.subjects for row in without_network(each)])


def in_simulation(bench: Bench) -> pd.DataFrame:
    """The paper's three kinds of trial (Table II), and the shipped model's lag on the ramps."""
    variants = {
        DEFAULT: Variant("default", recipe="default", labels="imu"),
        CONVENTIONAL: BASELINES["conventional"],
        "sp": sp(shipped_calibration()),
    }
    trials = bench.run(variants, ("staircase", "stability", "plasticity"))
    staircase = trials[trials.kind == "staircase"]
    walks = [{"walk": subject.adaptation} for subject in bench.subjects]
    lags = {
        "variant": DEFAULT,
        "wearer": [subject.name for subject in bench.subjects],
        "measure": "lag (s)",
        "value": bench.run_each(_shipped_lag_s, walks, "Timing ramps"),
    }
    parts = [
        staircase.assign(measure="running", value=staircase.running_mps),
        trials.assign(measure=trials.kind.replace("staircase", "frozen"), value=trials.frozen_mps),
        pd.DataFrame(lags),
        pd.DataFrame(row for subject in bench.subjects for row in without_network(subject)),
    ]
    columns = ["variant", "wearer", "measure", "value"]
    return pd.concat(parts)[columns].query("not measure.str.startswith('frozen: ')")


def _pretrain(**arguments: Any) -> str:
    from gaitloop.learning.pretrain import pretrain  # a resumed study may need no torch

    return base64.b64encode(pretrain(**arguments).to_bytes()).decode()


def _shipped_lag_s(walk: Recording) -> float:
    return ramp_lag_s(_scored(walk, adapt(walk, SpeedModel.load(SHIPPED_MODEL))))


def run_trial(subject: Subject, model: str, contender: Contender, seed: int) -> Row:
    """Adapt on one walk, then freeze the model, withhold labels and test it on the others."""
    _, method, labels, trainers = contender
    pretrained = SpeedModel.from_bytes(base64.b64decode(model))
    adapted = adapt(subject.adaptation, pretrained, method, labels, seed=seed, trainers=trainers)
    frozen = [(test, adapt(test, adapted.learner.model, "none")) for test in subject.repeats]
    errors = [(test.name, _scored(test, estimates).error_mps()) for test, estimates in frozen]
    return _measures(_scored(subject.adaptation, adapted), errors) | {
        "running within 2 SD": _covered(subject.adaptation, adapted),
        "frozen within 2 SD": _mean([_covered(*test) for test in frozen]),
    }


def without_network(subject: Subject) -> list[Row]:
    """The last stride's speed is scored only from the first label on, which flatters it."""
    walk = subject.adaptation
    held = np.full(len(walk.time_s), np.nan)
    for known_s, stride in label_recording(walk, "imu"):
        held[walk.time_s > known_s] = stride.speed_mps
    last_stride = score(walk.time_s, held, walk.time_s, walk.speed_ref_mps)
    mean_mps = np.nanmean(last_stride.reference_mps)
    errors = [
        (test.name, float(np.nanmean(np.abs(np.asarray(test.speed_ref_mps) - mean_mps))))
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


def _covered(recording: Recording, adapted: Adapted) -> float | None:
    """The share of estimates that lie within two of their own standard deviations."""
    errors = np.abs(adapted.speed_mps - _scored(recording, adapted).reference_mps)
    return _mean((errors <= 2 * adapted.speed_sd_mps)[np.isfinite(errors)].tolist())


def _mean(values: Sequence[float | None]) -> float | None:
    known = [value for value in values if value is not None]
    return float(np.mean(known)) if known else None
