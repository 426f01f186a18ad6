"""One process's place on the bus."""

import logging
import os
import secrets
import signal
import time
from collections.abc import Callable, Iterator
from contextlib import suppress
from threading import Event
from typing import Any, Literal, Self

import zmq
from pydantic import ValidationError

from gaitloop.bus import endpoints
from gaitloop.bus.sockets import connect_to_broker, open_socket
from gaitloop.errors import InputError
from gaitloop.every import Every
from gaitloop.messages.actions import Ack, Request
from gaitloop.messages.base import Message
from gaitloop.messages.leg import Health, LegInfo, SensorFrame
from gaitloop.messages.topics import PREFIXES, decode, encode, fresh_s
from gaitloop.scheduling import granted_scheduling
from gaitloop.settings import Settings

log = logging.getLogger(__name__)

shutdown = Event()
"""Ends every `listen` in this process."""

_REMEMBERED_ACKS = 256


def end_on_signals() -> None:
    for ending in (signal.SIGTERM, signal.SIGINT):
        signal.signal(ending, lambda *_: shutdown.set())


class Node:
    def __init__(self, service: str | None, settings: Settings) -> None:
        """A service announces its health; pass None for a client, which does not."""
        self.service = service
        self.settings = settings
        # Later boots sort later, which is how the sensor knows a replacement.
        self.boot_id = f"{time.time_ns() // 1_000_000:011x}{secrets.token_hex(2)}"
        self.wearer_id = ""
        self.refused = 0
        self.context = zmq.Context()
        self._on_leg_host = settings.leg_address is None
        self._out = connect_to_broker(self.context, zmq.PUB, settings, endpoints.BROKER_IN)
        self._in = connect_to_broker(self.context, zmq.SUB, settings, endpoints.BROKER_OUT)
        self._direct = open_socket(self.context, zmq.SUB)
        self._poller = zmq.Poller()
        # The poller answers in this order, so the fast path is read first.
        self._poller.register(self._direct, zmq.POLLIN)
        self._poller.register(self._in, zmq.POLLIN)
        self._seq = dict.fromkeys(PREFIXES, 0)
        self._heard_leg_time_s = 0.0
        self._acks: dict[str, Ack] = {}
        self._health = Health(service=service or "", pid=os.getpid())
        self._health.scheduling = granted_scheduling()
        self._health_due = Every(0.5)
        self._log_due = Every(1.0)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.context.destroy()

    @property
    def running(self) -> bool:
        return not shutdown.is_set()

    def leg_time_s(self) -> float:
        return time.monotonic() if self._on_leg_host else self._heard_leg_time_s

    def stamp(self, message: Message, at_s: float | None = None) -> bytes:
        """Fills in the header, with the present time or `at_s`, and gives the packet."""
        self._seq[type(message)] += 1
        message.__dict__.update(
            boot_id=self.boot_id,
            wearer_id=self.wearer_id,
            seq=self._seq[type(message)],
            leg_time_s=at_s or self.leg_time_s(),
        )
        return encode(message)

    def publish(self, message: Message) -> None:
        """Never blocks, and is lost if the broker is down."""
        self.relay(self.stamp(message))

    def relay(self, packet: bytes) -> None:
        self._out.send(packet)

    def subscribe(self, *models: type[Message]) -> None:
        for model in models:
            self._in.subscribe(PREFIXES[model])

    def unsubscribe(self, model: type[Message]) -> None:
        self._in.unsubscribe(PREFIXES[model])

    def hear_directly(self, socket_name: str, *models: type[Message]) -> None:
        for model in models:
            self._direct.subscribe(PREFIXES[model])
        self._direct.connect(endpoints.address(self.settings, socket_name))

    def hang_up(self, socket_name: str) -> None:
        self._direct.disconnect(endpoints.address(self.settings, socket_name))

    def listen(self, *models: type[Message], idle_s: float = 0.1) -> Iterator[Message | None]:
        """Valid messages until shutdown, and None after each `idle_s` of silence."""
        self.subscribe(*models)
        while self.running:
            yield self.receive(idle_s)

    def packets(self, idle_s: float = 0.1) -> Iterator[bytes | None]:
        """Like `listen`, for every topic, and not yet decoded: see `accept`."""
        self._in.subscribe(b"")
        while self.running:
            yield self.receive_packet(idle_s)

    def receive(self, timeout_s: float) -> Message | None:
        packet = self.receive_packet(timeout_s)
        return None if packet is None else self.accept(packet)

    def receive_packet(self, timeout_s: float) -> bytes | None:
        self.beat()
        ready = self._poller.poll(round(timeout_s * 1000))
        return ready[0][0].recv() if ready else None

    def accept(self, packet: bytes) -> Message | None:
        """Decodes a packet; a bad one is counted, and gives None."""
        try:
            message = decode(packet)
        except ValidationError as error:
            self.refuse(str(InputError.from_validation(error, error.title)))
            return None
        except ValueError as error:
            self.refuse(str(error))
            return None
        if isinstance(message, SensorFrame | LegInfo):
            self.wearer_id = message.wearer_id
            self._heard_leg_time_s = message.leg_time_s
            # A trainer reads LegInfo only between jobs, so its age says nothing of the bus.
            if self._on_leg_host and isinstance(message, SensorFrame):
                age_s = time.monotonic() - message.leg_time_s
                mean_s = self._health.latency_s or age_s
                self._health.__dict__["latency_s"] = mean_s + 0.05 * (age_s - mean_s)
        return message

    def refuse(self, why: str) -> None:
        self.refused += 1
        if self._log_due.due():
            log.warning("refused: %.200s", why)

    def report(self, state: Literal["ok", "waiting", "failing"], detail: str = "") -> None:
        if (state, detail) != (self._health.state, self._health.detail):
            if state == "failing":
                log.warning("failing: %s", detail)
            self._health.state, self._health.detail = state, detail
            self._announce_health()

    def take_charge(self, in_charge: bool) -> None:
        self._health.__dict__["in_charge"] = in_charge

    def beat(self) -> None:
        """Announces health when it is due. Receiving calls this; so should long work."""
        if self._health_due.due():
            self._announce_health()

    def _announce_health(self) -> None:
        if self.service:
            self._health.refused = self.refused
            self.publish(self._health)
            if file := self.settings.health_file:
                with suppress(OSError):
                    draft = file.with_suffix(".new")
                    draft.write_text(self._health.model_dump_json())
                    draft.replace(file)

    def answer(self, request: Request, carry_out: Callable[[Any], str]) -> Ack | None:
        """Carries out a request meant for this service, once however often it is repeated."""
        if request.action.service != self.service:
            return None
        if request.request_id not in self._acks:
            try:
                if self.leg_time_s() - request.leg_time_s > fresh_s(Request):
                    raise InputError("the request arrived too late to act on: ask again")
                ok, detail = True, carry_out(request.action)
            except InputError as error:
                ok, detail = False, str(error)
            self._acks[request.request_id] = Ack(
                request_id=request.request_id, service=request.action.service, ok=ok, detail=detail
            )
            if len(self._acks) > _REMEMBERED_ACKS:
                del self._acks[next(iter(self._acks))]
        self.publish(self._acks[request.request_id])
        return self._acks[request.request_id]
