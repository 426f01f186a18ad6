"""Following the live leg stride by stride, and judging whether a stride is fit to learn from."""

from collections import deque
from dataclasses import dataclass, field

import numpy as np

from gaitloop.channels import INTACT_KNEE
from gaitloop.messages.leg import ImpedanceCommand, SensorFrame
from gaitloop.tuning.features import Array, CycleCutter, KneeCycle

STEADY_STRIDES = 3
STEADY_SPEED_RANGE_MPS = 0.08
STEADY_DURATION_RANGE = 0.1
ASSIST_MISMATCH_MPS = 0.2
_FRESH_COMMAND_TICKS = 20


@dataclass(frozen=True)
class LiveStride:
    cycle: KneeCycle
    features: Array | None
    """None for a stumble."""
    intact: KneeCycle | None
    version: int | None
    """Of the parameters; None unless one version was in force throughout."""
    needed_fallback: bool
    speed_mps: float | None
    """The speed that scaled the assistance."""
    why_unsteady: str | None


@dataclass
class _Notes:
    """Of the stride in progress."""

    versions: set[int | None] = field(default_factory=set)
    assist_mps: list[float] = field(default_factory=list)
    estimate_mps: list[float] = field(default_factory=list)
    armed: bool = True
    fallback: bool = False
    intact_missing: bool = False


class StrideWatch:
    _phase: int | None
    _angle_rad: float | None

    def __init__(self) -> None:
        self._command: ImpedanceCommand | None = None
        self._next_tick: tuple[str, int] | None = None
        self._forget()

    def hear(self, command: ImpedanceCommand) -> None:
        self._command = command

    def step(self, frame: SensorFrame) -> LiveStride | None:
        """The stride that ended with this frame, if one did."""
        if (frame.boot_id, frame.tick) != self._next_tick:
            self._forget()
        self._next_tick = frame.boot_id, frame.tick + 1
        # A tick without a phase or an angle repeats the last, and is judged by its other fields.
        phase = self._phase if frame.phase is None else frame.phase
        self._angle_rad = frame.sample.get("knee_angle_rad", self._angle_rad)
        if phase is None or self._angle_rad is None:
            return None
        cycle = self._knee.step(phase, self._angle_rad)
        intact = self._intact.step(phase, frame.sample.get(INTACT_KNEE, 0.0))
        stride = self._judge(cycle, intact, frame) if cycle else None
        if self._knee.ticks <= 1:
            self._notes = _Notes()
        self._phase = phase
        self._note(frame)
        return stride

    def so_far(self) -> KneeCycle | None:
        return self._knee.so_far()

    def _forget(self) -> None:
        self._knee, self._intact, self._notes = CycleCutter(), CycleCutter(), _Notes()
        self._phase = self._angle_rad = None
        self._recent: deque[tuple[float, float]] = deque(maxlen=STEADY_STRIDES)

    def _note(self, frame: SensorFrame) -> None:
        notes, command = self._notes, self._command
        notes.armed &= frame.armed
        notes.fallback |= frame.fallback
        notes.intact_missing |= INTACT_KNEE not in frame.sample
        if not frame.fallback:
            notes.versions.add(frame.parameters_version)
        if command and abs(frame.tick - command.tick) <= _FRESH_COMMAND_TICKS:
            if command.assist_speed_mps is not None:
                notes.assist_mps.append(command.assist_speed_mps)
            if command.estimate_mps is not None:
                notes.estimate_mps.append(command.estimate_mps)

    def _judge(self, cycle: KneeCycle, intact: KneeCycle | None, frame: SensorFrame) -> LiveStride:
        notes, features = self._notes, cycle.features()
        speed_mps = float(np.mean(notes.assist_mps)) if notes.assist_mps else None
        if not notes.armed or notes.fallback or speed_mps is None:
            self._recent.clear()
            why: str | None = "the controller is not driving the leg"
        elif features is None:
            self._recent.clear()
            why = "the last stride missed a phase"
        else:
            why = self._why_unsteady(cycle.duration_s, speed_mps, frame)
        return LiveStride(
            cycle,
            features,
            None if notes.intact_missing else intact,
            next(iter(notes.versions)) if len(notes.versions) == 1 else None,
            notes.fallback,
            speed_mps,
            why,
        )

    def _why_unsteady(self, duration_s: float, assist_mps: float, frame: SensorFrame) -> str | None:
        estimates = [] if frame.assist == "reference" else self._notes.estimate_mps
        walking_mps = float(np.mean(estimates)) if estimates else assist_mps
        self._recent.append((walking_mps, duration_s))
        speed_range_mps, duration_range_s = np.ptp(self._recent, axis=0)
        if frame.assist == "estimate" and not estimates:
            return "there is no speed estimate"
        # Offsets learned on the wrong speed's schedule would undo the speed scaling later.
        if abs(walking_mps - assist_mps) > ASSIST_MISMATCH_MPS:
            return (
                f"the assistance suits {assist_mps:.1f} m/s but the wearer seems to walk at "
                f"{walking_mps:.1f}: match them, or use `gaitloop assist reference`"
            )
        steady = (
            len(self._recent) == STEADY_STRIDES
            and speed_range_mps <= STEADY_SPEED_RANGE_MPS
            and duration_range_s <= STEADY_DURATION_RANGE * duration_s
        )
        return None if steady else "the pace is changing"
