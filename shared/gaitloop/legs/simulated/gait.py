"""What the wearer means to do: target angles for the joints that they still have.

The curves are Fourier fits to the normal gait in OpenSim's tutorial. No engine appears here.
"""

import math

import numpy as np
from numpy.typing import NDArray

from gaitloop.channels import TICK_S
from gaitloop.choices import Walker
from gaitloop.legs.simulated.body import Body

Array = NDArray[np.float64]

_SAGITTAL = ("residual_hip", "intact_hip", "intact_knee", "residual_lift", "intact_lift")
SERVOS: dict[Walker, tuple[str, ...]] = {
    "five-segment": _SAGITTAL,
    "knee-ankle": (
        *_SAGITTAL, "intact_ankle", "roll", "yaw", "residual_adduction", "intact_adduction",
    ),
}  # fmt: skip
"""The columns of a plan: radians, flexion positive; a lift is in metres up."""

STRIDE_LENGTH_M: dict[Walker, float] = {"five-segment": 1.38, "knee-ankle": 1.42}
JOINT_AMPLITUDE: dict[Walker, float] = {"five-segment": 1.0, "knee-ankle": 1.05}
SLOWEST_CADENCE_MPS = 0.3
"""Below this speed steps get shorter, and no slower."""
STEP_NOISE_SD = np.array([0.01, 0.0075, 0.25])
"""Amplitude, cadence, and the thigh's offset in degrees."""

# Degrees: the mean, then cosine and sine terms from the first harmonic on. 0 is heel strike.
_CURVES = {
    "thigh": (
        5.69,
        (20.83, -3.70, 0.08, -0.16, -0.18, 0.09),
        (-3.80, -0.49, 1.55, -0.12, 0.21, -0.01),
    ),
    "knee": (
        20.31,
        (-1.81, -13.84, 0.01, -0.70, -0.34, 0.24),
        (-19.38, 8.29, 4.51, 0.50, 0.81, 0.15),
    ),
    "ankle": (
        1.12,
        (-2.31, 0.90, -3.59, 1.84, -0.39, 0.35, 0.42),
        (5.02, -5.81, 0.52, -0.05, -1.08, 0.39, -0.50),
    ),
    "roll": (0.0, (-1.65, 0, 1.07), (-2.63, 0, -0.26)),
    "yaw": (0.0, (1.61, 0, 0.62, 0, 0.26), (2.67, 0, -0.12, 0, 0.14)),
}
_GRID = np.linspace(0, 1, 2001)


def _tabulate(mean: float, cosines: tuple[float, ...], sines: tuple[float, ...]) -> Array:
    angles = 2 * np.pi * np.outer(_GRID, np.arange(1, len(cosines) + 1))
    return mean + np.cos(angles) @ cosines + np.sin(angles) @ sines


_TABLES = {name: _tabulate(*terms) for name, terms in _CURVES.items()}


def normal_curve_deg(name: str, cycle: Array) -> Array:
    """`thigh`, `knee`, `ankle`, `roll` or `yaw`, at shares of a stride from 0 to 1."""
    return np.interp(cycle, _GRID, _TABLES[name])


def _bump(cycle: Array, centre: float, width: float, power: int = 2) -> Array:
    return np.exp(-((((cycle - centre + 0.5) % 1 - 0.5) / width) ** power))


