"""A simulated person: their size and their way of walking."""

import math
from dataclasses import dataclass, replace

import numpy as np

from gaitloop.control.schedule import NOMINAL_HEIGHT_M, NOMINAL_MASS_KG


@dataclass(frozen=True)
class Body:
    """The defaults are the nominal wearer. Unitless fields are ratios to that wearer."""

    mass_kg: float = NOMINAL_MASS_KG
    height_m: float = NOMINAL_HEIGHT_M
    amplitude: float = 1.0
    cadence: float = 1.0
    thigh_offset_deg: float = 0.0
    thigh_harmonic_deg: float = 0.0
    thigh_harmonic_phase: float = 0.0
    residual_hip_gain: float = 1.0

    # The tuning benchmark leaves these at their defaults.
    stride_growth: float = 0.5
    """Stride length goes with speed to this power, and cadence makes up the rest."""
    swing_asymmetry: float = 0.0
    """The share by which the prosthetic side's thigh swings more, and the intact one's less."""
    step_delay: float = 0.0
    """The share of a stride by which the intact step comes late."""
    pelvis_roll: float = 1.0
    pelvis_yaw: float = 1.0

    @property
    def stature(self) -> float:
        return self.height_m / NOMINAL_HEIGHT_M


NOMINAL_BODY = Body()


def benchmark_body(seed: int | np.random.Generator) -> Body:
    """A wearer of the tuning benchmark, whose spread is fixed."""
    uniform = np.random.default_rng(seed).uniform
    height_m = uniform(1.55, 1.92)
    return Body(
        mass_kg=uniform(20, 29) * height_m**2,
        height_m=height_m,
        amplitude=uniform(0.95, 1.05),
        cadence=uniform(0.96, 1.04),
        thigh_offset_deg=uniform(-2, 2),
        thigh_harmonic_deg=uniform(0, 1.5),
        thigh_harmonic_phase=uniform(0, 1),
        residual_hip_gain=math.exp(uniform(math.log(0.8), math.log(1.25))),
    )


def cohort_body(rng: np.random.Generator) -> Body:
    """A wearer of the simulated leg: people differ in gait more than the benchmark's do."""
    stride = rng.uniform(0.85, 1.12)
    return replace(
        benchmark_body(rng),
        amplitude=stride,
        cadence=1 / stride,
        stride_growth=rng.uniform(0.42, 0.51),
        swing_asymmetry=rng.uniform(-0.04, 0.16),
        step_delay=rng.uniform(-0.015, 0.015),
        pelvis_roll=rng.uniform(0.6, 1.3),
        pelvis_yaw=rng.uniform(0.5, 2.0),
    )
