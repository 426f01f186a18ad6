"""The tick: sample, send the frame, wait for the command, actuate."""

import time

from gaitloop.bus.predictor_link import TICKS_BETWEEN_BIDS
from gaitloop.channels import RATE_HZ
from gaitloop.legs.steward import Steward
from gaitloop.messages.actions import LegAction
from gaitloop.messages.learning import StrideLabel
from gaitloop.messages.leg import BeltSpeed, ImpedanceCommand, PredictorBid

from .link import SensorLink
from .mirror import Mirror
from .operator import Choices, carry_out
from .pacing import Lockstep, Pacer

_TICKS_BETWEEN_INFOS = RATE_HZ // 2
_TICKS_BETWEEN_CALLS = 5
"""A controller cannot start without a LegInfo, so while there is none they come oftener."""
_MOST_SPEEDS_A_TICK = 10
_FAST_PATH_S = 0.001
"""The broker's listeners are woken only after this, so that no estimate queues behind them."""


def _sleep_until(time_s: float) -> None:
    time.sleep(max(0.0, time_s - time.monotonic()))


class Loop:
    def __init__(self, link: SensorLink, steward: Steward, arms_itself: bool) -> None:
        self._link, self._steward, self._arms_itself = link, steward, arms_itself
        self._guard, settings = steward.guard, link.settings
        real = steward.leg.bears_a_person
        # A real leg's samples cannot be made up later, so it does not try to.
        self._pacer = Pacer(1.0, 0.02) if real else Pacer(settings.pace, 1.0)
        self._lockstep = Lockstep() if settings.lockstep and not real else None
        self._mirror = Mirror(settings)
        self._sampled_s = 0.0
        self._news = True

    def tick(self) -> bool:
        """False when the walk is over."""
        next_tick_s = self._pacer.begin(time.monotonic())
        reading = self._steward.read()
        if reading is None:
            return False
        self._sampled_s = time.monotonic()
        self._link.send(self._steward.frame(reading), self._sampled_s)
        while self._guard.awaits_command and self._listen(next_tick_s):
            pass
        self._steward.actuate()
        if not self._lockstep:
            _sleep_until(min(self._sampled_s + _FAST_PATH_S, next_tick_s))
        self._between_ticks()
        while self._listen(next_tick_s):
            pass
        self._link.flush()
        _sleep_until(next_tick_s)
        return True

    def announce(self, finished: bool = False) -> None:
        info = self._steward.info()
        info.timing, info.finished = self._pacer.timing(), finished
        self._link.wearer_id = info.wearer.id
        self._link.send(info)
        self._mirror.update(
            info, Choices(wearer_id=info.wearer.id, assist=self._steward.chosen_assist)
        )
        self._news = False

    def idle(self, finished: bool) -> None:
        """Before the first tick and after the last: say so, and still answer the operator."""
        self.announce(finished)
        self._link.flush()
        self._link.beat()
        until_s = time.monotonic() + 0.05
        while time.monotonic() < until_s:
            self._link.next_packet(10, self._carry_out)

    def _between_ticks(self) -> None:
        guard = self._guard
        every = _TICKS_BETWEEN_INFOS if guard.controllers.holder else _TICKS_BETWEEN_CALLS
        if self._arms_itself and guard.tick % _TICKS_BETWEEN_CALLS == 0:
            self._arms_itself = guard.fault is None and not self._steward.arm_if_ready()
        if self._news or guard.tick % every == 0:
            self.announce()
        self._link.flush()
        for _ in range(_MOST_SPEEDS_A_TICK):
            message = self._link.receive(0)
            if message is None:
                break
            if isinstance(message, BeltSpeed | StrideLabel):
                self._steward.hear_speed(message)

    def _listen(self, next_tick_s: float) -> bool:
        """Takes in at most one message. False once the tick's time is up."""
        left_s = next_tick_s - time.monotonic()
        if self._lockstep and self._lockstep.waiting(self._guard.tick):
            left_s += Lockstep.PATIENCE_S
            if left_s <= 0 or not self._link.running:
                self._lockstep.give_up(self._guard.tick)
                return False
        # ZeroMQ waits in whole milliseconds; `tick` sleeps away the rest.
        timeout_ms = min(max(int(left_s * 1000), 0), 100)
        if packet := self._link.next_packet(timeout_ms, self._carry_out):
            self._hear(packet)
        return timeout_ms > 0

    def _hear(self, packet: bytes) -> None:
        message = self._link.accept(packet)
        if isinstance(message, ImpedanceCommand):
            if self._steward.hear(message):
                self._pacer.answered(time.monotonic() - self._sampled_s)
                self._link.pass_on(packet)
            if self._lockstep:
                self._lockstep.heard(message.boot_id, message.tick)
        elif isinstance(message, PredictorBid):
            self._guard.hear_predictor(message)
            if self._lockstep:
                self._lockstep.heard(message.boot_id, message.tick + TICKS_BETWEEN_BIDS - 1)

    def _carry_out(self, action: LegAction) -> str:
        done = carry_out(action, self._steward, self._link.settings)
        self._link.wearer_id = self._steward.leg.wearer.id
        self._news = True
        return done
