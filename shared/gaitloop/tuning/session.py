"""One wearer's live tuning: the operator's word, the leg's strides, and the parameters."""

import numpy as np

from gaitloop.channels import INTACT_KNEE, can_control
from gaitloop.control.impedance import Phase
from gaitloop.control.schedule import NOMINAL_SPEED_MPS
from gaitloop.errors import InputError
from gaitloop.messages.actions import EditImpedance, Tune, TuningAction
from gaitloop.messages.leg import LegInfo, SensorFrame
from gaitloop.messages.tuning import KneeStride, Parameters, PerPhase, Progress, TuningState
from gaitloop.tuning.bounds import TOLERANCE
from gaitloop.tuning.features import DURATION, PEAK, Array
from gaitloop.tuning.ledger import TUNING, Ledger
from gaitloop.tuning.live_trial import SAME_SPEED_MPS, LiveTrial
from gaitloop.tuning.targets import LiveTarget
from gaitloop.tuning.watch import LiveStride, StrideWatch

AUTOSTART_SPEED_MPS, AUTOSTART_STEADY_S = 1.0, 25.0
"""It starts by itself in brisk steady walking, or in slower walking that outlasts a stair of the
speed profile."""


def _in_si(features: Array) -> tuple[PerPhase, PerPhase]:
    peaks_rad, shares = np.radians(features[:, PEAK]), features[:, DURATION] / 100
    return tuple(peaks_rad.tolist()), tuple(shares.tolist())


