"""The simulated leg's 28 channels and the intact knee, as they are mounted on one wearer."""

import math

import mujoco
import numpy as np

from gaitloop.channels import CHANNELS, GRAVITY_MPS2, INTACT_KNEE, SEGMENTS, TICK_S
from gaitloop.choices import Side
from gaitloop.legs.simulated.gait import Array
from gaitloop.legs.simulated.plant import MujocoPlant

SIMULATED_CHANNELS = (*CHANNELS, INTACT_KNEE)
MOUNTING_SD_RAD = {"thigh": math.radians(22), "shank": math.radians(17), "foot": math.radians(17)}
"""About each axis. Wide, so that a new wearer is as strange to a network as a new person is."""
MOUNTING_SD_M = 0.02
PYLON_TWIST_SD_RAD = math.radians(8)


def _by_channel(
    acc: float, gyr: float, force: float, moment: float, angle: float, velocity: float
) -> Array:
    imus = [acc, gyr] * len(SEGMENTS)
    return np.array([*np.repeat([*imus, force, moment], 3), *[angle] * 2, *[velocity] * 2, angle])


BIAS_SD = _by_channel(acc=0.05, gyr=0.005, force=4, moment=0.5, angle=0.005, velocity=0)
GAIN_SD = _by_channel(acc=0.004, gyr=0.004, force=0.02, moment=0.03, angle=0, velocity=0)


class Sensors:
    """An IMU gives the mean over the tick, as a real one's own filter does.

    It is worked out from the motion itself: MuJoCo's accelerometer leaves out the integrator's
    implicit damping, so its integral is not the foot's path.
    """

    def __init__(
        self,
        plant: MujocoPlant,
        side: Side,
        weight_n: float,
        mounting: np.random.Generator,
        noise: np.random.Generator,
    ) -> None:
        self._data, self._noise = plant.data, noise
        self._sites = np.array([plant.model.site(f"residual_{part}").id for part in SEGMENTS])
        self._joints = np.array([plant.joint(f"residual_{name}") for name in ("knee", "ankle")])
        self._intact_knee = plant.joint("intact_knee")
        plant.model.site_pos[self._sites] += mounting.normal(0, MOUNTING_SD_M, (len(SEGMENTS), 3))

        count = len(SIMULATED_CHANNELS)
        self._mixing = np.eye(count)
        for index, part in enumerate(SEGMENTS):
            rotation = _rotation(mounting.normal(0, MOUNTING_SD_RAD[part], 3))
            imu = slice(6 * index, 6 * index + 6)
            self._mixing[imu, imu] = np.kron(np.eye(2), rotation)
        twist = _rotation(np.array([0, 0, mounting.normal(0, PYLON_TWIST_SD_RAD)]))
        self._mixing[18:24, 18:24] = np.kron(np.eye(2), twist)
        gain = 1 + GAIN_SD * mounting.standard_normal(count)
        gain[18:24] *= -1  # The load cell gives the foot's push on the shank; MuJoCo, the reverse.
        if side == "left":
            gain[:24] *= np.tile([1, -1, 1, -1, 1, -1], 4)
        self._mixing *= gain[:, None]
        self._bias = BIAS_SD * mounting.standard_normal(count)
        self._noise_sd = _by_channel(
            acc=0.05, gyr=0.005, force=0.01 * weight_n, moment=0.3, angle=0.001, velocity=0.02
        )
        self._true = np.zeros(count)
        self._last = self._motion()

    def read(self) -> dict[str, float]:
        """Call once after each tick of the plant."""
        true, data = self._true, self._data
        (last_axes, last_velocity), (axes, velocity) = self._last, self._motion()
        self._last = axes, velocity
        force = (velocity - last_velocity) / TICK_S
        force[:, 0, 2] += GRAVITY_MPS2
        turn = (last_axes.transpose(0, 2, 1) @ axes).reshape(-1, 9)
        imus = true[:18].reshape(-1, 6)
        imus[:, :3] = (force @ (last_axes + axes))[:, 0] / 2
        imus[:, 3:] = (turn.take((7, 2, 3), 1) - turn.take((5, 6, 1), 1)) / (2 * TICK_S)
        true[18:24] = data.sensordata[:6]
        true[24:26], true[26:28] = data.qpos[self._joints], data.qvel[self._joints]
        true[28] = data.qpos[self._intact_knee]
        sensed = self._mixing @ true + self._bias
        sensed += self._noise_sd * self._noise.standard_normal(len(true))
        return dict(zip(SIMULATED_CHANNELS, sensed.tolist(), strict=True))

    def _motion(self) -> tuple[Array, Array]:
        """Each IMU's axes and velocity, in the room."""
        axes = self._data.site_xmat.take(self._sites, 0).reshape(-1, 3, 3)
        return axes, self._data.sensordata[6:].reshape(-1, 1, 3).copy()


def _rotation(vector_rad: Array) -> Array:
    quaternion, matrix = np.array([1.0, 0, 0, 0]), np.empty(9)
    mujoco.mju_quatIntegrate(quaternion, vector_rad, 1.0)
    mujoco.mju_quat2Mat(matrix, quaternion)
    return matrix.reshape(3, 3)
