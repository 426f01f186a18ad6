"""Replacing a running service, and going back if its replacement is unwell."""

import time
from collections.abc import Callable
from typing import NamedTuple, Protocol

from gaitloop.errors import InputError
from gaitloop.messages.leg import Health

LEASED = ("controller", "predictor")
"""The sensor hands these over between strides, and back at once, so the old one stays on."""
_LOOK_PERIOD_S = 0.3


class Condition(NamedTuple):
    well: bool
    detail: str = ""
    health: Health | None = None
    """None until it first speaks, and for Redis, which does not."""
    ended: bool = False

    @property
    def in_charge(self) -> bool | None:
        return self.health.in_charge if self.health else None

    @property
    def ready(self) -> bool:
        """To take over: it works already, or stands by."""
        return self.well or self.in_charge is False


class Instance(Protocol):
    """A process or a container."""

    def start(self) -> None: ...
    def stop(self) -> None: ...
    def condition(self) -> Condition: ...


class Swap(NamedTuple):
    service: str
    old: Instance
    new: Instance
    side_by_side: bool = True
    """False where the two would need the same port or files."""
    patience_s: float = 120.0
    probation_s: float = 5.0
    say: Callable[[str], None] = print
    clock: Callable[[], float] = time.monotonic
    sleep: Callable[[float], None] = time.sleep

    def run(self) -> None:
        """Ends with `new` alone at work, or raises with `old` alone at work."""
        if self.service == "sensor":
            raise InputError("the sensor holds the leg and cannot be swapped: stop the walk first")
        needs_charge = bool(self.old.condition().in_charge)
        old_stopped = not self.side_by_side
        try:
            if old_stopped:
                self.old.stop()
            self.new.start()
            self.say(f"started the new {self.service}")
            if not old_stopped and self.service not in LEASED:
                self._until(self.new, lambda now: now.ready, "did not get ready")
                old_stopped = True
                self.old.stop()
            self._prove(lambda now: now.well and (bool(now.in_charge) or not needs_charge))
        except BaseException as error:  # Ctrl-C too
            self._roll_back(old_stopped)
            if isinstance(error, InputError):
                raise InputError(f"the new {self.service} {error}; kept the old one") from None
            raise
        self.old.stop()

    def _prove(self, at_work: Callable[[Condition], bool]) -> None:
        last = self._until(self.new, at_work, "did not take over")
        self.say(f"it is at work; watching it for {self.probation_s:g} s")
        end_s = self.clock() + self.probation_s
        while True:
            over = self.clock() >= end_s
            self.sleep(_LOOK_PERIOD_S)
            now = self.new.condition()
            if not at_work(now):
                raise InputError(f"failed at work: {_why(now)}")
            # A frozen process leaves its last good word behind, so it must speak once more.
            if over and (now.health is None or now.health != last.health):
                return
            last = now

    def _until(
        self, instance: Instance, wanted: Callable[[Condition], bool], failure: str
    ) -> Condition:
        end_s = self.clock() + self.patience_s
        while not wanted(now := instance.condition()):
            if now.ended:
                raise InputError(f"ended: {now.detail}")
            if now.in_charge and now.health and now.health.state == "failing":
                raise InputError(f"failed at work: {now.detail}")
            if self.clock() > end_s:
                raise InputError(f"{failure} within {self.patience_s:g} s: {_why(now)}")
            self.sleep(_LOOK_PERIOD_S)
        return now

    def _roll_back(self, old_stopped: bool) -> None:
        if not self.side_by_side:
            self.new.stop()
        try:
            if old_stopped:
                self.old.start()
                self._until(self.old, lambda now: now.ready, "did not get ready")
        except InputError as error:
            raise InputError(f"the swap failed, and the old {self.service} {error}") from None
        finally:
            self.new.stop()


def _why(condition: Condition) -> str:
    if condition.well and not condition.in_charge:
        return "it does not keep up with the leg"
    return condition.detail or "it is silent"
