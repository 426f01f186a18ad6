"""The impedance law, and the values that describe it."""

import math
from dataclasses import dataclass
from enum import IntEnum


class Phase(IntEnum):
    """Johnson et al.'s ES, LS, SF and SE; Liu et al.'s STF, STE, SWF and SWE."""

    STANCE_FLEXION = 0
    STANCE_EXTENSION = 1
    SWING_FLEXION = 2
    SWING_EXTENSION = 3

    @property
    def label(self) -> str:
        return self.name.lower().replace("_", " ")


@dataclass(frozen=True, slots=True)
class Impedance:
    stiffness_nm_per_rad: float
    damping_nms_per_rad: float
    equilibrium_rad: float

    def torque_nm(self, angle_rad: float, velocity_radps: float) -> float:
        """The impedance law (eq. 2 of both papers)."""
        return (
            self.stiffness_nm_per_rad * (self.equilibrium_rad - angle_rad)
            - self.damping_nms_per_rad * velocity_radps
        )


@dataclass(frozen=True, slots=True)
class LegImpedance:
    knee: Impedance
    ankle: Impedance


@dataclass(frozen=True, slots=True)
class Offset:
    """A change to one phase's scheduled impedance. Ratios, so it follows the schedule."""

    log_stiffness: float = 0.0
    log_damping: float = 0.0
    equilibrium_rad: float = 0.0

    def applied_to(self, base: Impedance, share: float = 1.0) -> Impedance:
        return Impedance(
            base.stiffness_nm_per_rad * math.exp(share * self.log_stiffness),
            base.damping_nms_per_rad * math.exp(share * self.log_damping),
            base.equilibrium_rad + share * self.equilibrium_rad,
        )


PhaseOffsets = tuple[Offset, Offset, Offset, Offset]
NO_OFFSETS: PhaseOffsets = (Offset(), Offset(), Offset(), Offset())


@dataclass(frozen=True, slots=True)
class LegOffsets:
    knee: PhaseOffsets = NO_OFFSETS
    ankle: PhaseOffsets = NO_OFFSETS
    knee_speed_mps: float | None = None
    """The assist speed at which the knee was tuned; None if its offsets hold at every speed."""
