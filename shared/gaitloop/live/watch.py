"""The latest of everything on the bus, and how old it is."""

import time
from typing import TypeVar, cast

from gaitloop.messages.base import Message
from gaitloop.messages.leg import Health
from gaitloop.messages.topics import fresh_s

Latest = TypeVar("Latest", bound=Message)


class Watch:
    def __init__(self) -> None:
        self._latest: dict[type[Message], tuple[float, Message]] = {}
        self._health: dict[str, tuple[float, Health]] = {}

    def hear(self, message: Message | None) -> None:
        if isinstance(message, Health):
            self._health[message.boot_id] = (time.monotonic(), message)
        elif message is not None:
            self._latest[type(message)] = (time.monotonic(), message)

    def latest(self, model: type[Latest], within_s: float = float("inf")) -> Latest | None:
        heard_s, message = self._latest.get(model, (0.0, None))
        return cast(Latest | None, message if time.monotonic() - heard_s <= within_s else None)

    def fresh(self, model: type[Latest]) -> Latest | None:
        return self.latest(model, fresh_s(model))

    def services(self) -> list[Health]:
        """Each process that has announced itself lately."""
        oldest_s = time.monotonic() - fresh_s(Health)
        self._health = {boot: each for boot, each in self._health.items() if each[0] >= oldest_s}
        return sorted((health for _, health in self._health.values()), key=lambda h: h.service)
