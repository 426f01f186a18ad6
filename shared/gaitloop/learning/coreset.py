"""A uniform sample of every stride so far, kept for replay (Vitter's reservoir)."""

import numpy as np
from pydantic import Field

from gaitloop.learning.packing import Packable, PackedStride
from gaitloop.speed.model import SpeedModel
from gaitloop.speed.stride import Stride

CORESET_STRIDES = 64


class Coreset(Packable):
    capacity: int = CORESET_STRIDES
    strides: list[PackedStride] = Field(default_factory=list)
    seen: int = 0

    def offer(self, stride: Stride, rng: np.random.Generator) -> None:
        self.seen += 1
        if len(self.strides) < self.capacity:
            self.strides.append(stride)
        elif (slot := int(rng.integers(self.seen))) < self.capacity:
            self.strides[slot] = stride

    def sample(self, count: int, rng: np.random.Generator) -> list[Stride]:
        return [self.strides[index] for index in rng.permutation(len(self.strides))[:count]]


def split_seeds(model: SpeedModel) -> tuple[list[Stride], list[Stride]]:
    """Pretraining's strides to replay, and those held out to measure its forgetting."""
    # They come from each speed in turn, so the first fifth covers every speed.
    fifth = len(model.seed_strides) // 5
    return list(model.seed_strides[fifth:]), list(model.seed_strides[:fifth])
