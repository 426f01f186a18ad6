"""Telling standing from walking."""

import numpy as np
from numpy.typing import NDArray

STILL_RADPS = 0.35
STILL_TICKS = 120
"""No rate of turn passes `STILL_RADPS` for this long: longer than any pause within a stride."""


def rate_columns(channels: tuple[str, ...]) -> list[int]:
    return [index for index, name in enumerate(channels) if name.endswith("_radps")]


def standing(channels: tuple[str, ...], samples: NDArray[np.float32]) -> NDArray[np.bool_]:
    """For each row, whether the leg has been still up to it; never, without a rate to go by."""
    rates = np.abs(samples[:, rate_columns(channels)])
    moving = ~(rates.max(axis=1) <= STILL_RADPS) if rates.size else np.ones(len(samples), bool)
    rows = np.arange(len(samples))
    return rows - np.maximum.accumulate(np.where(moving, rows, -1)) >= STILL_TICKS