class Gait:
    def __init__(
        self,
        walker: Walker,
        body: Body,
        rng: np.random.Generator,
        *,
        cycle: float,
        slope_deg: float = 0.0,
        noise: float = 1.0,
    ) -> None:
        self.cycle = cycle
        """Strides so far: whole at the prosthetic heel strike."""
        self._walker, self._body, self._rng = walker, body, rng
        self._slope_deg, self._noise = slope_deg, noise
        self._step = math.floor(2 * cycle)
        self._last_step_noise = self._step_noise = np.zeros(3)

    def plan(self, speeds_mps: Array, hurry: float = 1.0) -> Array:
        """Targets for the coming ticks, a row a speed, but no further than this step's end.

        `hurry` scales the cadence; at 0 the wearer holds their pose.
        """
        if (step := math.floor(2 * self.cycle)) != self._step:
            self._step, self._last_step_noise = step, self._step_noise
            self._step_noise = self._noise * STEP_NOISE_SD * self._rng.standard_normal(3)
        amplitude, stride_s = self._stride(speeds_mps)
        cadence = hurry * self._body.cadence * (1 + self._step_noise[1]) / stride_s
        cycles = self.cycle + np.cumsum(cadence) * TICK_S
        cycles = cycles[: np.searchsorted(cycles, (step + 1) / 2) + 1]
        self.cycle = float(cycles[-1])
        # A step's noise comes in over its first fifth, since a person's joints do not jump.
        blend = np.minimum((2 * cycles - step) * 5, 1)[:, None]
        noise = self._last_step_noise + blend * (self._step_noise - self._last_step_noise)
        return self._pose(cycles, amplitude[: len(cycles)], 1 + noise[:, 0], noise[:, 2])

    def _stride(self, speeds_mps: Array) -> tuple[Array, Array]:
        stature = self._body.stature
        paced_mps = np.maximum(speeds_mps, SLOWEST_CADENCE_MPS)
        amplitude = (paced_mps / (1.25 * math.sqrt(stature))) ** self._body.stride_growth
        stride_s = STRIDE_LENGTH_M[self._walker] * stature * amplitude / paced_mps
        return amplitude * speeds_mps / paced_mps, stride_s

    def _pose(self, cycles: Array, stride: Array, wobble: Array, thigh_offset_deg: Array) -> Array:
        body, has_feet = self._body, self._walker == "knee-ankle"
        amplitude = stride * wobble * body.amplitude * JOINT_AMPLITUDE[self._walker]
        # One row a side: prosthetic, then intact.
        own = (cycles + np.array([[0], [0.5 - body.step_delay]])) % 1
        read = own
        if has_feet:  # Slow gait spends longer in stance.
            read = own - 0.05 * np.maximum(0, 1 - stride) * np.sin(np.pi * own) ** 2
        climb = 2 * self._slope_deg * _bump(own, 0, 0.3) if self._slope_deg else np.zeros((2, 1))

        swing = normal_curve_deg("thigh", read) - 4
        swing += body.thigh_harmonic_deg * np.cos(4 * np.pi * (read - body.thigh_harmonic_phase))
        swing *= 1 + body.swing_asymmetry * np.array([[1], [-1]])
        thighs = 4 + amplitude * swing + body.thigh_offset_deg + thigh_offset_deg + climb
        knee_amplitude = amplitude + 0.75 * (1 - amplitude) * _bump(read[1], 0.73, 0.17, power=4)
        knee = knee_amplitude * normal_curve_deg("knee", read[1]) + climb[1]
        if has_feet:
            # In short steps the trailing knee gives way early. Kept straight, that leg's push-off
            # would lift the prosthesis off the belt again just after it had landed.
            knee += 38 * np.clip(1 - amplitude, 0, 1.5 * amplitude) * _bump(own[1], 0.53, 0.1)

        pose = np.empty((len(SERVOS[self._walker]), len(cycles)))
        pose[:2], pose[2] = np.radians(thighs), np.radians(knee)
        pose[3], pose[4] = 0.025 * _bump(own[0], 0.80, 0.12), 0.020 * _bump(own[1], 0.84, 0.11)
        if has_feet:
            pose[5] = np.radians((0.4 + 0.6 * amplitude) * normal_curve_deg("ankle", read[1]))
            pose[6] = np.radians(amplitude * body.pelvis_roll * normal_curve_deg("roll", own[0]))
            pose[7] = np.radians(amplitude * body.pelvis_yaw * normal_curve_deg("yaw", own[0]))
            pose[8:] = -pose[6]
        return pose.T
