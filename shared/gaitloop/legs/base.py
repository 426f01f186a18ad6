"""What the sensor service needs of a leg."""

from abc import ABC, abstractmethod
from dataclasses import dataclass, field
from typing import ClassVar

from gaitloop.control.impedance import LegImpedance
from gaitloop.errors import InputError
from gaitloop.profile import Wearer


@dataclass(slots=True)
class Reading:
    time_s: float
    """On the input's own clock."""
    sample: dict[str, float]
    """As the device gave it: it may hold NaN, which the guard takes out."""
    speed_ref_mps: float | None = None
    temperatures_c: dict[str, float] = field(default_factory=dict)
    """Of those known: `knee_winding`, `knee_case`, `ankle_winding`, `ankle_case`."""


class LegError(Exception):
    """The device failed to read or write."""


class Leg(ABC):
    bears_a_person: ClassVar[bool] = False
    """A real leg is never armed, homed or tuned unasked."""

    hardware: str
    """Names its gains and limits in `gaitloop.control`: `sim` or `osl`."""
    channels: tuple[str, ...]
    wearer: Wearer
    """With the mass and height filled in, where the leg knows them."""

    @abstractmethod
    def read(self) -> Reading | None:
        """The next tick's reading, without waiting for it; None when the walk is over."""

    @abstractmethod
    def apply(self, impedance: LegImpedance) -> None:
        """Hold this impedance until the next call."""

    def fit(self, wearer: Wearer) -> None:
        """Another person has put the leg on."""
        self.wearer = wearer

    def set_armed(self, armed: bool) -> None:  # noqa: B027
        """A simulated wearer walks only while the leg is armed."""

    def why_not_ready(self) -> str | None:
        """What stands in the way of arming, if anything."""
        return None

    def home(self) -> None:
        """Start finding the joints' zero; `why_not_ready` tells when it is done."""
        raise InputError("this leg needs no homing")

    def interrupt(self) -> None:  # noqa: B027
        """Give up any motion of its own, such as homing."""

    def drive_belt(self, speed_mps: float) -> None:
        raise InputError("only the simulated belt can be driven: set the speed on the treadmill")

    def outcome(self) -> dict[str, int]:
        """Counts that only the leg knows, such as a simulated wearer's `falls` and `buckles`."""
        return {}

    def close(self) -> None:  # noqa: B027
        """Let go of the device, leaving the last impedance in force."""
