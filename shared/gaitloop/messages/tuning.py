"""What the irl-tuner says."""

from typing import Literal

from gaitloop.control.impedance import LegOffsets, PhaseOffsets
from gaitloop.messages.base import Message

PerPhase = tuple[float, float, float, float]
Progress = Literal["idle", "tuning", "paused", "converged", "out-of-reach"]


class Parameters(Message):
    """The wearer's offsets from the impedance schedule. Also the profile's `impedance.json`."""

    version: int = 0
    offsets: LegOffsets = LegOffsets()
    reason: str = ""
    knee_before_tuning: PhaseOffsets | None = None
    """What `revert` goes back to, also after a restart."""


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
