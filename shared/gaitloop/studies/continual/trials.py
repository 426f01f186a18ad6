"""The paper's three kinds of trial (Table II), for any method and recipe."""

import base64
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from typing import Any, Literal

import numpy as np

from gaitloop.choices import DEFAULT_LAMBDA, Labels, Method, Recipe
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
from gaitloop.studies.continual.cohort import Subject

Kind = Literal["staircase", "stability", "plasticity"]
"""Nothing withheld; two speeds withheld from adaptation; two withheld from pretraining."""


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
