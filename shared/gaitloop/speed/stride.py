"""A labelled stride: the unit that bins, the coreset and fine-tuning all work in."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

HISTORY = 120
"""Samples that the network sees before the current one (Johnson et al., Table I)."""


@dataclass(frozen=True, eq=False)
class Stride:
    start_s: float
    end_s: float
    speed_mps: float
    speed_sd_mps: float
    """The label's confidence, as a standard deviation."""
    channels: tuple[str, ...]
    samples: NDArray[np.float32]
    """`HISTORY` rows of lead-in, then the stride's own; unscaled, and without NaN."""
