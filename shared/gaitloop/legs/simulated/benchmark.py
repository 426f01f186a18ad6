"""The tuning benchmark's wearer: steady walking, a stride at a time, as fast as it goes."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field

import numpy as np

from gaitloop.channels import GRAVITY_MPS2, RATE_HZ, TICK_S
from gaitloop.choices import Walker
from gaitloop.control.impedance import Impedance, Phase
from gaitloop.control.phases import PhaseMachine
from gaitloop.control.schedule import SCHEDULES, body_scale, impedance_of
from gaitloop.legs.simulated.body import Body
from gaitloop.legs.simulated.gait import Gait
from gaitloop.legs.simulated.plant import (
    BUCKLE_LOAD,
    BUCKLE_RAD,
    FALL_DROP_M,
    MujocoPlant,
    Plant,
    PlantState,
)

BENCHMARK_SPEED_MPS = 1.1
SENSOR_NOISE_SD = np.array([0.01, 0.001, 0.02])
"""Load in body weights, angle in rad, and velocity in rad/s."""
FIVE_SEGMENT_KNEE = ((336, 6.2, 7.4), (243, 3.0, 15.7), (22.5, 1.26, 45.4), (33, 4.2, 10.6))
LONGEST_STRIDE_TICKS = 4 * RATE_HZ


@dataclass
class WalkedStride:
    """From one swing onset to the next, an entry a tick, as the leg's sensors gave them."""

    phases: list[Phase] = field(default_factory=list)
    knee_rad: list[float] = field(default_factory=list)
    fell: bool = False
    buckled: bool = False


class BenchmarkWalk:
    """`noise` multiplies both the gait's noise and the sensors'."""

    def __init__(
        self,
        walker: Walker,
        body: Body,
        seed: int | np.random.Generator,
        *,
        slope_deg: float = 0.0,
        noise: float = 1.0,
        speed_mps: float = BENCHMARK_SPEED_MPS,
        engine: type[Plant] = MujocoPlant,
    ) -> None:
        self._walker, self._body, self._slope_deg, self._noise = walker, body, slope_deg, noise
        self._rng = np.random.default_rng(seed)
        self._speeds = np.full(2 * RATE_HZ, speed_mps)
        self._plant = engine(walker, body, slope_deg)
        self._plant.set_belt(speed_mps)

        scale = body_scale(body.mass_kg, body.height_m)
        legs = [SCHEDULES["sim"].walking(phase, speed_mps, scale) for phase in Phase]
        self.nominal_knee = tuple(leg.knee for leg in legs)
        """By phase, scaled to this body: what a tuner's offsets apply to."""
        self._ankle: Sequence[Impedance | None] = [leg.ankle for leg in legs]
        if walker == "five-segment":
            self.nominal_knee = tuple(map(impedance_of, FIVE_SEGMENT_KNEE, (scale, scale, 1, 1)))
            self._ankle = [None] * len(Phase)
        self.restart()

    def restart(self) -> None:
        """Put the wearer back in mid-swing, as after a fall. The gait settles in three strides."""
        self._gait = Gait(
            self._walker, self._body, self._rng,
            cycle=0.75, slope_deg=self._slope_deg, noise=self._noise,
        )  # fmt: skip
        before, pose = self._gait.plan(self._speeds[:2])
        self._plant.place(pose, (pose - before) / TICK_S, math.radians(54))
        self._machine = PhaseMachine(phase=Phase.SWING_EXTENSION)
        self._ticks = self._walk()

    def stride(self, knee: Sequence[Impedance]) -> WalkedStride:
        """Walk on to the next swing onset with this impedance in each phase. A fall ends it."""
        stride, machine = WalkedStride(), self._machine
        weight_n, phase = self._body.mass_kg * GRAVITY_MPS2, machine.phase
        self._plant.hold(knee[phase], self._ankle[phase])
        for _, (state, noise) in zip(range(LONGEST_STRIDE_TICKS), self._ticks, strict=False):
            load_n, knee_rad, knee_radps, _, drop_m = state
            load = load_n / weight_n
            if knee_rad > BUCKLE_RAD and load > BUCKLE_LOAD:
                stride.buckled = True
            if drop_m > FALL_DROP_M:
                stride.fell = True
                break
            knee_rad += noise[1]
            stride.phases.append(phase)
            stride.knee_rad.append(knee_rad)
            if machine.step(load + noise[0], knee_rad, knee_radps + noise[2]) != phase:
                phase = machine.phase
                if phase == Phase.SWING_FLEXION:
                    break
                self._plant.hold(knee[phase], self._ankle[phase])
        return stride

    def _walk(self) -> Iterator[tuple[PlantState, list[float]]]:
        # The fourth draw is spare: without it, a seed would not give its documented results.
        noise_sd = self._noise * np.append(SENSOR_NOISE_SD, 0)
        while True:
            plan = self._gait.plan(self._speeds)
            noise = noise_sd * self._rng.standard_normal((len(plan), len(noise_sd)))
            yield from zip(self._plant.follow(plan), noise.tolist(), strict=True)
