"""An MCAP file's records and what it says of itself, without the libraries for tables."""

import struct
from collections.abc import Iterator
from contextlib import suppress
from itertools import islice
from pathlib import Path

from mcap import records
from mcap.exceptions import EndOfFile, McapError
from mcap.stream_reader import StreamReader

from gaitloop.recordings.mcap_writer import METADATA_NAME


def read_metadata(path: Path) -> dict[str, str]:
    """From the file's first bytes. Empty unless the recorder wrote it."""
    with suppress(McapError, ValueError):
        for record in islice(whole_records(path), 2):
            if isinstance(record, records.Metadata) and record.name == METADATA_NAME:
                return record.metadata
    return {}


def whole_records(path: Path) -> Iterator[records.McapRecord]:
    """Those that are whole: a power cut can leave the last one short."""
    with path.open("rb") as file:
        try:
            for record in StreamReader(file, emit_chunks=True).records:
                if isinstance(record, records.DataEnd) or not file.peek(1):
                    return
                yield record
        except (EndOfFile, struct.error):
            return