class TuningSession:
    def __init__(
        self, leg: LegInfo, stored: Parameters, target: LiveTarget, autostart: bool
    ) -> None:
        self.leg = leg
        self.ledger = Ledger(stored)
        self.watch = StrideWatch()
        self._target = target
        self._autostart = autostart and not leg.bears_a_person and not self._why_untunable()
        self._progress: Progress = "idle"
        self._detail = "It starts by itself once the pace is steady." if self._autostart else ""
        if stored.reason == TUNING:
            self._progress, self._detail = "paused", "Tuning was cut short: resume it, or revert."
        self._live: LiveTrial | None = None
        self._updates = 0
        self._speed_mps = NOMINAL_SPEED_MPS
        self._steady_at_mps = self._steady_s = 0.0
        self._was_armed, self._phase = False, Phase.STANCE_FLEXION

    def serves(self, leg: LegInfo) -> bool:
        return (leg.boot_id, leg.wearer) == (self.leg.boot_id, self.leg.wearer)

    def step(self, frame: SensorFrame) -> KneeStride | None:
        self.ledger.see_in_force(frame.parameters_version or 0)
        if self._progress == "tuning" and self._was_armed and not frame.armed:
            self._halt("paused", "Paused, since the leg was stopped.")
        stride = self.watch.step(frame)
        if frame.phase == Phase.STANCE_EXTENSION != self._phase:
            self._look_ahead(frame)
        self._was_armed, self._phase = frame.armed, frame.phase or Phase.STANCE_FLEXION
        if stride is None:
            return None
        self._take(stride)
        if stride.features is None:
            return None
        peaks_rad, durations = _in_si(stride.features)
        return KneeStride(
            end_s=frame.time_s,
            steady=stride.why_unsteady is None,
            peaks_rad=peaks_rad,
            durations=durations,
            curve_rad=tuple(stride.cycle.curve_rad().round(4)),
        )

    def state(self) -> TuningState:
        target = self._live.target if self._live else self._target.at(self._speed_mps)
        (peaks_rad, durations), tolerances = _in_si(target), _in_si(TOLERANCE)
        return TuningState(
            state=self._progress,
            detail=self._detail,
            updates=self._updates,
            can_undo=self.ledger.can_undo,
            target_peaks_rad=peaks_rad,
            target_durations=durations,
            peak_tolerance_rad=tolerances[0][0],
            duration_tolerance=tolerances[1][0],
            target_curve_rad=tuple(self._target.curve_rad(target).round(4)),
        )

    def carry_out(self, action: TuningAction) -> str:
        """Raises InputError, and then nothing has changed."""
        if isinstance(action, Tune):
            answer = self._direct(action.do)
        elif isinstance(action, EditImpedance):
            answer = self._edit(action)
        else:
            self.ledger.undo()
            answer = self._let_go("idle", "The last change of impedance is undone.")
        self._autostart = False
        return answer

    def close(self) -> None:
        self._halt("paused", "Paused, since the tuner is ending.")

    def adopt(self, stored: Parameters) -> None:
        """A store that was down turned out to hold newer parameters."""
        self.ledger.adopt(stored)
        self._live = None

    def _direct(self, do: str) -> str:
        if do == "revert":
            self.ledger.revert()
            return self._let_go("idle", "The knee is back to its setting before tuning.")
        if do == "pause":
            if self._progress not in ("tuning", "paused") and not self._autostart:
                raise InputError("the knee is not being tuned")
            return self._halt("paused", "Paused, on the last setting that was walked safely.")
        if why := self._why_untunable():
            raise InputError(why)
        if self._progress == "tuning":
            return "Already tuning."
        if do == "resume" and self._progress != "paused":
            raise InputError("tuning is not paused: start it instead")
        if do == "start" or self.ledger.parameters.before_tuning is None:
            self.ledger.begin_tuning()
            self._updates = 0
        return self._let_go("tuning", "Waiting for steady strides.")

    def _edit(self, action: EditImpedance) -> str:
        self.ledger.edited(action)
        if self._progress in ("tuning", "paused"):
            self._halt("paused", "Paused for an edit by hand.")
        else:
            self._let_go("idle", "The impedance was edited by hand.")
        self.ledger.edit(action)
        tuned_at_mps = self.ledger.parameters.offsets.knee_speed_mps
        fades = (
            f", in full near {tuned_at_mps:.1f} m/s"
            if action.joint == "knee" and tuned_at_mps
            else ""
        )
        return f"The {action.joint}'s impedance changes at the next swing{fades}."

    def _why_untunable(self) -> str | None:
        if not can_control(self.leg.channels):
            return "tuning needs the leg's load cell and encoders"
        if self.leg.source != "sim" and not self.leg.bears_a_person:
            return "a recording cannot answer a new impedance, so it cannot be tuned"
        if self._target.follows_intact and INTACT_KNEE not in self.leg.channels:
            return f"this leg has no {INTACT_KNEE}: set GAITLOOP_TUNER_TARGET to another target"
        return None

    def _take(self, stride: LiveStride) -> None:
        steady = stride.why_unsteady is None
        self._speed_mps = stride.speed_mps or self._speed_mps
        self._target.note_intact(stride.intact if steady else None)
        if self._autostart and self._time_to_start(stride):
            self._autostart = False
            self._direct("resume" if self._progress == "paused" else "start")
        if self._progress != "tuning":
            return
        if self._live and not self._live.suits(self._speed_mps):
            self._halt("tuning", "")
        self._detail = f"Tuning at {self._speed_mps:.1f} m/s."
        if not steady:
            self._detail = f"Waiting, since {stride.why_unsteady}."
        in_force = stride.version == self.ledger.parameters.version
        if in_force and steady and self._target.known and not self._live:
            target = self._target.at(self._speed_mps)
            start = self.ledger.knee_setting(self._speed_mps)
            self._live = LiveTrial(self.leg, self._speed_mps, target, start)
        if live := self._live:
            self._updates -= live.trial.updates
            live.take(stride, in_force)
            self._updates += live.trial.updates
            self._follow(live)

    def _time_to_start(self, stride: LiveStride) -> bool:
        if stride.why_unsteady or abs(self._speed_mps - self._steady_at_mps) > SAME_SPEED_MPS / 2:
            self._steady_at_mps, self._steady_s = self._speed_mps, 0.0
            return False
        self._steady_s += stride.cycle.duration_s
        return self._speed_mps >= AUTOSTART_SPEED_MPS or self._steady_s >= AUTOSTART_STEADY_S

    def _look_ahead(self, frame: SensorFrame) -> None:
        in_force = frame.parameters_version == self.ledger.parameters.version
        if self._live and in_force and (so_far := self.watch.so_far()):
            self._live.look_ahead(so_far)
            self._follow(self._live)

    def _follow(self, live: LiveTrial) -> None:
        trial, speed_mps = live.trial, live.speed_mps
        if trial.converged:
            self.ledger.set_knee(trial.setting, speed_mps, "tuned")
            self._let_go("converged", f"Tuned at {speed_mps:.1f} m/s; it fades at other speeds.")
        elif why := live.why_out_of_reach():
            self.ledger.set_knee(trial.best_safe_setting(), speed_mps, "best safe setting")
            self._let_go("out-of-reach", f"Stopped on the best safe setting: {why}.")
        else:
            self.ledger.try_knee(trial.setting, speed_mps)

    def _halt(self, progress: Progress, detail: str) -> str:
        """Nobody will watch the next stride, so it must not be on an untried setting."""
        if live := self._live:
            self.ledger.set_knee(
                live.trial.last_safe_setting(), live.speed_mps, "last safe setting"
            )
        return self._let_go(progress, detail)

    def _let_go(self, progress: Progress, detail: str) -> str:
        self._progress, self._detail, self._live = progress, detail, None
        return detail
