"""The paper's three kinds of trial (Table II), for any method and recipe."""

import base64
from collections.abc import Callable, Mapping, Sequence
from dataclasses import asdict, dataclass, field, replace
from pathlib import Path
from typing import Any, Literal

import numpy as np
import pandas as pd

from gaitloop.choices import DEFAULT_LAMBDA, Labels, Method, Recipe
from gaitloop.errors import InputError
from gaitloop.learning.adapt import Adapted, adapt, strides_for, walk
from gaitloop.learning.bins import BIN_WIDTH_MPS
from gaitloop.learning.calibration import Calibration
from gaitloop.learning.learner import Learner
from gaitloop.learning.memory import Controls
from gaitloop.learning.methods import method_class
from gaitloop.learning.scoring import score
from gaitloop.recordings.recording import Recording
from gaitloop.speed.model import SpeedModel
from gaitloop.speed.stride import Stride
from gaitloop.studies.continual.cohort import WITHHELD_PAIRS, Subject
from gaitloop.studies.parallel import run_trials

Kind = Literal["staircase", "stability", "plasticity"]
"""Nothing withheld; two speeds withheld from adaptation; two withheld from pretraining."""

MOST_FOLDS = 10
"""Up to this many wearers, each is left out alone; beyond it, cost would grow as their square."""


@dataclass(frozen=True)
class Variant:
    method: Method
    balance_lambda: float = DEFAULT_LAMBDA
    settings: Mapping[str, Any] = field(default_factory=dict)
    """Fields of the method's class, where they differ from its own."""
    calibration: Mapping[str, Any] = field(default_factory=dict)
    recipe: Recipe = "paper"
    labels: Labels = "reference"


BASELINES: dict[Any, Variant] = {"none": Variant("none"), "conventional": Variant("conventional")}
LAMBDAS = tuple(tenths / 10 for tenths in range(1, 10))
FEW_LAMBDAS = (0.1, 0.6, 0.9)


def sp(calibration: Calibration, balance_lambda: float = DEFAULT_LAMBDA) -> Variant:
    steering = calibration.model_dump(mode="json", exclude={"lambda_weights"})
    return Variant("sp", balance_lambda, calibration=steering)


def sp_dynamic(calibration: Calibration, weights: tuple[float, ...]) -> Variant:
    return replace(sp(calibration), method="sp-dynamic", settings={"weights": weights})


def run_trial(
    subject: Subject,
    model: str,
    variant: Mapping[str, Any],
    kind: Kind,
    withheld: tuple[float, ...],
    seed: int,
) -> dict[str, Any]:
    """Adapt on one walk, then freeze the model and test it on others."""
    chosen = Variant(**variant)
    pretrained = SpeedModel.from_bytes(base64.b64decode(model))
    controls = Controls(
        method=chosen.method,
        balance_lambda=chosen.balance_lambda,
        frozen_speeds_mps=withheld if kind == "stability" else (),
    )
    adaptation = method_class(chosen.method)(**chosen.settings)
    pretrained = replace(pretrained, calibration=chosen.calibration)
    learner = Learner.begin(pretrained, controls, adaptation, seed=seed)
    recording = subject.adaptation
    strides = strides_for(recording, learner, chosen.labels)
    if kind == "stability":  # an IMU label that errs would slip past the learner's own freeze
        strides = [pair for pair in strides if not walked_at(recording, pair[1], withheld)]
    adapted = walk(recording, learner, strides)
    tests = subject.holds if withheld else subject.repeats
    frozen = [_errors(test, adapt(test, learner.model, "none"), withheld) for test in tests]
    return {
        "running_mps": _errors(recording, adapted, ()).mean(),
        "frozen_mps": np.concatenate(frozen).mean(),
        "rounds": [report.model_dump(exclude_none=True) for report in adapted.rounds],
    }


def walked_at(recording: Recording, stride: Stride, speeds_mps: tuple[float, ...]) -> bool:
    """By the stride's mean reference speed, whatever its label says."""
    assert recording.speed_ref_mps is not None
    start, stop = np.searchsorted(recording.time_s, (stride.start_s, stride.end_s))
    mean_mps = recording.speed_ref_mps[start:stop].mean()
    return any(abs(mean_mps - speed) < BIN_WIDTH_MPS / 2 for speed in speeds_mps)


