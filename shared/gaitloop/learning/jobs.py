"""What a trainer is given and what it gives back. A job needs nothing but itself."""

from typing import Literal

from pydantic import Field

from gaitloop.learning.packing import Packable, PackedArray, PackedModel, PackedStride

TABLE_I_LEARNING_RATE = 1e-4


class Plan(Packable):
    """One candidate's fine-tuning."""

    strides: list[PackedStride] = Field(min_length=1)
    learning_rate: float = TABLE_I_LEARNING_RATE
    replay: list[PackedStride] = Field(default_factory=list)
    steps: int | None = None
    """One pass in this many steps, at that rate on average; None for Table I's two epochs."""


class Job(Packable):
    format_version: Literal[1] = 1
    seed: int
    model: PackedModel
    plan: Plan


class Result(Packable):
    """Only a proposal: the learner itself checks and scores the weights."""

    format_version: Literal[1] = 1
    weights: dict[str, PackedArray]
