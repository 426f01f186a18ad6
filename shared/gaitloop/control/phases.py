"""The four-phase machine of both papers, from the leg's own sensors."""

import math

from pydantic import Field
from pydantic_settings import BaseSettings, SettingsConfigDict

from gaitloop.channels import TICK_S
from gaitloop.control.impedance import Phase

STANCE_FLEXION, STANCE_EXTENSION, SWING_FLEXION, SWING_EXTENSION = Phase
STILL_RADPS = 0.15
STILL_LOAD = 0.1
STILL_S = 0.4
REBOUND_RAD = math.radians(3)


class PhaseSettings(BaseSettings):
    """Loads are in body weights. Lower them for a wearer who leans on the handrails."""

    model_config = SettingsConfigDict(
        env_prefix="GAITLOOP_PHASE_", env_ignore_empty=True, frozen=True, allow_inf_nan=False
    )

    contact_load: float = Field(default=0.15, gt=0, le=0.4)
    bearing_load: float = Field(default=0.3, gt=0, le=0.6)
    full_load: float = Field(default=0.8, gt=0, le=1.2)
    full_load_s: float = Field(default=0.1, ge=0, le=0.5)
    """How long a stance must bear `full_load`: a heel's impact alone does not count."""
    lift_load: float = Field(default=0.1, gt=0, le=0.3)
    clear_load: float = Field(default=0.05, gt=0, le=0.3)
    swing_peak_rad: float = Field(default=math.radians(20), gt=0, le=1)
    trip_rad: float = Field(default=math.radians(24), gt=0, le=1)
    """An extending knee that bends again past this has met the ground."""
    longest_swing_flexion_s: float = Field(default=0.7, gt=0, le=2)
    longest_swing_extension_s: float = Field(default=1.2, gt=0)
    light_stance_s: float = Field(default=1.0, gt=0)
    """A stance that never reached `full_load` may end only after this long."""
    standing_s: float = Field(default=3.0, gt=0)
    """A stance that lasts this long is standing."""


DEFAULT_THRESHOLDS = PhaseSettings.model_construct()


class PhaseMachine:
    """Stepped once a tick. Without a starting phase it joins the gait wherever that is."""

    def __init__(
        self, thresholds: PhaseSettings = DEFAULT_THRESHOLDS, phase: Phase | None = None
    ) -> None:
        self.thresholds = thresholds
        self.phase = STANCE_FLEXION if phase is None else phase
        self.in_step = phase is not None
        """It has seen a heel strike or a still leg, so `phase` is no guess."""
        self.standing = False
        """The wearer is not stepping; the phase is then stance flexion."""
        self._phase_ticks = 0
        self._stance_ticks = 0
        self._full_load_ticks = 0
        self._straightest_rad = math.inf
        self._still_ticks = 0
        self._still_load = 0.0

    def step(self, load: float, knee_rad: float, knee_radps: float) -> Phase:
        """`load` is in body weights."""
        self._phase_ticks += 1
        if not self.in_step:
            self._join(load, knee_radps)
        elif self.phase >= SWING_FLEXION:
            self._swing(load, knee_rad, knee_radps)
        elif self.standing:
            self._stand(load)
        else:
            self._stance(load, knee_radps)
        return self.phase

    def _join(self, load: float, knee_radps: float) -> None:
        if abs(knee_radps) > STILL_RADPS or abs(load - self._still_load) > STILL_LOAD:
            self._still_ticks, self._still_load = 0, load
        self._still_ticks += 1
        if load < self.thresholds.clear_load and self.phase != SWING_EXTENSION:
            self._enter(SWING_EXTENSION)
        elif load > self.thresholds.contact_load and self.phase == SWING_EXTENSION:
            # A shorter unloading is the dip that can follow a slow heel strike.
            self.in_step = self._phase_ticks * TICK_S > 0.12
            self._enter(STANCE_FLEXION)
        # Slow single support is still too, but only for a moment and at full load.
        if self._still_ticks * TICK_S > (STILL_S if load < self.thresholds.full_load else 1.0):
            self.in_step = True
            self._start_standing()

    def _stand(self, load: float) -> None:
        # The knee gives way only after it has borne a step: shifting weight off the leg, or
        # lifting it, leaves it firm.
        if load > self.thresholds.full_load:
            self._enter(STANCE_FLEXION)

    def _stance(self, load: float, knee_radps: float) -> None:
        at, elapsed_s = self.thresholds, self._phase_ticks * TICK_S
        self._stance_ticks += 1
        stance_s = self._stance_ticks * TICK_S
        self._full_load_ticks += load > at.full_load
        bore_weight = self._full_load_ticks * TICK_S > at.full_load_s
        # The load can dip to zero just after a slow heel strike; a swing there buckles the knee.
        may_lift = bore_weight or stance_s > at.light_stance_s
        if stance_s > at.standing_s:
            self._start_standing()
        elif self.phase == STANCE_FLEXION:
            if elapsed_s >= 0.06 and knee_radps < 0 and load > at.bearing_load:
                self._enter(STANCE_EXTENSION)
            elif may_lift and elapsed_s >= 0.25 and load < at.lift_load:
                self._enter(SWING_FLEXION)
        elif (bore_weight and elapsed_s >= 0.05 and load < at.bearing_load) or (
            may_lift and elapsed_s >= 0.2 and load < at.clear_load
        ):
            self._enter(SWING_FLEXION)

    def _swing(self, load: float, knee_rad: float, knee_radps: float) -> None:
        at, elapsed_s = self.thresholds, self._phase_ticks * TICK_S
        if self.phase == SWING_EXTENSION:
            self._straightest_rad = min(self._straightest_rad, knee_rad)
            # A caught toe bends the knee again, and the load cell, along the shank, feels little.
            tripped = knee_rad > max(at.trip_rad, self._straightest_rad + REBOUND_RAD)
            if elapsed_s >= 0.12 and (load > at.contact_load or tripped):
                self._enter(STANCE_FLEXION)
            elif elapsed_s > at.longest_swing_extension_s:
                # A soft knee on a resting foot would fold before the load could ever rise.
                self._start_standing()
        elif elapsed_s >= 0.08:
            peaked = knee_radps < 0 and knee_rad > at.swing_peak_rad
            if load > at.contact_load:
                self._enter(STANCE_FLEXION)
            elif peaked or elapsed_s > at.longest_swing_flexion_s:
                self._enter(SWING_EXTENSION)

    def _start_standing(self) -> None:
        self._enter(STANCE_FLEXION)
        self.standing = True

    def _enter(self, phase: Phase) -> None:
        self.phase, self._phase_ticks, self.standing = phase, 0, False
        self._straightest_rad = math.inf
        if phase == STANCE_FLEXION:
            self._stance_ticks = self._full_load_ticks = 0
