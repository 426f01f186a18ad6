"""The walkers as MuJoCo models, sized to a body. The right leg is the prosthesis.

Axes: x forward, y left, z up.
"""

import math
from dataclasses import dataclass

from gaitloop.channels import SEGMENTS
from gaitloop.choices import Walker
from gaitloop.control.schedule import body_scale
from gaitloop.legs.simulated.body import Body
from gaitloop.legs.simulated.gait import SERVOS

STEP_S = 0.0025
PEAK_TORQUE_NM = 120.0
KNEE_RANGE_DEG = (-3, 110)
KNEE_ARMATURE_KGM2 = (0.05, 0.02)
ROCKER_RADIUS_M, ROCKER_AHEAD_M = 0.2, 0.025


@dataclass(frozen=True)
class Segment:
    mass_kg: float
    length_m: float
    centre_m: float
    """Of mass, below the joint above."""
    gyration: float = 0.323
    """The radius of gyration, as a share of the length."""

    @property
    def inertia_kgm2(self) -> float:
        """About the centre of mass, in the sagittal plane."""
        return self.mass_kg * (self.gyration * self.length_m) ** 2


@dataclass(frozen=True)
class Skeleton:
    """What any engine needs to build a walker. Pairs are (prosthetic, intact)."""

    trunk_kg: float
    hip_height_m: float
    thighs: tuple[Segment, Segment]
    shanks: tuple[Segment, Segment]
    servo_gains: dict[str, tuple[float, float]]
    """Stiffness and damping, by the names in `SERVOS`."""
    tether: tuple[float, float]
    """Fore and aft, in N/m and N s/m."""


def skeleton(walker: Walker, body: Body) -> Skeleton:
    """Human segments are shares of mass and height; the prosthesis weighs the same on everyone."""
    mass, height, has_feet = body.mass_kg, body.height_m, walker == "knee-ankle"
    thigh_m, shank_m = 0.245 * height, (0.246 if has_feet else 0.285) * height
    if has_feet:
        prosthetic = Segment(2.8, shank_m, 0.4 * shank_m, 0.302)
        intact = Segment(0.0465 * mass, shank_m, 0.433 * shank_m, 0.302)
    else:
        prosthetic = Segment(3.8, shank_m, 0.5 * shank_m, 0.33)
        intact = Segment(0.061 * mass, shank_m, 0.5 * shank_m, 0.33)
    hip_stiffness, hip_damping = (800, 35) if has_feet else (650, 30)
    gains = {
        "residual_hip": (hip_stiffness * body.residual_hip_gain, hip_damping),
        "intact_hip": (1500, 60),
        "intact_knee": (1500, 36),
        "residual_lift": (200_000, 3000),
        "intact_lift": (200_000, 3000),
        "intact_ankle": (600, 12),
        "roll": (3000, 100),
        "yaw": (1000, 40),
        "residual_adduction": (1500, 60),
        "intact_adduction": (1500, 60),
    }
    scale = body_scale(mass, height)
    return Skeleton(
        trunk_kg=0.678 * mass,
        hip_height_m=0.53 * height,
        thighs=(
            Segment(0.08 * mass, thigh_m, 0.433 * thigh_m),
            Segment(0.1 * mass, thigh_m, 0.433 * thigh_m),
        ),
        shanks=(prosthetic, intact),
        servo_gains={
            name: (gains[name][0] * scale, gains[name][1] * scale) for name in SERVOS[walker]
        },
        tether=(100, 250) if has_feet else (50, 150),
    )


