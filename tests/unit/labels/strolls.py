"""A foot whose path is a formula, so that every stride's speed is known by hand."""

from dataclasses import dataclass, replace

import numpy as np
from scipy.spatial.transform import Rotation

from gaitloop.channels import GRAVITY_MPS2, LOAD, imu_channels
from gaitloop.recordings.recording import Recording

FINE = 10
"""The path is differentiated at this many steps a tick."""


@dataclass(frozen=True)
class Step:
    length_m: float = 1.2
    stance_s: float = 0.6
    swing_s: float = 0.6
    rise_m: float = 0.0
    turn_rad: float = 0.0
    caught: bool = False
    """The toe hits something, and the foot all but stops in mid-swing."""


def ease(share):
    return share**3 * (10 - 15 * share + 6 * share**2)


def stroll(steps, noise=1.0):
    """Foot IMU and load; the reference is each step's length over its time."""
    parts, origin, heading = [], np.zeros(3), 0.0
    for step in [*steps, Step(0, 2.0, 0)]:
        swing = np.linspace(0, 1, round(step.swing_s * 100 * FINE), endpoint=False)
        share = np.concatenate([np.zeros(round(step.stance_s * 100 * FINE)), swing])
        way = ease(share)
        if step.caught:
            way = (ease((2 * share).clip(0, 1)) + ease((2 * share - 1).clip(0, 1))) / 2
        ahead = step.length_m * np.array([np.cos(heading), np.sin(heading), 0])
        ahead[2] = step.rise_m
        position = origin + np.outer(way, ahead)
        position[:, 2] += 0.1 * np.sin(np.pi * share) ** 4
        pitch = np.sin(2 * np.pi * share) * np.sin(np.pi * share)
        speed = step.length_m / (step.stance_s + step.swing_s)
        extras = [heading + step.turn_rad * way, pitch, 700.0 * (share == 0), share * 0 + speed]
        parts.append(np.column_stack([position, *extras]))
        origin, heading = origin + ahead, heading + step.turn_rad
    path, step_s = np.vstack(parts), 0.01 / FINE
    attitude = Rotation.from_euler("ZY", path[:, 3:5])
    acceleration = np.gradient(np.gradient(path[:, :3], step_s, axis=0), step_s, axis=0)
    acc = attitude[:-1:FINE].inv().apply(acceleration[:-1:FINE] + np.array([0, 0, GRAVITY_MPS2]))
    gyr = (attitude[:-1:FINE].inv() * attitude[1::FINE]).as_rotvec() / step_s
    imu = np.hstack([acc, gyr])
    imu += noise * np.repeat([0.03, 0.003], 3) * np.random.default_rng(0).normal(size=imu.shape)
    values = np.column_stack([imu, path[:-1:FINE, 5]]).astype(np.float32)
    time_s = np.arange(len(values)) / 100
    return Recording("stroll", time_s, (*imu_channels("foot"), LOAD), values, path[:-1:FINE, 6])


def only(recording, *prefixes):
    channels = tuple(name for name in recording.channels if name.startswith(prefixes))
    return replace(recording, channels=channels, values=recording.select(channels))


def remounted(recording, rotation_vector):
    """Of a recording with one IMU."""
    turned = Rotation.from_rotvec(rotation_vector).apply(recording.values.reshape(-1, 3))
    return replace(recording, values=turned.reshape(-1, 6).astype(np.float32))
