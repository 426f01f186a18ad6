"""Saving a recording as Parquet, the form that every command reads fastest."""

from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq

from gaitloop.files import write_atomically
from gaitloop.recordings.formats.parquet import FORMAT_KEY, FORMAT_VERSION
from gaitloop.recordings.recording import Recording

ROWS_A_GROUP = 1 << 16


def write_parquet(recording: Recording, path: Path) -> None:
    columns = recording.columns()
    schema = pa.schema(
        [(name, pa.from_numpy_dtype(values.dtype)) for name, values in columns.items()],
        metadata={FORMAT_KEY: str(FORMAT_VERSION)},
    )
    content = pa.BufferOutputStream()
    with pq.ParquetWriter(content, schema, use_dictionary=False) as writer:
        for start in range(0, len(recording.time_s), ROWS_A_GROUP):
            group = [to_arrow(values[start : start + ROWS_A_GROUP]) for values in columns.values()]
            writer.write_batch(pa.RecordBatch.from_arrays(group, schema=schema))
    write_atomically(Path(path), content.getvalue())


def to_arrow(values: np.ndarray) -> pa.Array:
    """Without `pa.array`, which imports pandas."""
    buffer = pa.py_buffer(np.ascontiguousarray(values))
    return pa.Array.from_buffers(pa.from_numpy_dtype(values.dtype), len(values), [None, buffer])
