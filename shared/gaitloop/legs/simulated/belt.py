"""The treadmill, and the speed profiles that it follows."""

import math
from typing import NamedTuple

from gaitloop.channels import TICK_S
from gaitloop.control.schedule import FASTEST_MPS, SLOWEST_MPS, clamp
from gaitloop.errors import InputError

BETWEEN_SPEEDS_MPS2 = 0.1
STARTING_MPS2 = 0.3
HALTING_MPS2 = 0.5
LONGEST_HOLD_S = 4 * 3600


class Stage(NamedTuple):
    speed_mps: float
    hold_s: float
    """Counted once the belt is at this speed."""


BeltProfile = tuple[Stage, ...]

STAIRCASE: BeltProfile = tuple(Stage(speed, 20) for speed in (0.3, 0.5, 0.7, 0.9, 0.8, 0.6, 0.4))
"""Johnson et al.'s general profile."""
HOLDS: BeltProfile = tuple(Stage(speed, 15) for speed in (0.3, 0.4, 0.5, 0.6, 0.7, 0.8))
"""Their test speeds."""
PROFILES = {
    "staircase": STAIRCASE,
    "staircase-holds": STAIRCASE + HOLDS,
    "demo": (*STAIRCASE, Stage(1.1, 60)),
}


def check_speed(speed_mps: float) -> None:
    if speed_mps != 0 and not SLOWEST_MPS <= speed_mps <= FASTEST_MPS:
        raise InputError(
            f"the simulated belt cannot run at {speed_mps:g} m/s: "
            f"give 0 to stand, or {SLOWEST_MPS} to {FASTEST_MPS}"
        )


def parse_profile(text: str) -> BeltProfile:
    """A profile's name, or speeds in m/s with their seconds, such as `0.5:20,1.1:30`."""
    if text.strip() in PROFILES:
        return PROFILES[text.strip()]
    stages = []
    for part in text.strip().rstrip(",").split(","):
        try:
            speed_mps, hold_s = map(float, part.split(":"))
        except ValueError:
            raise InputError(
                f"cannot read {part.strip()!r} in the belt profile: give {', '.join(PROFILES)}, "
                "or speeds and seconds with decimal points, such as 0.5:20,1.1:30"
            ) from None
        check_speed(speed_mps)
        if not 0 < hold_s <= LONGEST_HOLD_S:
            raise InputError(
                f"{part.strip()!r} in the belt profile: hold a speed for more than 0 "
                f"and at most {LONGEST_HOLD_S} seconds"
            )
        stages.append(Stage(speed_mps, hold_s))
    return tuple(stages)


class Belt:
    """Every profile begins and ends with the wearer standing."""

    def __init__(self, profile: BeltProfile, repeat: bool = False) -> None:
        self.speed_mps = 0.0
        self.finished = False
        self._stages = (Stage(0, 1.5), *profile, Stage(0, 4))
        self._repeat = repeat
        self._index = self._held_ticks = 0

    def drive(self, speed_mps: float) -> None:
        """Leave the profile, and run at this speed until told another."""
        check_speed(speed_mps)
        self._stages, self._index = (Stage(speed_mps, math.inf),), 0
        self._repeat = True

    def step(self, running: bool) -> float:
        """One tick. While not `running` the belt halts, and the profile waits."""
        stage = self._stages[self._index]
        goal_mps = stage.speed_mps if running else 0.0
        if goal_mps == 0:
            rate_mps2 = HALTING_MPS2
        else:
            rate_mps2 = STARTING_MPS2 if self.speed_mps < SLOWEST_MPS else BETWEEN_SPEEDS_MPS2
        most = rate_mps2 * TICK_S
        self.speed_mps = clamp(goal_mps, self.speed_mps - most, self.speed_mps + most)
        if running and self.speed_mps == goal_mps:
            self._held_ticks += 1
            if self._held_ticks * TICK_S >= stage.hold_s:
                self._next_stage()
        return self.speed_mps

    def stop_for_fall(self) -> None:
        """The stage is given up, or a wearer who cannot reach its speed would try for ever."""
        self.speed_mps = 0.0
        self._next_stage()

    def _next_stage(self) -> None:
        self._index, self._held_ticks = (self._index + 1) % len(self._stages), 0
        self.finished |= self._index == 0 and not self._repeat
