"""How far a tuner or a person may move the impedance from its schedule."""

import math
from dataclasses import astuple

from gaitloop.choices import Joint
from gaitloop.control.impedance import LegOffsets, Offset, Phase
from gaitloop.control.schedule import clamp
from gaitloop.errors import InputError

MAX_OFFSET: dict[Joint, Offset] = {
    "knee": Offset(log_stiffness=1.0, log_damping=1.2, equilibrium_rad=math.radians(15)),
    "ankle": Offset(log_stiffness=0.5, log_damping=0.7, equilibrium_rad=math.radians(6)),
}
"""Either way from zero, in every phase."""


WHOLE_WITHIN_MPS, GONE_BEYOND_MPS = 0.15, 0.65


def knee_share(offsets: LegOffsets, speed_mps: float) -> float:
    """A tuning fades away from its own speed: a brisk walk's low swing would trip a slow one."""
    if offsets.knee_speed_mps is None:
        return 1.0
    away_mps = abs(speed_mps - offsets.knee_speed_mps)
    return clamp((GONE_BEYOND_MPS - away_mps) / (GONE_BEYOND_MPS - WHOLE_WITHIN_MPS), 0, 1)


def check_offsets(offsets: LegOffsets) -> None:
    """Raises InputError, naming the first value that is out of bounds or not a number."""
    if not 0 <= (offsets.knee_speed_mps or 0) <= 5:
        raise InputError("the speed at which the knee was tuned is no walking speed")
    for joint, bound in MAX_OFFSET.items():
        for phase, offset in zip(Phase, getattr(offsets, joint), strict=True):
            fields = zip(("stiffness", "damping", "angle"), astuple(offset), astuple(bound))  # noqa: B905
            for name, value, most in fields:
                if abs(value) <= most + 1e-9:
                    continue
                allowed = (
                    f"within {math.degrees(most):.0f} degrees of"
                    if name == "angle"
                    else f"between {math.exp(-most):.2f} and {math.exp(most):.2f} times"
                )
                raise InputError(
                    f"the {joint}'s {name} in {phase.label} is out of "
                    f"range: keep it {allowed} the schedule's"
                )
