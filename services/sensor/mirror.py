"""Copies the leg's state to Redis and the run folder, on a thread that no tick waits for."""

import threading
from contextlib import suppress

from redis import RedisError

from gaitloop.messages.leg import LegInfo
from gaitloop.settings import Settings
from gaitloop.store.connection import connect
from gaitloop.store.state import StateStore

from .operator import Choices, remember_choices


class Mirror:
    """Only ever written: nothing in Redis can arm the leg."""

    def __init__(self, settings: Settings) -> None:
        self._settings = settings
        self._store = StateStore(connect(settings))
        self._latest: tuple[LegInfo, Choices] | None = None
        self._updated = threading.Event()
        threading.Thread(target=self._work, daemon=True).start()

    def update(self, info: LegInfo, choices: Choices) -> None:
        self._latest = (info, choices)
        self._updated.set()

    def _work(self) -> None:
        remembered = None
        while self._updated.wait() and self._latest:
            self._updated.clear()
            info, choices = self._latest
            with suppress(OSError):
                if choices != remembered:
                    remember_choices(self._settings, choices)
                    remembered = choices
            with suppress(RedisError):
                self._store.put(info.wearer.id, info)
