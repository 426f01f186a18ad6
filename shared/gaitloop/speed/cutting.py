"""Telling swing from stance as it happens, whichever way a sensor is mounted."""

import math
from collections import deque
from collections.abc import Sequence
from typing import Protocol

from gaitloop.channels import LOAD, gyr_channels
from gaitloop.errors import InputError


class SwingDetector(Protocol):
    channels: tuple[str, ...]

    def in_swing(self, values: Sequence[float]) -> bool:
        """Take one tick's values of `channels`."""


class LoadDetector:
    """The leg swings while it bears no weight."""

    UNLOADED_N = 60.0
    LOADED_N = 120.0

    channels: tuple[str, ...] = (LOAD,)

    def __init__(self) -> None:
        self._swinging = False

    def in_swing(self, values: Sequence[float]) -> bool:
        self._swinging = values[0] < (self.LOADED_N if self._swinging else self.UNLOADED_N)
        return self._swinging


class FootDetector:
    """The foot turns from heel-off until it lies flat again."""

    WINDOW = 8
    TURNING_RADPS = 1.2
    FLAT_RADPS = 0.7

    channels = gyr_channels("foot")

    def __init__(self) -> None:
        self._rates: deque[float] = deque(maxlen=self.WINDOW)
        self._swinging = False

    def in_swing(self, values: Sequence[float]) -> bool:
        self._rates.append(math.hypot(*values))
        limit = self.FLAT_RADPS if self._swinging else self.TURNING_RADPS
        self._swinging = sum(self._rates) > limit * self.WINDOW
        return self._swinging


def swing_detector(channels: Sequence[str]) -> SwingDetector:
    """The best detector that these channels allow."""
    for detector in (LoadDetector, FootDetector):
        if set(detector.channels) <= set(channels):
            return detector()
    raise InputError("strides need a load cell, a foot gyroscope or a shank gyroscope")