def build_xml(walker: Walker, body: Body, slope_deg: float = 0.0) -> str:
    """The actuators are the servos in the order of `SERVOS`, then the knee, then any ankle."""
    bones, has_feet = skeleton(walker, body), walker == "knee-ankle"
    slope = math.radians(slope_deg)
    pelvis_joints = """
      <joint name="y" type="slide" axis="0 1 0" stiffness="2000" damping="400"/>
      <joint name="yaw" axis="0 0 1"/>
      <joint name="roll" axis="1 0 0"/>"""
    servos = "".join(
        f'<general joint="{name}" dyntype="integrator" biastype="affine" biasprm="0 {-kp} {-kd}"/>'
        for name, (kp, kd) in bones.servo_gains.items()
    )
    motors = "".join(
        f'<general joint="residual_{joint}" biastype="affine" '
        f'forcerange="{-PEAK_TORQUE_NM} {PEAK_TORQUE_NM}"/>'
        for joint in (("knee", "ankle") if has_feet else ("knee",))
    )
    imus = "".join(f'<framelinvel objtype="site" objname="residual_{part}"/>' for part in SEGMENTS)
    load_cell = '<force site="residual_load"/><torque site="residual_load"/>'
    # A foot must grip: on the rocker's softer contact it would creep 0.05 m/s along the belt, and
    # speeds from its IMU would be wrong by as much.
    friction = 'cone="elliptic" impratio="2"' if has_feet else ""
    solref, solimp = ("0.03 1", "0.05 0.98 0.012") if has_feet else ("0.05 1", "0.05 0.95 0.02")
    return f"""
<mujoco>
  <option timestep="{STEP_S}" integrator="implicitfast" {friction}/>
  <size memory="200K"/>
  <default>
    <geom contype="1" conaffinity="0" solref="{solref}" solimp="{solimp}"/>
  </default>
  <worldbody>
    <geom name="belt" type="plane" size="0 0 1" contype="0" conaffinity="1"
          euler="0 {-slope_deg} 0" surfacevel="-1 0 0 0 0 0"/>
    <body pos="0 0 {bones.hip_height_m}">
      <joint name="x" type="slide" axis="{math.cos(slope)} 0 {math.sin(slope)}"
             stiffness="{bones.tether[0]}" damping="{bones.tether[1]}"/>
      <joint name="z" type="slide" axis="0 0 1"/>
      {pelvis_joints if has_feet else ""}
      <inertial pos="0 0 0.2" mass="{bones.trunk_kg}" diaginertia="2 2 0.5"/>
      {_leg(0, bones, body, has_feet)}
      {_leg(1, bones, body, has_feet)}
    </body>
  </worldbody>
  <actuator>{servos}{motors}</actuator>
  <sensor>{load_cell + imus if has_feet else '<touch site="residual_load"/>'}</sensor>
</mujoco>"""


def _inertial(segment: Segment) -> str:
    inertia = segment.inertia_kgm2
    return (
        f'<inertial pos="0 0 {-segment.centre_m}" mass="{segment.mass_kg}" '
        f'diaginertia="{inertia} {inertia} {0.15 * inertia}"/>'
    )


def _leg(index: int, bones: Skeleton, body: Body, has_feet: bool) -> str:
    side = ("residual", "intact")[index]
    thigh, shank = bones.thighs[index], bones.shanks[index]
    adduction = f'<joint name="{side}_adduction" axis="1 0 0" armature="0.02"/>'
    rocker = f"""
      <site name="{side}_load" pos="0 0 {ROCKER_RADIUS_M - shank.length_m}" size="0.35"/>
      <geom pos="{ROCKER_AHEAD_M} 0 {ROCKER_RADIUS_M - shank.length_m}"
            size="{ROCKER_RADIUS_M}"/>"""
    return f"""
<body pos="0 {(-0.085, 0.085)[index]} 0">
  <joint name="{side}_lift" type="slide" axis="0 0 1"/>
  {adduction if has_feet else ""}
  <joint name="{side}_hip" axis="0 -1 0" armature="0.02"/>
  {_inertial(thigh)}
  <site name="{side}_thigh" pos="0.06 0 {-0.6 * thigh.length_m}"/>
  <body pos="0 0 {-thigh.length_m}">
    <joint name="{side}_knee" axis="0 1 0" range="{KNEE_RANGE_DEG[0]} {KNEE_RANGE_DEG[1]}"
           armature="{KNEE_ARMATURE_KGM2[index]}"/>
    {_inertial(shank)}
    <site name="{side}_shank" pos="0.03 0 {-0.3 * shank.length_m}"/>
    {_foot(index, shank, body) if has_feet else rocker}
  </body>
</body>"""


def _foot(index: int, shank: Segment, body: Body) -> str:
    side = ("residual", "intact")[index]
    sole_m = 0.03 - 0.039 * body.height_m
    return f"""
<body pos="0 0 {-0.85 * shank.length_m}">
  <inertial pos="0 0 0" mass="0.05" diaginertia="1e-4 1e-4 1e-4"/>
  <site name="{side}_load"/>
  <body pos="0 0 {-0.15 * shank.length_m}">
    <joint name="{side}_ankle" axis="0 -1 0" range="-35 30" armature="{(0.05, 0.01)[index]}"/>
    <inertial pos="0.04 0 -0.035" mass="{(1.0, 0.0145 * body.mass_kg)[index]}"
              diaginertia="0.001 0.005 0.005"/>
    <site name="{side}_foot" pos="0.06 0 -0.02"/>
    <geom pos="{-0.04 * body.stature} 0 {sole_m}" size="0.03"/>
    <geom pos="{0.125 * body.stature} 0 {sole_m}" size="0.03"/>
  </body>
</body>"""
