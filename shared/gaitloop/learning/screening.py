"""Deciding which stride labels to believe."""

import math

from pydantic import Field

from gaitloop.learning.packing import Packable

GATE_SDS = 2.5
WIDEST_LABEL_SD_MPS = 0.05
"""A label cannot widen the gate by being unsure of itself."""
AGREEING_STRIDES, AGREEING_WITHIN_MPS = 4, 0.12
JUDGED_STRIDES, NONSENSE_DOUBTS = 12, 8


class Screen(Packable):
    """Works on misses: each label, less the model's speed for the same stride."""

    misses_mps: list[float] = Field(default_factory=list)
    doubts: list[bool] = Field(default_factory=list)
    in_nonsense: bool = False
    """Most labels of late were doubted. None is believed until several agree again."""

    def believes(self, miss_mps: float, label_sd_mps: float, model_sd_mps: float) -> bool:
        """A label must be near the model, or else miss it as the last few did.

        So a lone wrong label is dropped, while a wearer who really has changed is followed.
        """
        self.misses_mps = [*self.misses_mps, miss_mps][-AGREEING_STRIDES:]
        agree = (
            len(self.misses_mps) == AGREEING_STRIDES
            and max(self.misses_mps) - min(self.misses_mps) < AGREEING_WITHIN_MPS
        )
        if agree and self.in_nonsense:
            self.in_nonsense, self.doubts = False, []
        expected_mps = math.hypot(min(label_sd_mps, WIDEST_LABEL_SD_MPS), model_sd_mps)
        plausible = agree or abs(miss_mps) < GATE_SDS * expected_mps
        self.doubts = [*self.doubts, not plausible][-JUDGED_STRIDES:]
        self.in_nonsense |= sum(self.doubts) >= NONSENSE_DOUBTS
        return plausible and not self.in_nonsense
