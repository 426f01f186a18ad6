"""How far a tuner or a person may move the impedance from its schedule."""

import math
from dataclasses import astuple

from gaitloop.choices import Joint
from gaitloop.control.impedance import LegOffsets, Offset, Phase
from gaitloop.errors import InputError

MAX_OFFSET: dict[Joint, Offset] = {
    "knee": Offset(log_stiffness=1.0, log_damping=1.2, equilibrium_rad=math.radians(15)),
    "ankle": Offset(log_stiffness=0.5, log_damping=0.7, equilibrium_rad=math.radians(6)),
}
"""Either way from zero, in every phase."""


def check_offsets(offsets: LegOffsets) -> None:
    """Raises InputError, naming the first value that is out of bounds or not a number."""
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
                    f"the {joint}'s {name} in {phase.name.lower().replace('_', ' ')} is out of "
                    f"range: keep it {allowed} the schedule's"
                )
