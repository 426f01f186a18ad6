"""The mid-level controller: phase, then schedule at the assist speed, then the wearer's offsets."""

import math

from gaitloop.channels import GRAVITY_MPS2, LOAD, TICK_S, Sample
from gaitloop.control.impedance import LegImpedance, LegOffsets, Phase
from gaitloop.control.offsets import check_offsets, knee_share
from gaitloop.control.phases import PhaseMachine, PhaseSettings
from gaitloop.control.schedule import (
    FASTEST_MPS,
    NOMINAL_MASS_KG,
    NOMINAL_SPEED_MPS,
    SCHEDULES,
    SLOWEST_MPS,
    body_scale,
    clamp,
)
from gaitloop.profile import Wearer

ASSIST_SLEW_MPS2 = 0.5
TRUSTED_SD_MPS, USELESS_SD_MPS = 0.15, 0.4


def body_weight_n(wearer: Wearer) -> float:
    return (wearer.mass_kg or NOMINAL_MASS_KG) * GRAVITY_MPS2


def assist_goal_mps(speed_mps: float | None, speed_sd_mps: float) -> float:
    """The estimate, drawn toward nominal assistance as far as it is in doubt."""
    if speed_mps is None or not math.isfinite(speed_mps + speed_sd_mps):
        return NOMINAL_SPEED_MPS
    trust = clamp((USELESS_SD_MPS - speed_sd_mps) / (USELESS_SD_MPS - TRUSTED_SD_MPS), 0, 1)
    speed_mps = clamp(speed_mps, SLOWEST_MPS, FASTEST_MPS)
    return NOMINAL_SPEED_MPS + trust * (speed_mps - NOMINAL_SPEED_MPS)


class LegController:
    def __init__(
        self, hardware: str, wearer: Wearer, thresholds: PhaseSettings | None = None
    ) -> None:
        self.assist_speed_mps = NOMINAL_SPEED_MPS
        self.offsets = LegOffsets()
        """Those in force; a proposal waits in `pending` for its moment."""
        self.pending: LegOffsets | None = None
        self._machine = PhaseMachine(thresholds or PhaseSettings())
        self._schedule = SCHEDULES[hardware]
        self._scale = body_scale(wearer.mass_kg, wearer.height_m)
        self._weight_n = body_weight_n(wearer)

    @property
    def phase(self) -> Phase:
        return self._machine.phase

    @property
    def standing(self) -> bool:
        return self._machine.standing

    @property
    def in_step(self) -> bool:
        """False until a heel strike or a still leg: its commands must not be applied till then."""
        return self._machine.in_step

    def rejoin(self) -> None:
        """Frames were missed, so the phase is no longer known."""
        self._machine = PhaseMachine(self._machine.thresholds)

    def propose(self, offsets: LegOffsets) -> None:
        """They take effect whole at the next swing onset, or on the next tick when standing."""
        check_offsets(offsets)
        self.pending = offsets

    def step(
        self, sample: Sample, speed_mps: float | None, speed_sd_mps: float = 0.0
    ) -> LegImpedance:
        """A speed of None means that there is no fresh one."""
        was_in_step, phase_before = self.in_step, self.phase
        self._follow_gait(sample)
        phase = self.phase

        # Until it is in step nothing that it commands is applied, so it may catch up at once.
        change = assist_goal_mps(speed_mps, speed_sd_mps) - self.assist_speed_mps
        most = ASSIST_SLEW_MPS2 * TICK_S if was_in_step else math.inf
        self.assist_speed_mps += clamp(change, -most, most)
        swing_onset = phase == Phase.SWING_FLEXION and phase != phase_before
        if self.pending is not None and (swing_onset or self.standing or not was_in_step):
            self.offsets, self.pending = self.pending, None

        if self.standing or not self.in_step:
            return self._schedule.standing(self._scale)
        scheduled = self._schedule.walking(phase, self.assist_speed_mps, self._scale)
        share = knee_share(self.offsets, self.assist_speed_mps)
        return LegImpedance(
            self.offsets.knee[phase].applied_to(scheduled.knee, share),
            self.offsets.ankle[phase].applied_to(scheduled.ankle),
        )

    def _follow_gait(self, sample: Sample) -> None:
        try:
            load = sample[LOAD] / self._weight_n
            knee = sample["knee_angle_rad"], sample["knee_velocity_radps"]
        except KeyError:
            return  # One bad sample holds the phase; the guard answers a lasting one.
        self._machine.step(load, *knee)
