"""Saving a recording as Parquet, the form that every command reads fastest."""

from pathlib import Path

import pyarrow as pa
import pyarrow.parquet as pq

from gaitloop.files import write_atomically
from gaitloop.recordings.recording import Recording

FORMAT_KEY = b"gaitloop.recording"
FORMAT_VERSION = 1


def write_parquet(recording: Recording, path: Path) -> None:
    columns = {"time_s": recording.time_s}
    if recording.speed_ref_mps is not None:
        columns["speed_ref_mps"] = recording.speed_ref_mps
    table = pa.table(
        columns | dict(zip(recording.channels, recording.values.T, strict=True)),
        metadata={FORMAT_KEY: str(FORMAT_VERSION)},
    )
    content = pa.BufferOutputStream()
    pq.write_table(table, content, use_dictionary=False)
    write_atomically(Path(path), content.getvalue())
