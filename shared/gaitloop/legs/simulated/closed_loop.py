"""A simulated walk without the services: leg, controller and limits in one loop."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from gaitloop.control.controller import LegController
from gaitloop.control.fallback import Fallback
from gaitloop.control.limits import Limiter
from gaitloop.control.phases import DEFAULT_THRESHOLDS
from gaitloop.legs.base import Reading
from gaitloop.legs.simulated.belt import STAIRCASE, BeltProfile
from gaitloop.legs.simulated.leg import SimulatedLeg
from gaitloop.profile import Wearer
from gaitloop.recordings.recording import Recording

Assistance = Callable[[Reading], tuple[float | None, float]]
"""Called on every tick: the speed for the controller (None for nominal), and its SD."""


def follow_belt(reading: Reading) -> tuple[float | None, float]:
    return reading.speed_ref_mps, 0.0


@dataclass(frozen=True)
class Walk:
    wearer: Wearer
    """With the mass and height that were simulated."""
    recording: Recording
    falls: int
    buckles: int


def simulate_walk(
    wearer: Wearer,
    profile: BeltProfile = STAIRCASE,
    *,
    assistance: Assistance = follow_belt,
    hardware: str = "sim",
    seed: int = 0,
) -> Walk:
    """From standing to a stop. `hardware` names the gains and limits to walk with."""
    leg = SimulatedLeg(wearer, profile, seed=seed)
    controller = LegController(hardware, leg.wearer, DEFAULT_THRESHOLDS)
    fallback, limiter = Fallback(hardware, leg.wearer, DEFAULT_THRESHOLDS), Limiter(hardware)
    leg.set_armed(True)
    rows, clock = [], []
    while (reading := leg.read()) is not None:
        sample = reading.sample
        command = controller.step(sample, *assistance(reading))
        if fallback.needs_support(sample, command, controller.phase):
            command = fallback.support
        leg.apply(limiter.step(command, sample))
        rows.append(np.fromiter(sample.values(), np.float32, len(sample)))
        clock.append((reading.time_s, reading.speed_ref_mps))
    time_s, speed_mps = np.array(clock).T
    recording = Recording(wearer.id, time_s, leg.channels, np.array(rows), speed_mps)
    return Walk(leg.wearer, recording, **leg.outcome())
