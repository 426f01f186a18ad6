"""A walker's physics, behind an interface that names no engine."""

import math
from collections.abc import Iterator
from typing import Protocol

import mujoco
import numpy as np

from gaitloop.channels import TICK_S
from gaitloop.choices import Walker
from gaitloop.control.impedance import Impedance
from gaitloop.legs.simulated.body import Body
from gaitloop.legs.simulated.gait import SERVOS, Array
from gaitloop.legs.simulated.model import STEP_S, build_xml

FALL_DROP_M = 0.15
BUCKLE_RAD = math.radians(40)
BUCKLE_LOAD = 0.5
"""A buckle is a knee past `BUCKLE_RAD` under more than this share of the body's weight."""

PlantState = tuple[float, float, float, float, float]
"""Without noise: the load in N, the knee's angle and velocity, the intact knee's angle, and how
far the pelvis is below its standing height, in m."""

# The bindings install a profiling clock, and reading it takes a quarter of each step.
mujoco.mj_resetCallbacks()


class Plant(Protocol):
    def __init__(self, walker: Walker, body: Body, slope_deg: float) -> None: ...

    def place(self, pose: Array, velocity: Array, knee_rad: float) -> None:
        """Set the servos' joints (a row of a plan) and the knee, the lowest foot just touching."""

    def set_belt(self, speed_mps: float) -> None: ...

    def hold(self, knee: Impedance, ankle: Impedance | None = None) -> None:
        """The prosthesis follows this impedance law until the next call."""

    def follow(self, plan: Array) -> Iterator[PlantState]:
        """Advance one tick for each row of `Gait.plan`, as each state is asked for."""


class MujocoPlant:
    def __init__(self, walker: Walker, body: Body, slope_deg: float = 0.0) -> None:
        self.model = mujoco.MjModel.from_xml_string(build_xml(walker, body, slope_deg))
        self.data = mujoco.MjData(self.model)
        self._servos = len(SERVOS[walker])
        self._joints = [self.joint(name) for name in SERVOS[walker]]
        self._bias = self.model.actuator_biasprm
        self._stiffness, self._damping = -self._bias[: self._servos, 1:3].T
        self._pose = np.zeros(self._servos)
        # The touch sensor, or else the force with which the shank pushes down on the load cell.
        self._load = (0, 1.0) if walker == "five-segment" else (2, -1.0)

    def joint(self, name: str) -> int:
        """Its index in `data.qpos` and `data.qvel`."""
        return self.model.joint(name).id

    def place(self, pose: Array, velocity: Array, knee_rad: float) -> None:
        model, data = self.model, self.data
        mujoco.mj_resetData(model, data)
        data.qpos[self._joints], data.qvel[self._joints] = pose, velocity
        data.qpos[self.joint("residual_knee")] = knee_rad
        data.act[:] = self._stiffness * pose + self._damping * velocity
        self._pose = pose
        mujoco.mj_kinematics(model, data)
        up = data.geom_xmat[0].reshape(3, 3)[:, 2]
        data.qpos[self.joint("z")] -= min(data.geom_xpos[1:] @ up - model.geom_size[1:, 0]) / up[2]
        mujoco.mj_forward(model, data)

    def set_belt(self, speed_mps: float) -> None:
        self.model.geom_surfacevel[0, 0] = -speed_mps

    def hold(self, knee: Impedance, ankle: Impedance | None = None) -> None:
        for row, law in enumerate((knee,) if ankle is None else (knee, ankle), self._servos):
            self._bias[row, 0] = law.stiffness_nm_per_rad * law.equilibrium_rad
            self._bias[row, 1] = -law.stiffness_nm_per_rad
            self._bias[row, 2] = -law.damping_nms_per_rad

    def follow(self, plan: Array) -> Iterator[PlantState]:
        model, data = self.model, self.data
        # A servo's force is act - kp q - kd q', and its act is the integral of its ctrl.
        velocity = (plan - np.vstack((self._pose, plan[:-1]))) / TICK_S
        act = self._stiffness * plan + self._damping * velocity
        rates = (act - np.vstack((data.act, act[:-1]))) / TICK_S
        self._pose = plan[-1]
        ctrl = data.ctrl[: self._servos]
        position, speed, sensor = data.qpos.item, data.qvel.item, data.sensordata.item
        knee, intact, z = self.joint("residual_knee"), self.joint("intact_knee"), self.joint("z")
        (load, sign), steps = self._load, round(TICK_S / STEP_S)
        for rate in rates:
            ctrl[:] = rate
            mujoco.mj_step(model, data, steps)
            yield sign * sensor(load), position(knee), speed(knee), position(intact), -position(z)
