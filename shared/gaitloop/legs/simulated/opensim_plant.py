"""The five-segment walker in OpenSim: the check that a result is no artefact of one engine.

Axes: x forward, y up. The ground stands still and the tether's anchor moves, which to the wearer
is the same as a moving belt. Contact is Hunt-Crossley's, and the knee's torque is not limited.
"""

import math
from collections.abc import Iterator
from typing import Any

import numpy as np
import opensim as osim

from gaitloop.channels import GRAVITY_MPS2, TICK_S
from gaitloop.choices import Walker
from gaitloop.control.impedance import Impedance
from gaitloop.legs.simulated.body import Body
from gaitloop.legs.simulated.gait import SERVOS, Array
from gaitloop.legs.simulated.model import (
    KNEE_ARMATURE_KGM2,
    KNEE_RANGE_DEG,
    ROCKER_AHEAD_M,
    ROCKER_RADIUS_M,
    Segment,
    skeleton,
)
from gaitloop.legs.simulated.plant import PlantState

CONTACT_STIFFNESS_PA = 3e6
CONTACT_DISSIPATION_SPM = 2.0
SLIP_VELOCITY_MPS = 0.2
ACCURACY = 1e-2
KNEE_STOP_NM_PER_DEG, KNEE_STOP_NMS_PER_DEG = 30.0, 0.4

_UPWARD, _FORWARD, _BACKWARD = (0, 0, math.pi / 2), (0, 0, 0), (0, math.pi, 0)

# Otherwise the library writes opensim.log into the user's folder.
osim.Logger.removeFileSink()
osim.Logger.setLevelString("error")


