"""What the irl-tuner says."""

from typing import Literal

from gaitloop.control.impedance import LegOffsets
from gaitloop.messages.base import Message

PerPhase = tuple[float, float, float, float]
Progress = Literal["idle", "tuning", "paused", "converged", "out-of-reach"]


class Parameters(Message):
    """The wearer's offsets from one leg's schedule. Also the profile's impedance file."""

    hardware: str = "sim"
    """Offsets from one leg's gains mean nothing on another's."""
    version: int = 0
    offsets: LegOffsets = LegOffsets()
    reason: str = ""
    before_tuning: LegOffsets | None = None
    """What `revert` takes the knee back to, also after a restart."""


class TuningState(Message):
    state: Progress = "idle"
    detail: str = ""
    updates: int = 0
    can_undo: bool = False
    target_peaks_rad: PerPhase
    target_durations: PerPhase
    """As shares of the stride."""
    peak_tolerance_rad: float
    duration_tolerance: float
    target_curve_rad: tuple[float, ...] = ()
    """Evenly spaced from one heel strike to the next."""


class KneeStride(Message):
    end_s: float
    steady: bool
    peaks_rad: PerPhase
    durations: PerPhase
    curve_rad: tuple[float, ...]
