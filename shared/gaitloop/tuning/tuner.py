"""What a tuner is, and the twelve numbers that it moves.

A setting is a 4 x 3 array: each phase's offset from the schedule in log stiffness, log damping and
equilibrium angle over 12 degrees. In these units a like step in any of them has a like effect.
"""

from abc import ABC, abstractmethod
from dataclasses import astuple, dataclass
from typing import cast

import numpy as np

from gaitloop.control.impedance import Offset, PhaseOffsets
from gaitloop.control.offsets import MAX_OFFSET
from gaitloop.tuning.features import Array

UNITS = np.array([1.0, 1.0, np.radians(12)])
SETTING_LIMIT = np.tile(astuple(MAX_OFFSET["knee"]), (4, 1)) / UNITS


def to_setting(offsets: PhaseOffsets) -> Array:
    return np.array([astuple(offset) for offset in offsets]) / UNITS


def to_offsets(setting: Array) -> PhaseOffsets:
    return cast(PhaseOffsets, tuple(Offset(*row) for row in (setting * UNITS).tolist()))


@dataclass(frozen=True)
class Situation:
    """What is known before the first stride."""

    speed_mps: float
    slope_deg: float
    height_m: float
    mass_kg: float
    doubt: float = 1.0
    """Widens the prior, for a leg unlike the one that the model was fitted on."""


class Tuner(ABC):
    strides_per_update = 1

    def observe(self, setting: Array, errors: Array) -> None:  # noqa: B027
        """One stride was walked on this setting."""

    @abstractmethod
    def next_setting(self, setting: Array, errors: Array) -> Array:
        """The setting to try next, given the mean errors of this update's strides."""

    def note_reset(self) -> None:  # noqa: B027
        """The setting was put back for safety: the next errors don't follow the last step."""
