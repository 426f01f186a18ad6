"""An IMU's path from one stance to the next, from that stretch of samples alone.

Integrated, the accelerometer gives velocity plus a drift: a constant, gravity's ramp, and a random
walk that moves most at impacts. In stance the sensor only rolls over a pivot some height below it,
so there the drift shows. Least squares finds the height, and a Gaussian process spreads the drift
over the swing. Nothing depends on the sensor's axes, or on the ground being level.
"""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray
from scipy.ndimage import uniform_filter1d
from scipy.spatial.transform import Rotation

from gaitloop.channels import GRAVITY_MPS2, TICK_S

Array = NDArray[np.float64]
Ticks = NDArray[np.intp]

WALK_MPS = 1e-3
"""The drift's step on a quiet tick."""
UNKNOWN = 10.0
"""The prior deviation of the drift's constant and of its ramp."""
GYRO_BIAS_RADPS = 0.01
"""A gyroscope's bias tilts gravity steadily, which bends the drift into a parabola."""
VERTICAL_DISCOUNT = 0.2
"""A rising heel lifts the pivot, so vertical motion says less about the sensor's height."""
UNREST_WINDOW = 9


@dataclass(frozen=True)
class Segment:
    """How a sensor on this part of the leg moves in stance."""

    height_m: float
    height_sd_m: float
    """What is known beforehand of the sensor's height over its pivot."""
    flat_share: tuple[float, float]
    """The part of stance in which the pivot may be at rest."""
    smoothing: int
    """Ticks, odd. Flesh shakes a sensor about no pivot at all, so that is averaged out."""
    impact_s: float
    """The drift's step per m/s^2 of bend in acceleration: 100 Hz is too coarse for an impact."""
    error_share: float
    """The length's error, as a share of the process's own deviation, whose priors are wide."""
    slip_sd_mps: Callable[[Array, Array], Array]
    """How fast the pivot itself may move, from the rate of turn and the departure from 1 g."""


def _foot_slip(rate_radps: Array, shake_mps2: Array) -> Array:
    unrest = rate_radps + 0.4 * shake_mps2
    return 0.003 + 0.1 * (unrest + unrest**2)


def _ankle_slip(rate_radps: Array, _: Array) -> Array:
    return 0.05 + 0.03 * rate_radps**2


SEGMENTS = {
    "foot": Segment(0.05, 0.005, (0, 1), 1, 2e-3, 0.2, _foot_slip),
    "shank": Segment(0.25, 0.5, (0.32, 0.8), 21, 2e-4, 1.4, _ankle_slip),
}
"""The better first."""


@dataclass(frozen=True)
class Path:
    """The pivot's motion along the line from one stance to the next, with a row a tick."""

    travel_m: Array
    velocity_mps: Array
    jolt_mps2: Array
    """How much acceleration changed within the tick."""
    length_sd_m: float
    slip_mps: float
    """The least speed in the second stance: near zero, if the foot has really landed."""
    misfit: float
    """Chi-squared for each value: how badly the two stances agree with the swing between."""
    gravity_mps2: float
    """As the drift implies it: far from 1 g, the samples do not add up."""
    turn_rad: float
    """About the vertical."""

    @property
    def length_m(self) -> float:
        return float(self.travel_m[-1])

    def reaches(self, share: float) -> float:
        """The row, with its fraction, at which this share of the length is first covered."""
        farthest = np.maximum.accumulate(self.travel_m)
        return float(np.interp(share * self.length_m, farthest, np.arange(len(farthest))))


def orientations(gyr: Array) -> Array:
    """Each tick's rotation from the first: a running product, by doubling."""
    turns = np.vstack([np.zeros(3), (gyr[1:] + gyr[:-1]) * (TICK_S / 2)])
    rotations = Rotation.from_rotvec(turns).as_matrix()
    span = 1
    while span < len(rotations):
        rotations[span:] = rotations[:-span] @ rotations[span:]
        span *= 2
    return rotations


def integral(values: Array) -> Array:
    return (np.cumsum(values, axis=0) - (values + values[0]) / 2) * TICK_S


def _norm(vectors: Array) -> Array:
    return np.sqrt((vectors * vectors).sum(axis=-1))


def _unit(vector: Array) -> Array:
    return vector / (_norm(vector) or 1.0)


