"""Which file each message goes to."""

import re
from collections import deque
from collections.abc import Callable, Mapping
from datetime import datetime
from pathlib import Path

from gaitloop.errors import InputError
from gaitloop.messages.actions import Ack, AddNote, ChooseWearer, EndTrial, Request, StartTrial
from gaitloop.messages.base import Message
from gaitloop.messages.leg import LegInfo, SensorFrame
from gaitloop.messages.visit import TrialState
from gaitloop.recordings.mcap_writer import McapFile

MAX_UNSAVED_BYTES = 32 * 2**20
"""About ten minutes of the bus, kept in memory while the disk takes nothing."""
MAX_FILE_NS = 2 * 3600 * 10**9
"""A file's index stays in memory until it ends, so a longer trial goes on in another."""
_EARLY_MESSAGES = 1000
_REMEMBERED_REQUESTS = 64


def file_stem(time_ns: int, wearer_id: str, trial: str | None) -> str:
    started = datetime.fromtimestamp(time_ns / 1e9).strftime("%Y%m%d-%H%M%S")
    texts = (re.sub(r"\W+", "-", text).strip("-") for text in (wearer_id, trial or ""))
    parts = (text.encode()[:80].decode(errors="ignore") for text in texts)
    return "_".join([started, *filter(None, parts)])


class Recorder:
    """A new file begins with each trial, each wearer and each start of the sensor."""

    def __init__(
        self,
        folder: Path,
        metadata: Mapping[str, str],
        clock_ns: Callable[[], int],
        interrupted_trial: Callable[[str], str | None],
    ) -> None:
        """`interrupted_trial` names what an earlier recorder was recording of a wearer."""
        self.wearer_id = ""
        self._folder, self._metadata = folder, metadata
        self._clock_ns, self._interrupted_trial = clock_ns, interrupted_trial
        self._files: list[McapFile] = []
        """The last takes messages; any before it are finished, and wait for the disk."""
        self._opened_ns = 0
        self._models: set[int] = set()
        self._trial = TrialState()
        self._sensor_id = ""
        self._tick: int | None = None
        self._early: deque[tuple[Message, bytes]] = deque(maxlen=_EARLY_MESSAGES)
        self._seen: deque[tuple[type, str]] = deque(maxlen=_REMEMBERED_REQUESTS)
        self._choosing: list[tuple[Message, bytes]] = []
        """The request for another wearer and its answer, which belong in that wearer's file."""
        self._chosen = "", ""
        """That request's id, and the wearer's."""
        self._full = False

    @property
    def state(self) -> TrialState:
        path = self._files[-1].path if self._files else None
        return self._trial.model_copy(update={"file": str(path) if path else None})

    def record(self, message: Message, body: bytes) -> None:
        if isinstance(message, SensorFrame | LegInfo):
            self._follow(message)
        if not self._files:
            self._early.append((message, body))
        elif isinstance(message, SensorFrame):
            self._count(message)
            self._add(message, body)
        elif isinstance(message, Request | Ack):
            self._add_once(message, body)
        elif message.wearer_id in ("", self.wearer_id):  # Else a late word on the last wearer.
            self._add(message, body)

    def carry_out(self, action: StartTrial | EndTrial | AddNote) -> str:
        if not self._files:
            raise InputError("no leg has been heard yet: see `gaitloop status`")
        if self._full:
            raise InputError(f"{self._folder} cannot be written: free some space, and ask again")
        if isinstance(action, AddNote):
            return "noted"
        if isinstance(action, StartTrial):
            self._begin(action.name)
            return f"recording {action.name}"
        ended = self._trial
        if ended.name is None:
            raise InputError("no trial is running")
        self._begin(None)
        return f"ended {ended.name}: {ended.frames} frames, {ended.frames_lost} lost"

    def lacks_model(self, version: int) -> bool:
        return bool(self._files) and not self._full and version not in self._models

    def attach_model(self, version: int, content: bytes) -> None:
        if self.lacks_model(version):
            self._models.add(version)
            self._files[-1].attach(f"model-{version}.safetensors", content, self._clock_ns())

    def save(self) -> None:
        """Raises OSError while the disk refuses; a later call catches up."""
        if self._files and not self._full and self._clock_ns() - self._opened_ns > MAX_FILE_NS:
            self._open()
        try:
            for file in self._files:
                file.save()
            del self._files[:-1]
        finally:
            self._full = sum(file.unsaved_bytes for file in self._files) > MAX_UNSAVED_BYTES

    def close(self) -> None:
        if self._files:
            self._files[-1].finish()
        try:
            for file in self._files:
                file.save()
        except OSError as error:
            raise InputError(
                f"{self._folder}: {error.strerror}; the recording ends where writing began to fail"
            ) from None

    def _follow(self, message: SensorFrame | LegInfo) -> None:
        if self._files and (message.wearer_id, message.boot_id) == (
            self.wearer_id,
            self._sensor_id,
        ):
            return
        same_wearer = message.wearer_id == self.wearer_id
        self.wearer_id, self._sensor_id, self._tick = message.wearer_id, message.boot_id, None
        if not self._files:
            self._begin(self._interrupted_trial(self.wearer_id))
            while self._early:
                self.record(*self._early.popleft())
        elif same_wearer:
            self._open()
        else:
            self._begin(None)
            for held in self._choosing if self._chosen[1] == self.wearer_id else ():
                self._add(*held)
            self._chosen = "", ""

    def _add_once(self, message: Request | Ack, body: bytes) -> None:
        if (key := (type(message), message.request_id)) in self._seen:
            return
        self._seen.append(key)
        action = message.action if isinstance(message, Request) else None
        if isinstance(action, ChooseWearer) and action.id != self.wearer_id:
            self._chosen, self._choosing = (message.request_id, action.id), [(message, body)]
        elif self._chosen[1] and message.request_id == self._chosen[0]:
            self._choosing.append((message, body))
        else:
            self._add(message, body)

    def _count(self, frame: SensorFrame) -> None:
        skipped = 0 if self._tick is None else max(0, frame.tick - self._tick - 1)
        self._tick = frame.tick
        self._trial.frames += not self._full
        self._trial.frames_lost += skipped + self._full

    def _add(self, message: Message, body: bytes) -> None:
        if not self._full:
            self._files[-1].add(message, body, self._clock_ns())

    def _begin(self, trial: str | None) -> None:
        self._trial = TrialState(name=trial)
        self._open()

    def _open(self) -> None:
        if self._files:
            self._files[-1].finish()
        self._opened_ns, self._models = self._clock_ns(), set()
        started = datetime.fromtimestamp(self._opened_ns / 1e9).astimezone()
        metadata = {
            **self._metadata,
            "wearer": self.wearer_id,
            "trial": self._trial.name or "",
            "started": started.isoformat(timespec="milliseconds"),
        }
        stem = file_stem(self._opened_ns, self.wearer_id, self._trial.name)
        self._files.append(McapFile(self._folder, stem, metadata))
