"""The knee-ankle walker on a treadmill, as a Leg."""

import hashlib
from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from gaitloop.channels import GRAVITY_MPS2, RATE_HZ
from gaitloop.control.impedance import LegImpedance
from gaitloop.control.schedule import SCHEDULES, body_scale, clamp
from gaitloop.legs.base import Leg, Reading
from gaitloop.legs.simulated.belt import STAIRCASE, Belt, BeltProfile
from gaitloop.legs.simulated.body import cohort_body
from gaitloop.legs.simulated.gait import SERVOS, Gait
from gaitloop.legs.simulated.plant import BUCKLE_LOAD, BUCKLE_RAD, FALL_DROP_M, MujocoPlant
from gaitloop.legs.simulated.sensors import SIMULATED_CHANNELS, Sensors
from gaitloop.profile import GUEST, Wearer

REACTION_TICKS = 10
"""The wearer and the belt are planned this far ahead."""
STANDING_CYCLE = 0.02
"""Both feet are down here, and the intact leg steps next."""
KEEP_UP_PER_M, KEEP_UP_MOST = 0.25, 0.12
"""A wearer who drifts back on the belt steps faster, by so much of their cadence."""
STANDING_LOAD, EASING_RAD, MOST_EASED_RAD = 0.3, 0.06, 0.35
INTACT_KNEE_SERVO = SERVOS["knee-ankle"].index("intact_knee")


class SimulatedLeg(Leg):
    """The same id is always the same person; `seed` changes only the noise of this walk."""

    hardware = "sim"
    channels = SIMULATED_CHANNELS

    def __init__(
        self,
        wearer: Wearer,
        profile: BeltProfile = STAIRCASE,
        *,
        repeat: bool = False,
        seed: int = 0,
    ) -> None:
        self._profile, self._repeat, self._seed = profile, repeat, seed
        self._armed = False
        self._tick = 0
        self._counts = {"falls": 0, "buckles": 0}
        self.fit(wearer)

    def fit(self, wearer: Wearer) -> None:
        name = GUEST if wearer.is_guest else wearer.id
        identity = int.from_bytes(hashlib.sha256(name.encode()).digest()[:8])
        person = np.random.default_rng(identity)
        body = cohort_body(person)
        height_m = wearer.height_m or round(body.height_m, 2)
        mass_kg = wearer.mass_kg or round(body.mass_kg * (height_m / body.height_m) ** 2, 1)
        self.wearer = wearer.model_copy(update={"mass_kg": mass_kg, "height_m": height_m})
        self.body = replace(body, mass_kg=mass_kg, height_m=height_m)
        self.plant = MujocoPlant("knee-ankle", self.body)
        self._noise = np.random.default_rng([identity, self._seed])
        self._weight_n = mass_kg * GRAVITY_MPS2
        self._sensors = Sensors(self.plant, wearer.side, self._weight_n, person, self._noise)
        self._belt = Belt(self._profile, self._repeat)
        self._stand_up()

    def read(self) -> Reading | None:
        if self._belt.finished:
            return None
        speed_mps = next(self._speeds)
        self._tick += 1
        reading = Reading((self._tick - 1) / RATE_HZ, self._sensors.read(), speed_mps)
        if self._fallen:
            self._counts["falls"] += 1
            self._belt.stop_for_fall()
            self._stand_up()
        return reading

    def apply(self, impedance: LegImpedance) -> None:
        self.plant.hold(impedance.knee, impedance.ankle)

    def set_armed(self, armed: bool) -> None:
        self._armed = armed

    def drive_belt(self, speed_mps: float) -> None:
        self._belt.drive(speed_mps)

    def outcome(self) -> dict[str, int]:
        return dict(self._counts)

    def _stand_up(self) -> None:
        """At the start, and after the harness has caught a fall."""
        self._fallen = False
        self._gait = Gait("knee-ankle", self.body, self._noise, cycle=STANDING_CYCLE)
        standing = SCHEDULES["sim"].standing(body_scale(self.body.mass_kg, self.body.height_m))
        still = self._gait.plan(np.zeros(RATE_HZ), hurry=0)
        self.plant.place(still[0], np.zeros_like(still[0]), standing.knee.equilibrium_rad)
        self.plant.set_belt(0)
        self.apply(standing)
        for _ in self.plant.follow(still):
            self._sensors.read()
        self._speeds = self._walk()

    def _walk(self) -> Iterator[float]:
        """Advances the physics a tick at a time, and yields the belt's speed."""
        speeds: list[float] = []
        buckling, load_n, ease_rad = False, 0.0, 0.0
        while True:
            speeds += [self._belt.step(self._armed) for _ in range(REACTION_TICKS - len(speeds))]
            hurry = self._hurry(any(speeds))
            plan = self._gait.plan(np.array(speeds), hurry)
            # Standing, they ease their own knee until the prosthesis takes its share.
            change_rad = EASING_RAD * (-1 if hurry else STANDING_LOAD - load_n / self._weight_n)
            eased_rad = clamp(ease_rad + change_rad, 0, MOST_EASED_RAD)
            plan[:, INTACT_KNEE_SERVO] += np.linspace(ease_rad, eased_rad, len(plan) + 1)[1:]
            ease_rad = eased_rad
            states = self.plant.follow(plan)
            for speed_mps in speeds[: len(plan)]:
                self.plant.set_belt(speed_mps)
                load_n, knee_rad, _, _, drop_m = next(states)
                self._fallen = drop_m > FALL_DROP_M
                if knee_rad <= BUCKLE_RAD:
                    buckling = False
                elif load_n > BUCKLE_LOAD * self._weight_n and not buckling:
                    buckling = True
                    self._counts["buckles"] += 1
                yield speed_mps
            del speeds[: len(plan)]

    def _hurry(self, belt_runs: bool) -> float:
        if belt_runs:
            behind_m = -self.plant.data.qpos[self.plant.joint("x")]
            return 1 + clamp(KEEP_UP_PER_M * behind_m, -KEEP_UP_MOST, KEEP_UP_MOST)
        # On a stopped belt they finish their stride, so as to set off with the intact leg.
        return 0.0 if STANDING_CYCLE <= self._gait.cycle % 1 < STANDING_CYCLE + 0.07 else 1.0