class OpenSimPlant:
    def __init__(self, walker: Walker, body: Body, slope_deg: float = 0.0) -> None:
        bones, slope = skeleton(walker, body), math.radians(slope_deg)
        self._model = model = osim.Model()
        model.setGravity(osim.Vec3(0, -GRAVITY_MPS2, 0))
        self._up = np.array([-math.sin(slope), math.cos(slope), 0])
        ground = model.getGround()
        floor = osim.ContactHalfSpace(osim.Vec3(0), osim.Vec3(0, 0, slope - math.pi / 2), ground)
        floor.setName("floor")
        model.addContactGeometry(floor)

        cart = self._link("x", osim.SliderJoint, ground, bones.hip_height_m, (0, 0, slope))
        pelvis = self._link("z", osim.SliderJoint, cart, 0, _UPWARD, mass_kg=bones.trunk_kg)
        self._rockers: list[tuple[Any, Any]] = []
        sides = zip(("residual", "intact"), bones.thighs, bones.shanks, strict=True)
        self._contact, _ = (self._leg(*side, pelvis) for side in sides)
        self._add_knee_rotor()

        # A servo is a spring and damper toward zero, plus the force that moves their rest point.
        gains = bones.servo_gains | {"x": bones.tether}
        self._names = (*SERVOS[walker], "x")
        self._stiffness, self._damping = np.transpose([gains[name] for name in self._names])
        self._servos = [self._servo(name, *gains[name]) for name in self._names]
        self._knee_law = self._spring("residual_knee", 0, 0)
        self._blank = osim.State(model.initSystem())
        self._belt_mps = 0.0

    def place(self, pose: Array, velocity: Array, knee_rad: float) -> None:
        self._state = state = osim.State(self._blank)
        self._pose = np.append(pose, 0.0)
        speeds = np.append(velocity, self._belt_mps)
        for name, value, speed in zip(self._names, self._pose, speeds, strict=True):
            self._coordinate(name).setValue(state, float(value), False)
            self._coordinate(name).setSpeedValue(state, float(speed))
        for name in ("residual_knee", "rotor"):
            self._coordinate(name).setValue(state, knee_rad, False)
        self._model.realizePosition(state)
        centres = [shank.findStationLocationInGround(state, at) for shank, at in self._rockers]
        gap_m = min(centre.to_numpy() @ self._up for centre in centres) - ROCKER_RADIUS_M
        self._coordinate("z").setValue(state, float(-gap_m / self._up[1]), False)
        for servo in self._servos:
            servo.overrideActuation(state, True)

    def set_belt(self, speed_mps: float) -> None:
        self._belt_mps = speed_mps

    def hold(self, knee: Impedance, ankle: Impedance | None = None) -> None:
        self._knee_law.setStiffness(knee.stiffness_nm_per_rad)
        self._knee_law.setViscosity(knee.damping_nms_per_rad)
        self._knee_law.setRestLength(knee.equilibrium_rad)

    def follow(self, plan: Array) -> Iterator[PlantState]:
        knee, intact, height = map(self._coordinate, ("residual_knee", "intact_knee", "z"))
        for row in plan:
            before, self._pose = (
                self._pose,
                np.append(row, self._pose[-1] + self._belt_mps * TICK_S),
            )
            midway, velocity = (before + self._pose) / 2, (self._pose - before) / TICK_S
            forces = self._stiffness * midway + self._damping * velocity
            for servo, force in zip(self._servos, forces.tolist(), strict=True):
                servo.setOverrideActuation(self._state, force)
            state = self._advance()
            on_floor = self._contact.getRecordValues(state)
            load_n = -(on_floor.get(0) * self._up[0] + on_floor.get(1) * self._up[1])
            angle, speed = knee.getValue(state), knee.getSpeedValue(state)
            yield load_n, angle, speed, intact.getValue(state), -height.getValue(state)

    def _advance(self) -> Any:
        # A manager takes its state once, so each change of force needs a new one.
        manager = osim.Manager(self._model)
        manager.setWriteToStorage(False)
        manager.setPerformAnalyses(False)
        manager.setIntegratorAccuracy(ACCURACY)
        manager.initialize(self._state)
        self._state = osim.State(manager.integrate(self._state.getTime() + TICK_S))
        self._model.realizeDynamics(self._state)
        return self._state

    def _coordinate(self, name: str) -> Any:
        return self._model.getCoordinateSet().get(name)

    def _link(
        self,
        name: str,
        joint_type: Any,
        parent: Any,
        above_parent_m: float,
        axis: tuple[float, float, float],
        mass_kg: float = 0.0,
        centre_m: float = 0.0,
        inertia_kgm2: float = 0.0,
    ) -> Any:
        """A body on a joint of one coordinate. `axis` turns the joint's frame on both sides."""
        inertia = osim.Inertia(inertia_kgm2)
        child = osim.Body(f"{name}_body", mass_kg, osim.Vec3(0, -centre_m, 0), inertia)
        place, turn = osim.Vec3(0, above_parent_m, 0), osim.Vec3(*axis)
        joint = joint_type(f"{name}_joint", parent, place, turn, child, osim.Vec3(0), turn)
        joint.updCoordinate().setName(name)
        self._model.addBody(child)
        self._model.addJoint(joint)
        return child

    def _leg(self, side: str, thigh: Segment, shank: Segment, pelvis: Any) -> Any:
        """Gives the force of its contact with the floor."""
        link = self._link(f"{side}_lift", osim.SliderJoint, pelvis, 0, _UPWARD)
        for joint, part, below_m, axis in (
            ("hip", thigh, 0.0, _FORWARD),
            ("knee", shank, thigh.length_m, _BACKWARD),
        ):
            mass = part.mass_kg, part.centre_m, part.inertia_kgm2
            link = self._link(f"{side}_{joint}", osim.PinJoint, link, -below_m, axis, *mass)
        centre = osim.Vec3(ROCKER_AHEAD_M, ROCKER_RADIUS_M - shank.length_m, 0)
        self._rockers.append((link, centre))
        self._model.addContactGeometry(osim.ContactSphere(ROCKER_RADIUS_M, centre, link, side))
        contact = osim.HuntCrossleyForce()
        contact.addGeometry("floor")
        contact.addGeometry(side)
        contact.setStiffness(CONTACT_STIFFNESS_PA)
        contact.setDissipation(CONTACT_DISSIPATION_SPM)
        contact.setStaticFriction(1.0)
        contact.setDynamicFriction(1.0)
        contact.setTransitionVelocity(SLIP_VELOCITY_MPS)
        self._add_force(contact, f"{side}_contact")
        return contact

    def _add_knee_rotor(self) -> None:
        """The motor's reflected inertia, as a flywheel geared to the knee; and the knee's stops."""
        ground = self._model.getGround()
        self._link("rotor", osim.PinJoint, ground, 0, _FORWARD, 1.0, 0, KNEE_ARMATURE_KGM2[0])
        gear, driver = osim.CoordinateCouplerConstraint(), osim.ArrayStr()
        driver.append("residual_knee")
        gear.setIndependentCoordinateNames(driver)
        gear.setDependentCoordinateName("rotor")
        gear.setFunction(osim.LinearFunction(1, 0))
        self._model.addConstraint(gear)
        (lowest, highest), stiffness = KNEE_RANGE_DEG, KNEE_STOP_NM_PER_DEG
        stops = osim.CoordinateLimitForce(
            "residual_knee", highest, stiffness, lowest, stiffness, KNEE_STOP_NMS_PER_DEG, 0.5
        )
        self._add_force(stops, "knee_stops")

    def _servo(self, name: str, stiffness: float, damping: float) -> Any:
        self._spring(name, stiffness, damping)
        return self._add_force(osim.CoordinateActuator(name), f"{name}_servo")

    def _spring(self, name: str, stiffness: float, damping: float) -> Any:
        spring = osim.SpringGeneralizedForce(name)
        spring.setStiffness(float(stiffness))
        spring.setViscosity(float(damping))
        return self._add_force(spring, f"{name}_spring")

    def _add_force(self, force: Any, name: str) -> Any:
        force.setName(name)
        self._model.addForce(force)
        return force
