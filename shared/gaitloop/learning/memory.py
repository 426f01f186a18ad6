"""Everything that has been learned about one wearer, in the form in which it is stored."""

from dataclasses import replace
from functools import cached_property
from statistics import fmean
from typing import Annotated, Any, Literal, Self

import numpy as np
from pydantic import Field, SerializeAsAny, ValidationInfo, field_validator

from gaitloop.choices import DEFAULT_LAMBDA, LAMBDA_RANGE, Method, Split
from gaitloop.learning.bins import Bins, Entry
from gaitloop.learning.coreset import Coreset, split_seeds
from gaitloop.learning.methods import method_class
from gaitloop.learning.methods.base import Adaptation
from gaitloop.learning.metrics import Scoreboard, stride_error
from gaitloop.learning.packing import Packable, PackedModel
from gaitloop.learning.versions import Versions
from gaitloop.speed.model import SpeedModel
from gaitloop.speed.stride import Stride


class Controls(Packable):
    """What the operator sets."""

    method: Method = "default"
    balance_lambda: float = Field(default=DEFAULT_LAMBDA, ge=LAMBDA_RANGE[0], le=LAMBDA_RANGE[1])
    frozen: bool = False
    frozen_speeds_mps: tuple[Annotated[float, Field(ge=0, le=5)], ...] = Field(
        default=(), max_length=50
    )
    split: Split = "80-20"

    def describe(self) -> str:
        speeds = ", ".join(f"{speed:g}" for speed in self.frozen_speeds_mps)
        frozen = "frozen" if self.frozen else f"frozen at {speeds} m/s" if speeds else "not frozen"
        return f"method {self.method}, lambda {self.balance_lambda:g}, {frozen}"


class Lessons(Packable):
    """What was learned since the pretrained model. A restart begins it anew."""

    pretrained: PackedModel
    bins: Bins = Field(default_factory=Bins)
    coreset: Coreset = Field(default_factory=Coreset)
    scoreboard: Scoreboard = Field(default_factory=Scoreboard)
    since_round: list[Entry] = Field(default_factory=list)
    since_task: list[Entry] = Field(default_factory=list)

    @classmethod
    def begin(cls, pretrained: SpeedModel) -> Self:
        """Pretraining is the first task, so that forgetting it counts as forgetting."""
        lessons, rng = cls(pretrained=pretrained), np.random.default_rng(0)
        to_replay, held_out = split_seeds(pretrained)
        for stride in to_replay:
            lessons.coreset.offer(stride, rng)
        if held_out:
            error = fmean(stride_error(pretrained, stride) for stride in held_out)
            lessons.scoreboard.add_task(held_out, error, error)
        return lessons

    @cached_property
    def bare_pretrained(self) -> SpeedModel:
        return replace(self.pretrained, seed_strides=())

    def close_task(self) -> tuple[list[Stride], list[Stride]]:
        """The new task's training and held-out strides; none until it has both."""
        training = [entry.stride for entry in self.since_task if not entry.held_out]
        held_out = [entry.stride for entry in self.since_task if entry.held_out]
        if not (training and held_out):
            return [], []
        self.since_task = []
        return training, held_out


class Memory(Packable):
    format_version: Literal[1] = 1
    controls: Controls
    adaptation: SerializeAsAny[Adaptation]
    lessons: Lessons
    versions: Versions
    seed: int = 0
    strides: int = 0
    rounds: int = 0
    accepted: int = 0

    def model_for_file(self) -> SpeedModel:
        """The model in use, with the seed strides that a later coreset needs."""
        return replace(self.versions.model, seed_strides=self.lessons.pretrained.seed_strides)

    @field_validator("adaptation", mode="before")
    @classmethod
    def _as_the_methods_class(cls, value: Any, info: ValidationInfo) -> Any:
        if isinstance(value, Adaptation) or "controls" not in info.data:
            return value
        kind = method_class(info.data["controls"].method)
        return kind.model_validate(value, context=info.context)
