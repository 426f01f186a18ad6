"""Telling standing from walking, by how much of the last 1.2 s the leg spent turning."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

MOVING_RADPS = 0.35
WINDOW_TICKS, TWITCH_TICKS = 120, 18
"""A standing leg may twitch for this many ticks of the window. The slowest step takes more."""


class Stillness:
    """Never says standing for channels that hold no rate of turn."""

    def __init__(self, channels: tuple[str, ...]) -> None:
        self._rates = _rate_columns(channels)
        self._moved = 0  # a bit a tick

    def step(self, row: Sequence[float]) -> None:
        moving = any(abs(row[column]) > MOVING_RADPS for column in self._rates)
        self._moved = (self._moved << 1 | moving) % 2**WINDOW_TICKS

    @property
    def standing(self) -> bool:
        return bool(self._rates) and self._moved.bit_count() <= TWITCH_TICKS


def standing(channels: tuple[str, ...], samples: NDArray[np.float32]) -> NDArray[np.bool_]:
    """`Stillness` for every row at once."""
    rates = _rate_columns(channels)
    moving = (np.abs(samples[:, rates]) > MOVING_RADPS).any(axis=1)
    moved = np.convolve(moving, np.ones(WINDOW_TICKS))[: len(samples)]
    return (moved <= TWITCH_TICKS) & bool(rates)


def _rate_columns(channels: tuple[str, ...]) -> list[int]:
    return [index for index, name in enumerate(channels) if name.endswith("_radps")]
