"""What the backward-estimator and the trainers say."""

from pydantic import Field

from gaitloop.choices import Labels, Method
from gaitloop.messages.base import Message


class StrideLabel(Message):
    start_s: float
    end_s: float
    speed_mps: float
    speed_sd_mps: float = Field(ge=0)
    fuse: bool = False
    """The predictor may use this label: the method is `default` and not frozen at this speed."""


class ModelReady(Message):
    """The model to use. Versions only rise: a rollback is a new version of older weights."""

    version: int
    reason: str = ""


class LearningState(Message):
    method: Method
    labels: Labels
    balance_lambda: float
    frozen: bool = False
    frozen_speeds_mps: tuple[float, ...] = ()
    model_version: int = 0
    bins: dict[str, int] = Field(default_factory=dict)
    """Strides held, by each bin's central speed."""
    coreset_strides: int = 0
    strides: int = 0
    rounds: int = 0
    accepted: int = 0


class RoundReport(Message):
    round: int
    accepted: bool
    model_version: int
    validation_before_mps: float
    validation_after_mps: float
    error_mps: float | None = None
    """On the round's new strides, before they were learned from."""
    candidates: int = 1
    learning_rate: float
    replay: int
    balance_lambda: float | None = None
    ae: float | None = None
    aie: float | None = None
    fm: float | None = None
    fwt: float | None = None
    rwie: float | None = None
