"""Telling swing from stance as it happens, whichever way a sensor is mounted."""

import math
from abc import ABC, abstractmethod
from collections import deque
from collections.abc import Sequence
from dataclasses import dataclass

from gaitloop.channels import LOAD, gyr_channels
from gaitloop.errors import InputError

MIN_SWING = 15
"""Ticks. Anything shorter is a wobble in stance."""
BOUNCE = 35
"""A swing that resumes within this many ticks, before it is closed, had not ended."""
MAX_SETTLE = 45
MAX_STANCE = 150
"""Ticks of a longer stance that are of use to the next swing."""


class SwingDetector(ABC):
    channels: tuple[str, ...]
    swinging = False

    @abstractmethod
    def update(self, values: Sequence[float]) -> None:
        """Set `swinging` from one tick's values of `channels`."""

    def settle(self, last_stance: int) -> int:
        """Ticks from a swing's end until the foot has lain flat for a while."""
        return min(MAX_SETTLE, max(BOUNCE, 3 * last_stance // 4))


class LoadDetector(SwingDetector):
    """The leg swings while it bears no weight."""

    UNLOADED_N, LOADED_N = 60.0, 100.0
    channels = (LOAD,)

    def update(self, values: Sequence[float]) -> None:
        self.swinging = values[0] < (self.LOADED_N if self.swinging else self.UNLOADED_N)


class FootDetector(SwingDetector):
    """The foot turns from heel-off until it lies flat again."""

    WINDOW = 8
    FLAT_RADPS, TURNING_RADPS = 1.0, 1.5
    channels = gyr_channels("foot")

    def __init__(self) -> None:
        self._rates: deque[float] = deque(maxlen=self.WINDOW)

    def update(self, values: Sequence[float]) -> None:
        self._rates.append(math.hypot(*values))
        limit = self.FLAT_RADPS if self.swinging else self.TURNING_RADPS
        self.swinging = sum(self._rates) > limit * self.WINDOW

    def settle(self, last_stance: int) -> int:
        return 10


class ShankDetector(SwingDetector):
    """The shank turns one way about its main axis in stance, and back, more briefly, in swing."""

    SMOOTHING = 0.3
    FORGETTING = 0.998
    MOVING_RADPS, SWINGING_RADPS = 0.15, 0.6
    channels = gyr_channels("shank")

    def __init__(self) -> None:
        self._rate = (0.0, 0.0, 0.0)
        self._axis = (1e-3, 2e-3, 3e-3)
        self._time_forward = 0.0

    def update(self, values: Sequence[float]) -> None:
        (x, y, z), (ax, ay, az), keep = self._rate, self._axis, self.FORGETTING
        x += self.SMOOTHING * (values[0] - x)
        y += self.SMOOTHING * (values[1] - y)
        z += self.SMOOTHING * (values[2] - z)
        self._rate = x, y, z
        rate = (x * ax + y * ay + z * az) / math.hypot(ax, ay, az)
        if math.hypot(x, y, z) > self.MOVING_RADPS:
            # Oja's rule: the axis tends to the rates' first principal component.
            self._axis = keep * ax + rate * x, keep * ay + rate * y, keep * az + rate * z
            self._time_forward = keep * self._time_forward + math.copysign(1, rate)
        if self._time_forward > 0:
            rate = -rate
        self.swinging = rate > (0 if self.swinging else self.SWINGING_RADPS)


@dataclass(slots=True)
class Swing:
    """Ticks: the stance before it began at `stood`."""

    stood: int
    lifted: int
    landed: int


class SwingCutter:
    """Uses the load cell, or else the foot's gyroscope, or else the shank's."""

    def __init__(self, channels: Sequence[str]) -> None:
        detectors = (LoadDetector(), FootDetector(), ShankDetector())
        usable = [each for each in detectors if set(each.channels) <= set(channels)]
        if not usable:
            raise InputError("strides need a load cell, a foot gyroscope or a shank gyroscope")
        self.detector = usable[0]
        self.restart(0)

    def restart(self, tick: int) -> None:
        """Nothing is known before this tick."""
        self._stood = tick
        self._lifted: int | None = None
        self._swing: Swing | None = None

    def step(self, tick: int, values: Sequence[float]) -> Swing | None:
        """The last swing, on every tick from when its foot has settled until `close` is called."""
        self.detector.update(values)
        if self.detector.swinging:
            if self._lifted is None:
                self._lifted = tick
            return None
        if self._lifted is not None:
            self._land(self._lifted, tick)
            self._lifted = None
        swing = self._swing
        if swing and tick - swing.landed >= self.detector.settle(swing.lifted - swing.stood):
            return swing
        return None

    def close(self) -> None:
        self._swing = None

    def _land(self, lifted: int, tick: int) -> None:
        if self._swing and lifted - self._swing.landed <= BOUNCE:
            self._swing.landed = self._stood = tick
        elif tick - lifted >= MIN_SWING:
            self._swing = Swing(max(self._stood, lifted - MAX_STANCE), lifted, tick)
            self._stood = tick
