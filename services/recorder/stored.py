"""The recorder's dealings with Redis, on a thread, so that a slow Redis delays no save."""

from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import suppress
from typing import Self

from redis import RedisError

from gaitloop.bus.node import Node
from gaitloop.errors import InputError
from gaitloop.messages.visit import TrialState
from gaitloop.recordings.recorder import Recorder
from gaitloop.store.connection import connect
from gaitloop.store.models import ModelStore
from gaitloop.store.state import StateStore

RESUME_WITHIN_S = 600
"""A trial that nothing has recorded for longer is over."""
TIMEOUT_S = 0.3

Models = dict[tuple[str, int], bytes]
"""Model files by wearer and version."""


class Stored:
    def __init__(self, node: Node) -> None:
        self._node = node
        client = connect(node.settings, TIMEOUT_S)
        self._states, self._models = StateStore(client), ModelStore(client)
        self._thread = ThreadPoolExecutor(1)
        self._exchange: Future[Models] | None = None
        self._used: set[tuple[str, int]] = set()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self._thread.shutdown()

    def interrupted_trial(self, wearer_id: str) -> str | None:
        with suppress(RedisError, ValueError):
            state = self._states.get(wearer_id, TrialState)
            if state and 0 <= self._node.leg_time_s() - state.leg_time_s < RESUME_WITHIN_S:
                return state.name
        return None

    def model_in_use(self, wearer_id: str, version: int) -> None:
        self._used.add((wearer_id, version))

    def exchange(self, recorder: Recorder, wait: bool = False) -> None:
        """Stores the trial, and attaches the models that have been used."""
        if not recorder.wearer_id or (self._exchange and not (wait or self._exchange.done())):
            return
        self._attach(recorder)
        state = recorder.state
        self._node.stamp(state)
        wanted = [
            version
            for wearer_id, version in sorted(self._used)
            if wearer_id == recorder.wearer_id and recorder.lacks_model(version)
        ]
        self._used.clear()
        self._exchange = self._thread.submit(self._put_and_get, recorder.wearer_id, state, wanted)
        if wait:
            self._attach(recorder)

    def _attach(self, recorder: Recorder) -> None:
        fetched = self._exchange.result() if self._exchange else {}
        for (wearer_id, version), content in fetched.items():
            if wearer_id == recorder.wearer_id:
                recorder.attach_model(version, content)

    def _put_and_get(self, wearer_id: str, state: TrialState, versions: list[int]) -> Models:
        """What fails here is tried again for as long as the model stays in use."""
        fetched: Models = {}
        with suppress(RedisError):
            self._states.put(wearer_id, state)
            for version in versions:
                with suppress(InputError):
                    fetched[wearer_id, version] = self._models.get(wearer_id, version).to_bytes()
        return fetched
