"""A recording, played as if it were a leg."""

from gaitloop.control.impedance import LegImpedance
from gaitloop.control.schedule import NOMINAL_HEIGHT_M, NOMINAL_MASS_KG
from gaitloop.legs.base import Leg, Reading
from gaitloop.profile import Wearer
from gaitloop.recordings.recording import Recording


class ReplayedLeg(Leg):
    hardware = "sim"

    def __init__(self, recording: Recording, wearer: Wearer) -> None:
        self.channels = recording.channels
        self._ticks = recording.ticks()
        self.fit(wearer)

    def fit(self, wearer: Wearer) -> None:
        # Nothing moves in a replay, so a typical body is safe to assume.
        body = {
            "mass_kg": wearer.mass_kg or NOMINAL_MASS_KG,
            "height_m": wearer.height_m or NOMINAL_HEIGHT_M,
        }
        self.wearer = wearer.model_copy(update=body)

    def read(self) -> Reading | None:
        tick = next(self._ticks, None)
        return None if tick is None else Reading(*tick)

    def apply(self, impedance: LegImpedance) -> None:
        """The walk has already happened."""
