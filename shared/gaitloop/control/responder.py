"""Answering each frame with a command: which speed and which parameters to act on."""

from gaitloop.channels import RATE_HZ, can_control
from gaitloop.control.controller import LegController
from gaitloop.messages.leg import ImpedanceCommand, LegInfo, SensorFrame, SpeedEstimate
from gaitloop.messages.topics import fresh_s
from gaitloop.messages.tuning import Parameters

_FRESH_TICKS = round(fresh_s(SpeedEstimate) * RATE_HZ)
_LOST_AFTER_TICKS = 5
"""After a longer gap in the frames, the phase is no longer known."""


class Responder:
    """Serves one wearer on one boot of the sensor."""

    def __init__(self, info: LegInfo) -> None:
        self._info = info
        self._controller = LegController(info.hardware, info.wearer)
        self._can_control = can_control(info.channels)
        self._estimate: SpeedEstimate | None = None
        self._tick: int | None = None
        self._proposed_version = self._version = 0

    def suits(self, info: LegInfo) -> bool:
        return (info.boot_id, info.wearer) == (self._info.boot_id, self._info.wearer)

    def serves(self, frame: SensorFrame) -> bool:
        return (frame.boot_id, frame.wearer_id) == (self._info.boot_id, self._info.wearer.id)

    def hear(self, estimate: SpeedEstimate) -> None:
        if estimate.wearer_id == self._info.wearer.id:
            self._estimate = estimate

    def propose(self, parameters: Parameters) -> None:
        """Raises InputError for values out of bounds; the last good ones then stay."""
        ours = parameters.hardware == self._info.hardware
        if ours and parameters.version > self._proposed_version:
            self._controller.propose(parameters.offsets)
            self._proposed_version = parameters.version

    def respond(self, frame: SensorFrame) -> ImpedanceCommand:
        controller, estimate = self._controller, self._estimate
        if estimate and abs(frame.tick - estimate.tick) > _FRESH_TICKS:
            estimate = None
        if self._tick is not None and frame.tick - self._tick > _LOST_AFTER_TICKS:
            controller.rejoin()
        self._tick = frame.tick

        if frame.assist == "estimate" and estimate:
            impedance = controller.step(frame.sample, estimate.speed_mps, estimate.speed_sd_mps)
        else:
            reference_mps = frame.speed_ref_mps if frame.assist == "reference" else None
            impedance = controller.step(frame.sample, reference_mps)
        if controller.pending is None:
            self._version = self._proposed_version
        return ImpedanceCommand(
            tick=frame.tick,
            time_s=frame.time_s,
            impedance=impedance if self._can_control else None,
            phase=controller.phase if self._can_control else None,
            parameters_version=self._version,
            in_step=controller.in_step or not self._can_control,
            estimate_mps=estimate.speed_mps if estimate else None,
            assist_speed_mps=controller.assist_speed_mps,
        )
