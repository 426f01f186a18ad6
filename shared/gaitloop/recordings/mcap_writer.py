"""An MCAP file that is whole after every save, and that outlasts a full disk."""

import io
import itertools
import json
import os
from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path

from mcap.data_stream import RecordBuilder
from mcap.records import DataEnd, Footer
from mcap.writer import MCAP0_MAGIC, Writer

from gaitloop.messages.base import Message
from gaitloop.messages.topics import TOPICS

FORMAT_VERSION = 1
METADATA_NAME = "gaitloop"


def _ending_without_index() -> bytes:
    builder = RecordBuilder()
    DataEnd(data_section_crc=0).write(builder)
    Footer(summary_start=0, summary_offset_start=0, summary_crc=0).write(builder)
    return builder.end() + MCAP0_MAGIC


class _Unsaved(io.BytesIO):
    """The bytes that follow the `saved` ones on disk."""

    saved = 0

    def tell(self) -> int:
        return self.saved + super().tell()


class McapFile:
    """Only `save` touches the disk, so nothing else can fail."""

    def __init__(self, folder: Path, stem: str, metadata: Mapping[str, str]) -> None:
        self.path: Path | None = None
        """None until the first save."""
        self._folder, self._stem = folder, stem
        self._unsaved = _Unsaved()
        self._ending = _ending_without_index()
        self._channel_ids: dict[type[Message], int] = {}
        self._writer = Writer(self._unsaved)
        self._writer.start()
        self._writer.add_metadata(
            METADATA_NAME, {"format_version": str(FORMAT_VERSION), **metadata}
        )

    @property
    def unsaved_bytes(self) -> int:
        return self._unsaved.tell() - self._unsaved.saved

    def add(self, message: Message, body: bytes, time_ns: int) -> None:
        """`body` is the message's JSON, as it came."""
        model = type(message)
        if model not in self._channel_ids:
            schema = json.dumps(model.model_json_schema(mode="serialization")).encode()
            schema_id = self._writer.register_schema(model.__name__, "jsonschema", schema)
            topic = TOPICS[model].name
            self._channel_ids[model] = self._writer.register_channel(topic, "json", schema_id)
        # Readers take a topic's messages as lines, and a line break in JSON is only layout.
        line = body.replace(b"\n", b" ").replace(b"\r", b" ")
        self._writer.add_message(
            self._channel_ids[model], time_ns, line, time_ns, message.seq % 2**32
        )

    def attach(self, name: str, content: bytes, time_ns: int) -> None:
        self._writer.add_attachment(time_ns, time_ns, name, "application/octet-stream", content)

    def finish(self) -> None:
        """Adds the index. A `save` must follow, and nothing else may."""
        self._writer.finish()
        self._ending = b""

    def save(self) -> None:
        """Raises OSError with the file as it was, and may then be tried again."""
        self._writer.flush()
        content = self._unsaved.getvalue()
        if not content:
            return
        path = self.path or self._create()
        with path.open("r+b", buffering=0) as file:
            try:
                # The next save writes over the ending, so a killed recorder leaves a valid file.
                _write_at(file, self._unsaved.saved, content + self._ending)
                os.fsync(file.fileno())
            except OSError:
                with suppress(OSError):
                    if self.path:
                        file.truncate(self._unsaved.saved)
                        _write_at(file, self._unsaved.saved, _ending_without_index())
                    else:
                        path.unlink()
                raise
        self.path = path
        self._unsaved.saved += len(content)
        self._unsaved.seek(0)
        self._unsaved.truncate()

    def _create(self) -> Path:
        self._folder.mkdir(parents=True, exist_ok=True)
        copies = itertools.count(2)
        path = self._folder / f"{self._stem}.mcap"
        while True:
            try:
                path.touch(exist_ok=False)
                return path
            except FileExistsError:
                path = self._folder / f"{self._stem}_{next(copies)}.mcap"


def _write_at(file: io.FileIO, offset: int, content: bytes) -> None:
    file.seek(offset)
    while content:
        content = content[file.write(content) :]
