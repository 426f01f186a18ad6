"""What each leg may be commanded to do, whoever asks."""

import math
from collections.abc import Mapping
from dataclasses import dataclass

from gaitloop.channels import TICK_S, Sample
from gaitloop.control.impedance import Impedance, LegImpedance
from gaitloop.control.schedule import SCHEDULES, clamp

THERMAL_RANGE_C = {"winding": (70.0, 110.0), "case": (60.0, 80.0)}
"""Where derating begins, and where the actuator's SDK gives up."""
THERMAL_MARGIN_C = 5.0
LEAST_FLEXION_TORQUE = 0.25
"""The share that a hot knee keeps: enough to lift the foot in swing."""
BELIEVABLE_RAD, BELIEVABLE_RADPS = math.radians(135), 25.0


@dataclass(frozen=True)
class JointLimits:
    stiffness_nm_per_rad: float
    damping_nms_per_rad: float
    lowest_rad: float
    highest_rad: float
    """The range of the equilibrium angle."""
    torque_nm: float
    torque_rate_nmps: float
    """How fast new commands may move the torque; the joint's own motion comes on top."""


@dataclass(frozen=True)
class LegLimits:
    knee: JointLimits
    ankle: JointLimits


LIMITS = {
    "sim": LegLimits(
        knee=JointLimits(1500, 30, math.radians(-15), math.radians(75), 120, 8000),
        ankle=JointLimits(1000, 30, math.radians(-25), math.radians(25), 120, 8000),
    ),
    "osl": LegLimits(
        knee=JointLimits(250, 3.18, math.radians(0), math.radians(70), 100, 2500),
        ankle=JointLimits(200, 3.18, math.radians(-25), math.radians(25), 100, 2500),
    ),
}


def thermal_derating(temperatures_c: Mapping[str, float]) -> float:
    """1 while every motor is cool, falling to 0 a little before the hottest would be cut."""
    factor = 1.0
    for name, temperature_c in temperatures_c.items():
        warm_c, cut_c = THERMAL_RANGE_C[name.partition("_")[2]]
        hot_c = cut_c - THERMAL_MARGIN_C
        if math.isfinite(temperature_c):
            factor = min(factor, max(0.0, (hot_c - temperature_c) / (hot_c - warm_c)))
    return factor


class Limiter:
    """Every command passes through here, once a tick, on its way to the leg."""

    def __init__(self, hardware: str) -> None:
        self.limits = LIMITS[hardware]
        self.last = SCHEDULES[hardware].standing(1.0)

    def step(self, command: LegImpedance, sample: Sample, derating: float = 1.0) -> LegImpedance:
        """Derating takes away push-off and knee flexion, never the torque that holds a person up.

        Leave a channel that is known to be faulty out of `sample`.
        """
        derating = clamp(derating, 0.0, 1.0) if math.isfinite(derating) else 0.0
        ankle = command.ankle
        if derating < 1 and ankle.equilibrium_rad < 0:
            ankle = Impedance(
                ankle.stiffness_nm_per_rad,
                ankle.damping_nms_per_rad,
                ankle.equilibrium_rad * derating,
            )
        flexion = max(derating, LEAST_FLEXION_TORQUE)
        self.last = LegImpedance(
            _limit(command.knee, self.last.knee, self.limits.knee, sample, "knee", flexion),
            _limit(ankle, self.last.ankle, self.limits.ankle, sample, "ankle", 1.0),
        )
        return self.last


def _limit(
    wanted: Impedance,
    last: Impedance,
    limits: JointLimits,
    sample: Sample,
    joint: str,
    flexion_share: float,
) -> Impedance:
    # Believing a wild encoder would scale the stiffness down to nothing, under a person.
    angle_rad = sample.get(f"{joint}_angle_rad", math.nan)
    if not abs(angle_rad) <= BELIEVABLE_RAD:
        angle_rad = last.equilibrium_rad
    velocity_radps = sample.get(f"{joint}_velocity_radps", math.nan)
    if not abs(velocity_radps) <= BELIEVABLE_RADPS:
        velocity_radps = 0.0

    def within_torque(law: Impedance) -> tuple[Impedance, float]:
        torque_nm = law.torque_nm(angle_rad, velocity_radps)
        allowed_nm = clamp(torque_nm, -limits.torque_nm, flexion_share * limits.torque_nm)
        if allowed_nm == torque_nm:
            return law, torque_nm
        share = allowed_nm / torque_nm
        stiffness, damping = share * law.stiffness_nm_per_rad, share * law.damping_nms_per_rad
        return Impedance(stiffness, damping, law.equilibrium_rad), allowed_nm

    wanted, wanted_nm = within_torque(_within_range(wanted, limits) or last)
    last, last_nm = within_torque(last)
    step_nm, most_nm = abs(wanted_nm - last_nm), limits.torque_rate_nmps * TICK_S
    return wanted if step_nm <= most_nm else _blend(last, wanted, most_nm / step_nm)


def _within_range(law: Impedance, limits: JointLimits) -> Impedance | None:
    """None for a command that means nothing."""
    stiffness, damping = law.stiffness_nm_per_rad, law.damping_nms_per_rad
    if not (math.isfinite(stiffness + damping + law.equilibrium_rad) and stiffness >= 0 <= damping):
        return None
    return Impedance(
        min(stiffness, limits.stiffness_nm_per_rad),
        min(damping, limits.damping_nms_per_rad),
        clamp(law.equilibrium_rad, limits.lowest_rad, limits.highest_rad),
    )


def _blend(start: Impedance, end: Impedance, share: float) -> Impedance:
    """The law whose torque, in every state, lies that share of the way between the two."""
    from_end = share * end.stiffness_nm_per_rad
    stiffness = (1 - share) * start.stiffness_nm_per_rad + from_end
    pull = from_end / stiffness if stiffness else share
    return Impedance(
        stiffness,
        start.damping_nms_per_rad + share * (end.damping_nms_per_rad - start.damping_nms_per_rad),
        start.equilibrium_rad + pull * (end.equilibrium_rad - start.equilibrium_rad),
    )