def _mean(values: Array, window: int) -> Array:
    return uniform_filter1d(values, window, axis=0, mode="nearest")


def _flat_ticks(segment: Segment, lifted: int, landed: int, count: int) -> tuple[Ticks, Ticks]:
    """The second stance is not over yet, so it is taken to go as the first did."""
    first, last = (int(share * lifted) for share in segment.flat_share)
    stop = count - segment.smoothing // 2
    return np.arange(first, last, 2), np.arange(min(landed + first, stop - 10), stop, 2)


class _Drift:
    """The Gaussian process, which all three axes share."""

    def __init__(self, acc: Array, flat: Ticks, slip_sd_mps: Array, impact_s: float) -> None:
        curvature = _norm(np.diff(acc, 2, axis=0, prepend=acc[:1], append=acc[-1:]))
        self._walk = walk = np.cumsum(WALK_MPS**2 + (impact_s * curvature) ** 2)
        time_s = np.arange(len(acc)) * TICK_S
        bend = GRAVITY_MPS2 * GYRO_BIAS_RADPS / 2
        self._trends = trends = np.vander(time_s, 3) * (bend, UNKNOWN, UNKNOWN)
        self.kernel = np.minimum.outer(walk, walk[flat]) + trends @ trends[flat].T
        self.precision = np.linalg.inv(self.kernel[flat] + np.diag(slip_sd_mps**2))

    def sd_of_integral(self, rows: slice) -> float:
        walk, summed = self._walk[rows], self.kernel[rows].sum(axis=0)
        prior = walk @ np.arange(2 * len(walk) - 1, 0, -2)
        prior += np.sum(self._trends[rows].sum(axis=0) ** 2)
        return max(0.0, float(prior - summed @ self.precision @ summed)) ** 0.5 * TICK_S


def trace(imu: Array, lifted: int, landed: int, segment: Segment) -> Path:
    """`imu` starts with a stance, swings from row `lifted` to row `landed`, and stands again."""
    acc, gyr = imu[:, :3], imu[:, 3:]
    before, after = _flat_ticks(segment, lifted, landed, len(imu))
    flat = np.concatenate([before, after])
    window = max(UNREST_WINDOW, segment.smoothing)
    slip_sd = segment.slip_sd_mps(
        _mean(_norm(gyr), window), _mean(np.abs(_norm(acc) - GRAVITY_MPS2), window)
    )
    rotations = orientations(gyr)
    force = np.einsum("nij,nj->ni", rotations, acc)
    drifting = integral(force)
    upright = _unit(slip_sd[flat] ** -2 @ acc[flat])
    rolling = np.einsum("nij,nj->ni", rotations, np.cross(gyr, upright))

    process = _Drift(acc, flat, slip_sd[flat], segment.impact_s)
    seen, lever = _mean(drifting, segment.smoothing)[flat], _mean(rolling, segment.smoothing)[flat]
    up = _unit(drifting[-1])
    weights = process.precision @ (lever - VERTICAL_DISCOUNT * np.outer(lever @ up, up))
    prior = segment.height_sd_m**-2
    height_m = (np.sum(weights * seen) + prior * segment.height_m) / (
        np.sum(weights * lever) + prior
    )
    observed = seen - height_m * lever
    pull = process.precision @ observed
    drift = process.kernel @ pull
    velocity = drifting - drift - height_m * rolling

    start, stop = (int(ticks[np.argmin(slip_sd[ticks])]) for ticks in (before, after))
    position = integral(velocity)[: stop + 1]
    position -= position[start]
    heading = _unit(position[stop])
    gravity = (drift[stop] - drift[start]) / ((stop - start) * TICK_S)
    turn = Rotation.from_matrix(rotations[stop] @ rotations[start].T).as_rotvec()
    return Path(
        travel_m=position @ heading,
        velocity_mps=velocity[: stop + 1] @ heading,
        jolt_mps2=_norm(np.diff(force[: stop + 1], axis=0, prepend=force[:1])),
        length_sd_m=segment.error_share * process.sd_of_integral(slice(start, stop)),
        slip_mps=float(_norm(velocity[after]).min()),
        misfit=float(np.mean(pull * observed)),
        gravity_mps2=float(_norm(gravity)),
        turn_rad=float(abs(turn @ _unit(gravity))),
    )
