"""Fetches models on a thread of its own, so that no estimate waits on Redis or a disk."""

import threading
from collections import deque
from contextlib import suppress
from typing import NamedTuple

from redis import RedisError

from gaitloop.errors import InputError
from gaitloop.settings import Settings
from gaitloop.speed.model import SpeedModel
from gaitloop.store.connection import connect
from gaitloop.store.models import ModelStore, starting_model

_POLL_S = 1.0
"""An announcement can be lost, so Redis is asked this often anyway."""


class Loaded(NamedTuple):
    wearer_id: str
    version: int
    model: SpeedModel | InputError


class ModelLoader:
    def __init__(self, settings: Settings) -> None:
        self._settings = settings
        self._store = ModelStore(connect(settings))
        self._to_follow: deque[str] = deque(maxlen=1)
        self._loaded: deque[Loaded] = deque()
        self._woken = threading.Event()
        threading.Thread(target=self._work, daemon=True).start()

    def follow(self, wearer_id: str) -> None:
        """Loads the model that this wearer starts with, and then each newer one."""
        self._to_follow.append(wearer_id)
        self.wake()

    def wake(self) -> None:
        self._woken.set()

    def take(self) -> Loaded | None:
        return self._loaded.popleft() if self._loaded else None

    def _work(self) -> None:
        latest: Loaded | None = None
        while True:
            self._woken.wait(_POLL_S)
            self._woken.clear()
            if self._to_follow:
                latest = self._first(self._to_follow.pop())
                self._loaded.append(latest)
            with suppress(RedisError):
                if latest and (newer := self._newer(latest)):
                    latest = newer
                    self._loaded.append(latest)

    def _first(self, wearer_id: str) -> Loaded:
        try:
            model, version = starting_model(self._settings, wearer_id)
        except (InputError, OSError) as error:
            return Loaded(wearer_id, -1, InputError(error))
        return Loaded(wearer_id, version, model)

    def _newer(self, latest: Loaded) -> Loaded | None:
        version = self._store.latest_version(latest.wearer_id)
        if version is None or version <= latest.version:
            return None
        try:
            return Loaded(latest.wearer_id, version, self._store.get(latest.wearer_id, version))
        except InputError as error:
            return Loaded(latest.wearer_id, version, error)
