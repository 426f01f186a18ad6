"""The sensor's three sockets."""

from collections.abc import Callable

import zmq

from gaitloop.bus import endpoints
from gaitloop.bus.node import Node
from gaitloop.bus.sockets import bind
from gaitloop.errors import InputError
from gaitloop.messages.actions import Arm, LegAction, Request, Stop
from gaitloop.messages.base import Message
from gaitloop.messages.leg import ImpedanceCommand, PredictorBid
from gaitloop.messages.topics import PREFIXES, encode
from gaitloop.settings import Settings


def _refuse_overtaken(_: LegAction) -> str:
    raise InputError("the leg was stopped after this was asked: ask again")


class SensorLink(Node):
    def __init__(self, settings: Settings) -> None:
        super().__init__("sensor", settings)
        self._frames = bind(self.context, zmq.PUB, settings, endpoints.FRAMES)
        self._commands = bind(self.context, zmq.SUB, settings, endpoints.COMMANDS)
        self._commands.subscribe(PREFIXES[ImpedanceCommand])
        self._commands.subscribe(PREFIXES[PredictorBid])
        self._actions = bind(self.context, zmq.ROUTER, settings, endpoints.LEG_ACTIONS)
        self._own = zmq.Poller()
        # The poller answers in this order, so no flood of commands can stand before a stop.
        self._own.register(self._actions, zmq.POLLIN)
        self._own.register(self._commands, zmq.POLLIN)
        self._for_broker: list[bytes] = []
        self._stopped_s = 0.0

    def send(self, message: Message, at_s: float | None = None) -> None:
        """To the fast path now, and to everyone else at the next `flush`."""
        packet = self.stamp(message, at_s)
        self._frames.send(packet)
        self._for_broker.append(packet)

    def pass_on(self, packet: bytes) -> None:
        self._for_broker.append(packet)

    def flush(self) -> None:
        """Held back until the fast path has answered, so that no listener takes its core."""
        for packet in self._for_broker:
            self.relay(packet)
        self._for_broker.clear()

    def next_packet(self, timeout_ms: int, carry_out: Callable[[LegAction], str]) -> bytes | None:
        """A command or a bid. An operator's action is carried out on the way."""
        ready = self._own.poll(timeout_ms)
        if not ready:
            return None
        if ready[0][0] is self._commands:
            packet: bytes = self._commands.recv()
            return packet
        sender, *parts = self._actions.recv_multipart()
        request = self.accept(parts[-1])
        if isinstance(request, Request) and isinstance(request.action, LegAction):
            self.relay(parts[-1])
            if isinstance(request.action, Stop):
                # A stop is never too late to obey.
                request.leg_time_s = self._stopped_s = self.leg_time_s()
            elif isinstance(request.action, Arm) and request.leg_time_s < self._stopped_s:
                carry_out = _refuse_overtaken
            if ack := self.answer(request, carry_out):
                self._actions.send_multipart([sender, encode(ack)])
        return None
