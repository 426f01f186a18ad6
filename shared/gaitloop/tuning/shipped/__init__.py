"""The fitted models and policies in this folder. `gaitloop study tuner-priors` refits them."""

from dataclasses import asdict
from functools import cache
from pathlib import Path
from typing import TypeVar

import numpy as np
from safetensors import safe_open
from safetensors.numpy import save

from gaitloop.choices import TuneMethod, Walker
from gaitloop.errors import InputError
from gaitloop.files import write_atomically
from gaitloop.tuning.dhdp import Policy
from gaitloop.tuning.response import ResponseModel
from gaitloop.tuning.targets import SpeedTargets

FOLDER = Path(__file__).parent
FORMAT = {"format_version": "1"}
POLICY_SLOPES_DEG: dict[Walker, tuple[int, ...]] = {"five-segment": (0, 3, 5), "knee-ankle": (0,)}
SPEED_TARGETS_FILE = "speed-targets.safetensors"

Fitted = TypeVar("Fitted", ResponseModel, Policy, SpeedTargets)


def response_file(walker: Walker) -> str:
    return f"{walker}-default.safetensors"


def policy_file(method: TuneMethod, walker: Walker, slope_deg: int) -> str:
    return f"{walker}-{method}-slope-{slope_deg}.safetensors"


def write(fitted: Fitted, path: Path) -> None:
    arrays = {name: np.ascontiguousarray(values) for name, values in asdict(fitted).items()}
    write_atomically(path, save(arrays, FORMAT))


def read(kind: type[Fitted], path: Path) -> Fitted:
    with safe_open(path, "numpy") as file:
        if file.metadata() != FORMAT:
            raise InputError(f"{path} is of another format version: refit it, or upgrade gaitloop")
        return kind(**{name: file.get_tensor(name) for name in file.keys()})  # noqa: SIM118


@cache
def response_model(walker: Walker) -> ResponseModel:
    return read(ResponseModel, FOLDER / response_file(walker))


@cache
def speed_targets() -> SpeedTargets:
    return read(SpeedTargets, FOLDER / SPEED_TARGETS_FILE)


def policy(method: TuneMethod, walker: Walker, slope_deg: float) -> Policy:
    """The one that was learned on the nearest slope."""
    nearest = min(POLICY_SLOPES_DEG[walker], key=lambda fitted: abs(fitted - slope_deg))
    return read(Policy, FOLDER / policy_file(method, walker, nearest))
