"""Finding a joint's zero, a tick at a time.

The SDK's routine waits on the keyboard, has no time-out and leaves impedance mode. Here a soft
spring draws the joint to its lower stop, so the torque is bounded and the motor is never cut.
"""

import math
from collections import deque

from gaitloop.channels import RATE_HZ, TICK_S
from gaitloop.control.impedance import Impedance
from gaitloop.control.schedule import clamp

STIFFNESS_NM_PER_RAD, DAMPING_NMS_PER_RAD = 50.0, 1.5
PRESS_NM = 12.0
SPEED_RADPS = math.radians(25)
STOPPED_RAD, STOPPED_TICKS = math.radians(0.3), RATE_HZ // 2
TIME_OUT_TICKS = 15 * RATE_HZ


class Homing:
    """Presses the joint against its stop at `stop_rad`, then eases it to `rest_rad`."""

    def __init__(self, angle_rad: float, stop_rad: float, rest_rad: float) -> None:
        self.zero_rad: float | None = None
        """The raw angle at which the joint's own angle is zero, once the stop is found."""
        self.done = False
        self._stop_rad, self._rest_rad = stop_rad, rest_rad
        self._target_rad = angle_rad
        self._pressed: deque[float] = deque(maxlen=STOPPED_TICKS)

    def step(self, angle_rad: float) -> Impedance:
        """Both the angle and the answer's equilibrium are raw."""
        lead_rad, most_rad = PRESS_NM / STIFFNESS_NM_PER_RAD, SPEED_RADPS * TICK_S
        goal_rad = angle_rad - lead_rad if self.zero_rad is None else self.zero_rad + self._rest_rad
        self._target_rad = clamp(goal_rad, self._target_rad - most_rad, self._target_rad + most_rad)
        arrived = self._target_rad == goal_rad
        if self.zero_rad is not None:
            self.done = arrived
        elif arrived:
            self._pressed.append(angle_rad)
            held = len(self._pressed) == STOPPED_TICKS
            if held and max(self._pressed) - min(self._pressed) < STOPPED_RAD:
                self.zero_rad = angle_rad - self._stop_rad
        return Impedance(STIFFNESS_NM_PER_RAD, DAMPING_NMS_PER_RAD, self._target_rad)
