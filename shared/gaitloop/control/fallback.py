"""What the leg does when no controller may: it holds, swings, and does not push off."""

import math

from gaitloop.channels import LOAD, Sample
from gaitloop.control.controller import body_weight_n
from gaitloop.control.impedance import LegImpedance, Phase
from gaitloop.control.phases import PhaseMachine, PhaseSettings
from gaitloop.control.schedule import NOMINAL_SPEED_MPS, SCHEDULES, body_scale, scheduled_impedance
from gaitloop.profile import Wearer

RIDDEN_OUT_TICKS = 2
BLIND_SWING_TICKS = 60
MOST_PULL = -0.25
"""In body weights: no swinging foot pulls harder, so a lower load has the wrong sign."""
WEIGHT_ON_LEG = 0.4
"""In body weights: above the load at which a swing may begin."""
GIVING_WAY_RAD = math.radians(40)
LEAST_SUPPORT = 0.12
"""Of the fallback's own torque at `GIVING_WAY_RAD`."""


class Fallback:
    """Step it on every tick, in use or not, so that it knows the gait when it is needed."""

    def __init__(
        self, hardware: str, wearer: Wearer, thresholds: PhaseSettings | None = None
    ) -> None:
        self.support = SCHEDULES[hardware].standing(body_scale(wearer.mass_kg, wearer.height_m))
        """Resists flexion, with the ankle near neutral. The answer to any doubt."""
        # The belt may run on, and a knee that stands stiff and then hangs free drags its toe and
        # lands bent. So the knee keeps its untuned gait, and only the ankle's push-off goes.
        gait = [scheduled_impedance(hardware, wearer, phase, NOMINAL_SPEED_MPS) for phase in Phase]
        gait[Phase.STANCE_EXTENSION] = LegImpedance(
            gait[Phase.STANCE_EXTENSION].knee, gait[Phase.STANCE_FLEXION].ankle
        )
        self._by_phase = gait
        self._machine = PhaseMachine(thresholds or PhaseSettings())
        self._weight_n = body_weight_n(wearer)
        self._ticks_without_load = 0

    def step(self, sample: Sample) -> LegImpedance:
        """Leave a channel that is known to be faulty out of `sample`."""
        machine, load = self._machine, sample.get(LOAD, math.nan) / self._weight_n
        if MOST_PULL < load < math.inf:
            self._ticks_without_load = 0
            # Without an encoder the knee counts as past its peak, so a swing soon extends.
            knee_rad = sample.get("knee_angle_rad", math.pi / 2)
            machine.step(load, knee_rad, sample.get("knee_velocity_radps", -1.0))
        else:
            self._ticks_without_load += 1
            if self._finishing_swing(sample):
                machine.step(0.0, sample["knee_angle_rad"], sample.get("knee_velocity_radps", -1.0))
            elif self._ticks_without_load > RIDDEN_OUT_TICKS:
                self._machine = PhaseMachine(machine.thresholds)
        if not self._machine.in_step or machine.standing:
            return self.support
        impedance = self._by_phase[machine.phase]
        return self.support if self.needs_support(sample, impedance, machine.phase) else impedance

    def needs_support(self, sample: Sample, command: LegImpedance, phase: Phase | None) -> bool:
        """Weight is on the leg, yet the command is to swing or would not hold: apply `support`."""
        if not sample.get(LOAD, 0.0) > WEIGHT_ON_LEG * self._weight_n:
            return False
        least_nm = LEAST_SUPPORT * self.support.knee.torque_nm(GIVING_WAY_RAD, 0)
        holds = command.knee.torque_nm(GIVING_WAY_RAD, 0) <= least_nm
        return not holds or (phase is not None and phase >= Phase.SWING_FLEXION)

    def _finishing_swing(self, sample: Sample) -> bool:
        """A knee that snaps straight in mid-swing drives its toe into the belt."""
        machine = self._machine
        return (
            machine.in_step
            and machine.phase >= Phase.SWING_FLEXION
            and self._ticks_without_load <= BLIND_SWING_TICKS
            and sample.get("knee_angle_rad", 0.0) > machine.thresholds.swing_peak_rad
        )
