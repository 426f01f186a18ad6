"""How far an IMU travelled between two stances."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy.spatial.transform import Rotation

from gaitloop.channels import TICK_S

Array = NDArray[np.float64]


class Path(NamedTuple):
    position_m: Array
    length_sd_m: float


def orientations(gyr: Array) -> Array:
    turns = np.vstack([np.zeros(3), (gyr[1:] + gyr[:-1]) * (TICK_S / 2)])
    rotations = Rotation.from_rotvec(turns).as_matrix()
    span = 1
    while span < len(rotations):
        rotations[span:] = rotations[:-span] @ rotations[span:]
        span *= 2
    return rotations


def integral(values: Array) -> Array:
    return (np.cumsum(values, axis=0) - (values + values[0]) / 2) * TICK_S


def foot_path(acc: Array, gyr: Array, stance: NDArray[np.bool_]) -> Path:
    force = np.einsum("nij,nj->ni", orientations(gyr), acc)
    drifting = integral(force)
    jerk = np.linalg.norm(np.diff(force, axis=0, prepend=force[:1]), axis=1)
    walk = np.cumsum(1e-6 + (0.002 * jerk) ** 2)
    rate = np.convolve(np.linalg.norm(gyr, axis=1), np.ones(5) / 5, "same")
    still = np.flatnonzero(stance)
    time = np.arange(len(acc)) * TICK_S
    kernel = np.minimum.outer(walk, walk[still]) + 100 * (1 + np.outer(time, time[still]))
    noise = np.diag((0.005 + 0.1 * rate[still]) ** 2)
    drift = kernel @ np.linalg.solve(kernel[still] + noise, drifting[still])
    return Path(integral(drifting - drift), 0.03)