def _errors(recording: Recording, adapted: Adapted, speeds_mps: tuple[float, ...]) -> np.ndarray:
    scored = score(adapted.time_s, adapted.speed_mps, recording.time_s, recording.speed_ref_mps)
    errors = np.abs(scored.speed_mps - scored.reference_mps)
    if speeds_mps:
        nearest = np.abs(scored.reference_mps[:, None] - speeds_mps).min(axis=1)
        errors = errors[nearest < BIN_WIDTH_MPS / 2]
    return errors[np.isfinite(errors)]


def pretrain_fold(
    subjects: Sequence[Subject], recipe: Recipe, withheld: tuple[float, ...], seed: int
) -> str:
    from gaitloop.learning.pretrain import pretrain  # a resumed study may need no torch

    cohort = {each.name: [each.adaptation, *each.repeats] for each in subjects}
    return base64.b64encode(pretrain(cohort, recipe, seed, withheld).to_bytes()).decode()


@dataclass(frozen=True)
class Bench:
    """A cohort, each wearer tried on a model that has never seen them."""

    subjects: Sequence[Subject]
    seed: int = 0
    done_dir: Path | None = None
    workers: int = -1
    ray_address: str | None = None
    folds: int = MOST_FOLDS
    every_pair: bool = True
    """False gives each wearer only one of their withheld pairs, in turn, in a large cohort."""

    def run(self, variants: Mapping[Any, Variant], kinds: Sequence[Kind]) -> pd.DataFrame:
        """A row a trial: variant, wearer, kind, withheld, running_mps, frozen_mps and rounds."""
        plain, pairs = [(index, ()) for index in range(len(self.subjects))], self._pairs()
        trials = [
            (name, variant, index, kind, withheld)
            for name, variant in variants.items()
            for kind in kinds
            for index, withheld in (plain if kind == "staircase" else pairs)
        ]
        needs = [
            (index % self.folds, variant.recipe, withheld if kind == "plasticity" else ())
            for _, variant, index, kind, withheld in trials
        ]
        models = self._pretrain(list(dict.fromkeys(needs)))
        arguments = [
            {"subject": self.subjects[index], "model": models[need], "variant": asdict(variant)}
            | {"kind": kind, "withheld": withheld, "seed": self.seed}
            for (_, variant, index, kind, withheld), need in zip(trials, needs, strict=True)
        ]
        results = self.run_each(run_trial, arguments, "Adapting")
        return pd.DataFrame(
            {"variant": name, "wearer": self.subjects[index].name, "kind": kind}
            | {"withheld": " and ".join(map(str, withheld)), **result}
            for (name, _, index, kind, withheld), result in zip(trials, results, strict=True)
        )

    def _pairs(self) -> list[tuple[int, tuple[float, ...]]]:
        offered = [(n, each.withheld_pairs()) for n, each in enumerate(self.subjects)]
        offered = [(index, pairs) for index, pairs in offered if pairs]
        if self.every_pair or len(offered) <= WITHHELD_PAIRS:
            return [(index, pair) for index, pairs in offered for pair in pairs]
        return [(index, pairs[turn % len(pairs)]) for turn, (index, pairs) in enumerate(offered)]

    def _pretrain(self, needs: list[tuple[int, Recipe, tuple[float, ...]]]) -> dict[Any, str]:
        arguments = [
            {"subjects": [s for index, s in enumerate(self.subjects) if index % self.folds != fold]}
            | {"recipe": recipe, "withheld": withheld, "seed": self.seed}
            for fold, recipe, withheld in needs
        ]
        return dict(zip(needs, self.run_each(pretrain_fold, arguments, "Pretraining"), strict=True))

    def run_each(
        self, trial: Callable[..., Any], arguments: list[Any], description: str
    ) -> list[Any]:
        return run_trials(
            trial,
            arguments,
            description,
            done_dir=self.done_dir,
            workers=self.workers,
            ray_address=self.ray_address,
        )


def rounds_of(trials: pd.DataFrame) -> pd.DataFrame:
    """A row a round, beside its trial's variant and wearer."""
    rounds = pd.DataFrame(
        {"variant": trial.variant, "wearer": trial.wearer, **report}
        for trial in trials.itertuples()
        for report in trial.rounds
    )
    if "fwt" not in rounds:
        raise InputError("the walks are too short: no trial reached a second task")
    return rounds
