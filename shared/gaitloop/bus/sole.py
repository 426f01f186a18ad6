"""A service of which only one may work at a time, and how the next takes over from it."""

import time
from collections import deque
from typing import BinaryIO, Self

from gaitloop.bus.endpoints import try_claim
from gaitloop.bus.node import Node
from gaitloop.bus.sockets import QUEUED_MESSAGES
from gaitloop.messages.base import Message
from gaitloop.messages.leg import LegInfo
from gaitloop.messages.topics import PREFIXES
from gaitloop.settings import Settings

_CATCH_UP_S = 0.5


class SoleNode(Node):
    """Entering waits until no other is at work. Read stored state only then, and save it inside.

    The broker gives everyone the same order, so the last packet that one process read, left in
    the lock file, tells its successor where to go on: nothing is missed, and nothing done twice.
    """

    def __init__(self, service: str, settings: Settings) -> None:
        super().__init__(service, settings)
        self._name = service
        self._wanted: tuple[bytes, ...] = ()
        self._inherited: deque[bytes] | None = None
        self._last_read = b""

    def __enter__(self) -> Self:
        self._lock = try_claim(self.settings, self._name) or self._succeed()
        self._lock.truncate(0)
        self.take_charge(True)
        return self

    def __exit__(self, *error: object) -> None:
        with self._lock:
            self._lock.write(self._last_read)
        super().__exit__(*error)

    def subscribe(self, *models: type[Message]) -> None:
        self._wanted += tuple(PREFIXES[model] for model in models)
        super().subscribe(*models)

    def receive_packet(self, timeout_s: float) -> bytes | None:
        packet = self._next_inherited() or super().receive_packet(timeout_s)
        self._last_read = packet or self._last_read
        return packet

    def _next_inherited(self) -> bytes | None:
        while self._inherited:
            packet = self._inherited.popleft()
            if packet.startswith(self._wanted or b""):
                return packet
        if self._inherited is not None:  # By now the service has chosen its own topics.
            self._inherited = None
            self._in.unsubscribe(b"")
        return None

    def _succeed(self) -> BinaryIO:
        heard: deque[bytes] = deque(maxlen=QUEUED_MESSAGES)
        self._in.subscribe(b"")
        self.report("waiting", f"for the other {self._name} to end")
        while not (lock := try_claim(self.settings, self._name)):
            if not self.running:
                self.context.destroy()
                raise SystemExit
            self._overhear(heard, 0.05)
            if heard:  # Only one who hears the bus is ready to take over.
                self.take_charge(False)
        lock.seek(0)
        last_read = lock.read()
        if last_read and last_read not in heard:
            self._overhear(heard, _CATCH_UP_S)
        self._inherited = unread(list(heard), last_read)
        return lock

    def _overhear(self, heard: deque[bytes], for_s: float) -> None:
        until_s = time.monotonic() + for_s
        while (left_s := until_s - time.monotonic()) > 0:
            if packet := super().receive_packet(left_s):
                heard.append(packet)


def unread(heard: list[bytes], last_read: bytes) -> deque[bytes]:
    """What follows `last_read`, after the LegInfo that was then in force.

    A process that was killed leaves no word of what it had done, so all counts as read.
    """
    read = len(heard)
    if last_read:
        read = max((n for n, packet in enumerate(heard, 1) if packet == last_read), default=0)
    infos = [packet for packet in heard[:read] if packet.startswith(PREFIXES[LegInfo])]
    return deque(infos[-1:] + heard[read:])
