"""A leg under its guard: frames out, commands in, and the operator's word."""

import math
from contextlib import suppress

from gaitloop.channels import RATE_HZ, TICK_S
from gaitloop.choices import Assist
from gaitloop.control.guard import Guard
from gaitloop.control.impedance import LegImpedance
from gaitloop.control.shadow import ShadowScore
from gaitloop.errors import InputError
from gaitloop.legs.base import Leg, LegError, Reading
from gaitloop.messages.base import Message
from gaitloop.messages.learning import StrideLabel
from gaitloop.messages.leg import BeltSpeed, ImpedanceCommand, LegInfo, SensorFrame
from gaitloop.messages.topics import fresh_s
from gaitloop.profile import Wearer


class Steward:
    """Each tick: `read` and `frame`, then `hear` each command, then `actuate` exactly once."""

    def __init__(self, leg: Leg, source: str, assist: Assist | None) -> None:
        self.leg = leg
        self.guard = Guard(leg.hardware, leg.wearer, leg.channels)
        self.chosen_assist: Assist = assist or ("fixed" if leg.bears_a_person else "estimate")
        self._estimate_trusted = not leg.bears_a_person
        self._source = source
        self._shadow = ShadowScore()
        self._reading = Reading(-TICK_S, {})
        self._told: dict[type[Message], tuple[float, float]] = {}
        """The latest belt speed and stride label: until which tick it is fresh, and its speed."""

    @property
    def assist(self) -> Assist:
        """A real leg's estimate drives the assistance only while it scores well for this wearer."""
        waiting = self.chosen_assist == "estimate" and not self._estimate_trusted
        return "fixed" if waiting else self.chosen_assist

    def read(self) -> Reading | None:
        """None when the walk is over."""
        try:
            return self.leg.read()
        except LegError as error:
            self.stop(f"the leg could not be read: {error}")
            return Reading(self._reading.time_s + TICK_S, {})

    def frame(self, reading: Reading) -> SensorFrame:
        guard = self.guard
        self._reading = reading
        sample = guard.begin(reading.sample, reading.temperatures_c)
        reading.speed_ref_mps = self._told_speed(BeltSpeed, reading.speed_ref_mps)
        command = guard.in_force
        return SensorFrame(
            tick=guard.tick,
            time_s=reading.time_s,
            sample=sample,
            speed_ref_mps=reading.speed_ref_mps,
            armed=guard.armed,
            fault=guard.fault,
            fallback=guard.applied is not None and command is None,
            applied=guard.applied,
            phase=command.phase if command else None,
            parameters_version=command.parameters_version if command else None,
            assist=self.assist,
            controller_id=guard.controllers.holder,
            predictor_id=guard.predictors.holder,
        )

    def hear(self, command: ImpedanceCommand) -> bool:
        accepted = self.guard.hear(command)
        if accepted:
            belt_mps = self._reading.speed_ref_mps
            known_mps = self._told_speed(StrideLabel) if belt_mps is None else belt_mps
            self._shadow.add(command.estimate_mps, known_mps)
        return accepted

    def hear_speed(self, told: BeltSpeed | StrideLabel) -> None:
        until_tick = self.guard.tick + fresh_s(type(told)) * RATE_HZ
        self._told[type(told)] = (until_tick, told.speed_mps)

    def actuate(self) -> None:
        self.leg.set_armed(self.guard.armed)
        if impedance := self.guard.settle():
            self._apply(impedance)
        if self.leg.bears_a_person and self.guard.tick % RATE_HZ == 0:
            self._estimate_trusted = self._shadow.deserves_trust(self._estimate_trusted)

    def leave_safe(self) -> None:
        """There will be no more ticks, so the knee must hold whatever comes."""
        self.stop("the sensor service has ended")
        self._apply(self.guard.last_impedance())

    def stop(self, why: str) -> None:
        self.guard.stop(why)
        self.leg.interrupt()

    def arm(self) -> None:
        if why := self.leg.why_not_ready():
            raise InputError(f"cannot arm: {why}")
        self.guard.arm()

    def arm_if_ready(self) -> bool:
        with suppress(InputError):
            self.arm()
        return self.guard.armed

    def require_stopped(self, before: str) -> None:
        if self.guard.armed:
            raise InputError(f"stop the leg before {before}")
        if self.leg.bears_a_person and not self.guard.at_rest:
            raise InputError(f"let the leg come to rest before {before}")

    def home(self) -> None:
        self.require_stopped("homing it")
        self.leg.home()

    def set_assist(self, assist: Assist) -> None:
        if assist == "estimate" != self.assist and (why := self._shadow.why_not_trusted()):
            raise InputError(why)
        self.chosen_assist = assist
        self._estimate_trusted |= assist == "estimate"

    def fit(self, wearer: Wearer) -> None:
        self.require_stopped("changing its wearer")
        if wearer.id != self.leg.wearer.id:
            self._shadow = ShadowScore()
            self._estimate_trusted = not self.leg.bears_a_person
        self.leg.fit(wearer)
        self.guard.fit(self.leg.wearer)

    def info(self) -> LegInfo:
        leg, guard, temperatures_c = self.leg, self.guard, self._reading.temperatures_c.items()
        return LegInfo(
            source=self._source,
            hardware=leg.hardware,
            bears_a_person=leg.bears_a_person,
            channels=leg.channels,
            wearer=leg.wearer,
            armed=guard.armed,
            fault=guard.fault,
            not_ready=None if guard.armed else leg.why_not_ready() or guard.why_not_ready(),
            shadow_error_mps=self._shadow.error_mps(),
            at_rest=guard.at_rest,
            temperatures_c={name: c for name, c in temperatures_c if math.isfinite(c)},
            counts={"frames": guard.tick + 1, **guard.counts, **leg.outcome()},
        )

    def _apply(self, impedance: LegImpedance) -> None:
        try:
            self.leg.apply(impedance)
        except LegError as error:
            self.stop(f"the leg could not be commanded: {error}")

    def _told_speed(self, topic: type[Message], otherwise: float | None = None) -> float | None:
        until_tick, speed_mps = self._told.get(topic, (-1, 0.0))
        return speed_mps if self.guard.tick <= until_tick else otherwise
