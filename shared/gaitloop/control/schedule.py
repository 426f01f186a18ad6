"""Each leg's impedance by phase and walking speed."""

import math
from bisect import bisect_right
from dataclasses import dataclass

from gaitloop.control.impedance import Impedance, LegImpedance, Phase
from gaitloop.profile import Wearer

NOMINAL_SPEED_MPS = 0.5
STIFFNESS_GAIN_PER_MPS = 0.422
SLOWEST_MPS, FASTEST_MPS = 0.3, 1.4
NOMINAL_MASS_KG, NOMINAL_HEIGHT_M = 75.0, 1.75

Gains = tuple[float, float, float]
"""Stiffness in N m/rad, damping in N m s/rad, and the equilibrium in degrees."""
PhaseGains = tuple[Gains, Gains, Gains, Gains]


def clamp(value: float, low: float, high: float) -> float:
    return low if value < low else high if value > high else value


def speed_scaled_stiffness(nominal: float, speed_mps: float) -> float:
    """Stiffer push-off and swing extension for faster walking (Johnson et al., eq. 3)."""
    return nominal * (1 + STIFFNESS_GAIN_PER_MPS * (speed_mps - NOMINAL_SPEED_MPS))


def body_scale(mass_kg: float | None, height_m: float | None) -> float:
    """Stance torques grow with mass times height."""
    size = (mass_kg or NOMINAL_MASS_KG) * (height_m or NOMINAL_HEIGHT_M)
    return size / (NOMINAL_MASS_KG * NOMINAL_HEIGHT_M)


def impedance_of(gains: Gains, scale: float = 1.0) -> Impedance:
    return Impedance(gains[0] * scale, gains[1] * scale, math.radians(gains[2]))


@dataclass(frozen=True)
class Schedule:
    """For the nominal wearer, before eq. 3; interpolated between `speeds_mps`."""

    speeds_mps: tuple[float, ...]
    knee: tuple[PhaseGains, ...]
    ankle: tuple[PhaseGains, ...]
    standing_knee: Gains
    standing_ankle: Gains

    def walking(self, phase: Phase, speed_mps: float, scale: float) -> LegImpedance:
        """`scale` is the wearer's `body_scale`."""
        speed_mps = clamp(speed_mps, SLOWEST_MPS, FASTEST_MPS)
        knee = self._interpolate(self.knee, phase, speed_mps)
        ankle = self._interpolate(self.ankle, phase, speed_mps)
        if phase == Phase.STANCE_EXTENSION:
            ankle = (speed_scaled_stiffness(ankle[0], speed_mps), ankle[1], ankle[2])
        elif phase == Phase.SWING_EXTENSION:
            knee = (speed_scaled_stiffness(knee[0], speed_mps), knee[1], knee[2])
        if phase >= Phase.SWING_FLEXION:
            scale = 1.0
        return LegImpedance(impedance_of(knee, scale), impedance_of(ankle, scale))

    def standing(self, scale: float) -> LegImpedance:
        return LegImpedance(
            impedance_of(self.standing_knee, scale), impedance_of(self.standing_ankle, scale)
        )

    def _interpolate(self, rows: tuple[PhaseGains, ...], phase: Phase, speed_mps: float) -> Gains:
        above = bisect_right(self.speeds_mps, speed_mps)
        if above == len(rows):
            return rows[-1][phase]
        slow, fast = self.speeds_mps[above - 1 : above + 1]
        share = (speed_mps - slow) / (fast - slow)
        (k0, b0, e0), (k1, b1, e1) = rows[above - 1][phase], rows[above][phase]
        return k0 + share * (k1 - k0), b0 + share * (b1 - b0), e0 + share * (e1 - e0)


SCHEDULES = {
    # Several times what a real leg can give: for the simulated walker only.
    "sim": Schedule(
        speeds_mps=(SLOWEST_MPS, 0.85, FASTEST_MPS),
        knee=(
            ((333, 6.8, 3.0), (400, 1.3, 14.0), (40, 1.4, 55.6), (41.0, 4.1, 9.4)),
            ((450, 2.0, 11.0), (356, 2.1, 13.8), (28, 1.2, 42.8), (32.2, 3.7, 17.0)),
            ((500, 2.0, 15.0), (250, 2.5, 14.3), (24, 1.0, 34.7), (29.0, 3.5, 21.0)),
        ),
        ankle=(
            ((350, 8.1, -4.4), (281, 10.4, -12.0), (60, 1.5, 16.5), (60, 1.5, 12.5)),
            ((310, 6.6, -5.7), (310, 8.5, -8.1), (60, 1.5, 10), (60, 1.5, 7)),
            ((310, 6.6, -4.6), (310, 8.5, -0.5), (60, 1.5, 10), (60, 1.5, 5)),
        ),
        standing_knee=(350, 7.0, 3),
        standing_ankle=(310, 6.6, -1),
    ),
    # Between the walking example of the opensourceleg SDK, on which the simulated wearer falls,
    # and the gains above.
    "osl": Schedule(
        speeds_mps=(SLOWEST_MPS,),
        knee=(((150, 3.18, 0), (150, 1.27, 3), (39.7, 1.6, 62), (36, 3.18, 6)),),
        ankle=(((180, 3, -8), (180, 3, -14), (30, 0.8, 22), (30, 0.8, 17)),),
        standing_knee=(150, 3.18, 0),
        standing_ankle=(180, 3, -5),
    ),
}


def scheduled_impedance(
    hardware: str, wearer: Wearer, phase: Phase, speed_mps: float
) -> LegImpedance:
    """What the controller commands in this phase and at this speed, before any offset."""
    scale = body_scale(wearer.mass_kg, wearer.height_m)
    return SCHEDULES[hardware].walking(phase, speed_mps, scale)
