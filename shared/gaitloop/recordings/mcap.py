"""Reading the recorder's files, finished or not."""

import io
import struct
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import TypeVar

import numpy as np
import pyarrow as pa
import pyarrow.json
import zstandard
from mcap import records
from mcap.data_stream import ReadDataStream
from mcap.exceptions import McapError
from mcap.opcode import Opcode
from mcap.stream_reader import get_chunk_data_stream

from gaitloop.channels import CHANNELS, INTACT_KNEE, RATE_HZ
from gaitloop.errors import InputError
from gaitloop.messages.base import Message
from gaitloop.messages.leg import SensorFrame
from gaitloop.messages.topics import TOPICS
from gaitloop.recordings.mcap_header import read_metadata, whole_records
from gaitloop.recordings.mcap_writer import FORMAT_VERSION
from gaitloop.recordings.recording import Recording

Kind = TypeVar("Kind", bound=Message)

_RECORD_HEAD = struct.Struct("<BQH")
"""Opcode, length and, for a message, its channel."""
_OPCODE_AND_LENGTH_BYTES, _MESSAGE_HEAD_BYTES = 9, 31
_BATCH = 8192
# Left to inference, an id such as 2027-01-02 would become a date.
_TEXT_FIELDS = pa.schema([("boot_id", pa.string()), ("wearer_id", pa.string())])


@dataclass
class Trial:
    """One file's content."""

    path: Path
    metadata: dict[str, str]
    models: dict[str, bytes] = field(default_factory=dict)
    """The attached model files, in the order of their use."""
    tables: dict[type[Message], pa.Table] = field(default_factory=dict)
    bodies: dict[str, list[bytes]] = field(default_factory=lambda: defaultdict(list))

    def messages(self, model: type[Kind]) -> list[Kind]:
        """The messages of a topic that was not read as a table."""
        return [model.model_validate_json(body) for body in self.bodies[TOPICS[model].name]]

    def recording(self) -> Recording:
        if SensorFrame not in self.tables:
            raise InputError(f"{self.path} holds no sensor frames")
        frames = self.tables[SensorFrame]
        channels = tuple(
            name for name in (*CHANNELS, INTACT_KNEE) if f"sample.{name}" in frames.column_names
        )
        rows = frames["tick"].to_numpy() - frames["tick"][0].as_py()

        def column(name: str) -> np.ndarray:
            values = np.full(rows[-1] + 1, np.nan)
            values[rows] = frames[name].cast(pa.float64()).to_numpy()
            return values

        time_s, reference = column("time_s"), column("speed_ref_mps")
        lost = np.flatnonzero(np.isnan(time_s))
        before = rows[np.searchsorted(rows, lost) - 1]
        time_s[lost] = time_s[before] + (lost - before) / RATE_HZ
        values = np.empty((len(time_s), len(channels)), np.float32)
        for index, name in enumerate(channels):
            values[:, index] = column(f"sample.{name}")
        known = None if np.isnan(reference).all() else reference
        return Recording(self.path.stem, time_s, channels, values, known)


def read_mcap(path: Path) -> Recording:
    """The frames exactly as the services had them. Lost frames are gaps."""
    return read_trial(path).recording()


def read_trial(path: Path, as_tables: Sequence[type[Message]] = (SensorFrame,)) -> Trial:
    """Topics in `as_tables` are parsed in bulk, with nested fields flattened to `outer.inner`."""
    trial = Trial(path, read_metadata(path))
    if not trial.metadata:
        raise InputError(f"{path} is not a recording that gaitloop made")
    if trial.metadata.get("format_version") != str(FORMAT_VERSION):
        raise InputError(f"{path} is in a newer format: update gaitloop to read it")
    topics: dict[int, list[bytes]] = {}
    batches: dict[type[Message], list[pa.Table]] = defaultdict(list)

    def parse_batches(least: int) -> None:
        for model in as_tables:
            if len(bodies := trial.bodies[TOPICS[model].name]) >= least:
                batches[model].append(_parse(bodies))
                bodies.clear()

    try:
        for record in whole_records(path):
            if isinstance(record, records.Attachment):
                trial.models[record.name] = record.data
            elif isinstance(record, records.Chunk):
                _sort_messages(record, topics, trial.bodies)
                parse_batches(_BATCH)
        parse_batches(1)
    except (McapError, zstandard.ZstdError, ValueError, KeyError) as error:
        raise InputError(f"{path} is damaged ({error}): try `mcap recover` on it") from None
    for model, parts in batches.items():
        trial.tables[model] = pa.concat_tables(parts, promote_options="permissive")
    return trial


def _sort_messages(
    chunk: records.Chunk, topics: dict[int, list[bytes]], bodies: dict[str, list[bytes]]
) -> None:
    """Walks a chunk itself: the library's object for each message takes eight times as long."""
    stream, size = get_chunk_data_stream(chunk, validate_crc=True)
    data, start = stream.read(size), 0
    unpack, message = _RECORD_HEAD.unpack_from, int(Opcode.MESSAGE)
    while start < size:
        opcode, length, channel_id = unpack(data, start)
        stop = start + _OPCODE_AND_LENGTH_BYTES + length
        if opcode == message:
            topics[channel_id].append(data[start + _MESSAGE_HEAD_BYTES : stop])
        elif opcode == Opcode.CHANNEL:
            channel = records.Channel.read(ReadDataStream(io.BytesIO(data[stop - length : stop])))
            topics[channel.id] = bodies[channel.topic]
        start = stop


def _parse(bodies: list[bytes]) -> pa.Table:
    options = pyarrow.json.ParseOptions(explicit_schema=_TEXT_FIELDS)
    table = pyarrow.json.read_json(pa.BufferReader(b"\n".join(bodies)), parse_options=options)
    while any(pa.types.is_struct(kind) for kind in table.schema.types):
        table = table.flatten()
    return table
