"""What `sp` and `sp-dynamic` know in advance about a model. It travels in the model's file."""

import functools
import math
from pathlib import Path
from typing import Literal

import numpy as np
from pydantic import Field, ValidationError

from gaitloop.errors import InputError
from gaitloop.learning.packing import Packable
from gaitloop.speed.model import SpeedModel

SHIPPED_CALIBRATION = Path(__file__).with_name("calibration.json")
LEARNING_RATE_RANGE = (1e-5, 1e-2)
REPLAY_OFFSET = 4.0
"""Replay enters its curves as `replay + REPLAY_OFFSET`, so that none at all has a logarithm."""
PAPER_LAMBDA_WEIGHTS = (-0.1, 0.3, -0.05)
"""For label shift, noise and error (eq. 24)."""


class Curve(Packable):
    """metric = intercept + slope * ln(x): monotonic, so it has an inverse."""

    intercept: float
    slope: float

    def __call__(self, x: float) -> float:
        return self.intercept + self.slope * math.log(x)


class Goal(Packable):
    fm: float
    fwt: float


class Calibration(Packable):
    format_version: Literal[1] = 1
    f_replay: Curve
    """FM against replay."""
    g_replay: Curve
    """FWT against replay."""
    f_lr: Curve
    """FWT against the learning rate."""
    g_lr: Curve
    """FM against the learning rate."""
    highest_rate: float = Field(default=LEARNING_RATE_RANGE[1], gt=0, le=LEARNING_RATE_RANGE[1])
    """Where the rate's curves end."""
    goals: dict[float, Goal] = Field(min_length=1)
    """Optimal Balance: FM and FWT where RWIE is least, by lambda (eq. 20)."""
    lambda_weights: tuple[float, float, float] = PAPER_LAMBDA_WEIGHTS

    def trades(self) -> bool:
        """Whether lambda trades plasticity for stability, by a fifth of each goal or more."""
        plastic, stable = self.goals[min(self.goals)], self.goals[max(self.goals)]
        less_forgetting = plastic.fm - stable.fm > abs(plastic.fm) / 5
        return less_forgetting and stable.fwt - plastic.fwt > abs(plastic.fwt) / 5

    def goal(self, balance_lambda: float) -> Goal:
        lambdas, goals = zip(*sorted(self.goals.items()), strict=True)
        return Goal(
            fm=float(np.interp(balance_lambda, lambdas, [goal.fm for goal in goals])),
            fwt=float(np.interp(balance_lambda, lambdas, [goal.fwt for goal in goals])),
        )


def calibration_of(model: SpeedModel) -> Calibration:
    """The model's own, or else the shipped one."""
    try:
        return (
            Calibration.model_validate(model.calibration)
            if model.calibration
            else shipped_calibration()
        )
    except ValidationError as error:
        raise InputError.from_validation(error, "the model's calibration") from None


@functools.cache
def shipped_calibration() -> Calibration:
    return Calibration.model_validate_json(SHIPPED_CALIBRATION.read_bytes())
