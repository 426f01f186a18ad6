"""Where a stride ends: at the instant when the body passes over the standing foot.

From one such instant to the next the body goes just as far as the foot, so length over time is the
body's speed. From heel strike to heel strike it is not: a foot lands now nearer, now farther ahead.
"""

import math
from collections.abc import Sequence
from dataclasses import dataclass

from gaitloop.channels import RATE_HZ, TICK_S
from gaitloop.speed.odometry import Array, Path

STRIKE_SHARE = 0.97
"""The heel strikes when the foot has covered this much of its way."""
PASSING_S_PER_M = 0.27
"""The body passes later after a longer stride, which lands farther ahead,"""
PASSING_PER_WAIT = 0.3
"""and later when the heel takes longer to rise."""
PASSING_S = {"foot": -0.05, "shank": 0.03}
HEEL_RISEN_RAD = {"foot": 0.4, "shank": 0.0}
"""The shank cannot tell, so it does not wait."""
SLAP = 15
"""Ticks after heel strike in which the foot is still coming down."""
MAX_LATENCY = 28
"""Ticks."""


@dataclass(slots=True)
class Edge:
    """The end of a stride, with what is known of the swing before it."""

    tick: float
    fault: str | None = None
    length_m: float = math.nan
    length_sd_m: float = math.nan
    to_roll_rad: float = 0.0
    rolls_from: int = 0

    def wait(self, tick: int, gyr: Sequence[float]) -> bool:
        """Takes this tick's rate of turn, and tells whether the edge is still to come."""
        if self.to_roll_rad <= 0 or tick - self.tick >= MAX_LATENCY:
            return tick < self.tick
        if tick >= self.rolls_from:
            self.tick += PASSING_PER_WAIT
            self.to_roll_rad -= math.hypot(*gyr) * TICK_S
        return True


def edge_after(segment: str, path: Path, gyr: Array, first_tick: int, fault: str | None) -> Edge:
    """`gyr` and the path both begin at `first_tick`, and `gyr` ends with the present tick."""
    now = first_tick + len(gyr) - 1
    strike = first_tick + path.reaches(STRIKE_SHARE)
    passing = (PASSING_S[segment] + PASSING_S_PER_M * min(path.length_m, 2)) * RATE_HZ
    edge = Edge(strike + passing, fault, path.length_m, path.length_sd_m)
    edge.to_roll_rad, edge.rolls_from = HEEL_RISEN_RAD[segment], int(strike) + SLAP
    for tick in range(edge.rolls_from, now):
        edge.wait(tick, gyr[tick - first_tick].tolist())
    edge.tick = max(edge.tick, now - MAX_LATENCY)
    return edge
