"""Tuning a walking leg at one speed: what each live stride means for the trial."""

import numpy as np

from gaitloop.control.impedance import Phase
from gaitloop.control.schedule import NOMINAL_HEIGHT_M, NOMINAL_MASS_KG
from gaitloop.messages.leg import LegInfo
from gaitloop.tuning import shipped
from gaitloop.tuning.bounds import SAFETY, TOLERANCE, UPDATES_IN_TOLERANCE, WINDOW_UPDATES, is_safe
from gaitloop.tuning.features import PEAK, Array, KneeCycle, describe_error
from gaitloop.tuning.methods.default import LONGEST_STEP, PredictiveTuner
from gaitloop.tuning.trial import Trial
from gaitloop.tuning.tuner import Situation
from gaitloop.tuning.watch import LiveStride

MOST_UPDATES = 40
MOST_VIOLATIONS = 3
SAME_SPEED_MPS = 0.12
LIVE_DOUBT = 2.0
REAL_LEG_DOUBT, REAL_LEG_STEP = 8.0, 0.12
"""The model has met no real leg, so there the tuner trusts it little and steps short."""
_DONE_BEFORE_LATE_STANCE = [Phase.SWING_FLEXION, Phase.SWING_EXTENSION, Phase.STANCE_FLEXION]


class LiveTrial:
    def __init__(self, leg: LegInfo, speed_mps: float, target: Array, start: Array) -> None:
        real = leg.bears_a_person or leg.hardware != "sim"
        size = leg.wearer.height_m or NOMINAL_HEIGHT_M, leg.wearer.mass_kg or NOMINAL_MASS_KG
        self._tuner = PredictiveTuner(
            shipped.response_model("knee-ankle"),
            Situation(speed_mps, 0.0, *size, REAL_LEG_DOUBT if real else LIVE_DOUBT),
            target,
            REAL_LEG_STEP if real else LONGEST_STEP,
        )
        self.trial = Trial(self._tuner, start)
        self.target = target
        self.speed_mps = speed_mps
        self._breach = ""
        self._walked_version: int | None = None
        self._walked_setting = start

    def suits(self, speed_mps: float) -> bool:
        return abs(speed_mps - self.speed_mps) <= SAME_SPEED_MPS

    def take(self, stride: LiveStride, on_latest_setting: bool) -> None:
        """Only a steady stride teaches, but any can be unsafe."""
        errors = None if stride.features is None else stride.features - self.target
        lesson = errors if stride.why_unsteady is None else None
        if not on_latest_setting:
            # A new setting just misses the swing onset that prompted it, so the last walks again.
            if lesson is not None and stride.version == self._walked_version:
                self._tuner.observe(self._walked_setting, lesson)
            return
        self._walked_version, self._walked_setting = stride.version, self.trial.setting
        if lesson is not None:
            if self._on_start and not self.trial.violations:
                self.trial.make_room_for(lesson)
            if not self.trial.is_safe(lesson):
                self._breach = describe_error(lesson, SAFETY)
            self.trial.observe(lesson)
        elif errors is None or stride.needed_fallback:
            self._retreat("the wearer stumbled, or the leg needed its fallback")
        elif not self.trial.is_safe(errors):
            self._retreat(describe_error(errors, SAFETY))

    def look_ahead(self, so_far: KneeCycle) -> None:
        """Three peaks are known by late stance: a reset now is in time for the next swing."""
        features, errors = so_far.features(), np.zeros((4, 2))
        if features is not None:
            done = _DONE_BEFORE_LATE_STANCE
            errors[done, PEAK] = (features - self.target)[done, PEAK]
        if not self.trial.is_safe(errors):
            self._retreat(describe_error(errors, SAFETY))

    def why_out_of_reach(self) -> str | None:
        beyond = self.target - shipped.speed_targets().at(self.speed_mps)
        if not is_safe(beyond):
            return f"in the target itself, {describe_error(beyond, SAFETY, 'the normative')}"
        if self.trial.violations >= MOST_VIOLATIONS:
            return f"the safety bounds were passed {MOST_VIOLATIONS} times: {self._breach}"
        if self.trial.updates < MOST_UPDATES:
            return None
        recent = np.array(self.trial.history[-WINDOW_UPDATES:])
        # Three updates in ten out of tolerance are enough to fail, so this size is what failed.
        often = np.sort(np.abs(recent), axis=0)[UPDATES_IN_TOLERANCE - 1]
        often *= np.sign(recent.mean(axis=0))
        return f"after {MOST_UPDATES} updates {describe_error(often, TOLERANCE)}"

    @property
    def _on_start(self) -> bool:
        return np.array_equal(self.trial.setting, self.trial.start)

    def _retreat(self, breach: str) -> None:
        if not self._on_start:
            self._breach = breach
            self.trial.observe(None)
