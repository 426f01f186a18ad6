"""Parquet files, ours and other programs'."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq

from gaitloop.errors import InputError
from gaitloop.recordings.formats.cells import Garbled, clock_seconds, parse_numbers, to_numpy
from gaitloop.recordings.formats.table import Choose, Column, Table, check_size

FORMAT_KEY = b"gaitloop.recording"
FORMAT_VERSION = 1
TICKS_PER_SECOND = {"s": 1, "ms": 1e3, "us": 1e6, "ns": 1e9}


@contextmanager
def open_parquet(path: Path) -> Iterator[pq.ParquetFile]:
    check_size(path)
    with path.open("rb") as source:
        try:
            file = pq.ParquetFile(source)
            check_size(path, file.metadata.num_rows)
            yield file
        except (pa.ArrowException, OSError) as error:
            cause = str(error).splitlines()[0]
            raise InputError(
                f"{path} is not a whole Parquet file; copy it again: {cause}"
            ) from None


def is_our_parquet(path: Path) -> bool:
    with open_parquet(path) as file:
        version = (file.schema_arrow.metadata or {}).get(FORMAT_KEY)
    if version not in (None, str(FORMAT_VERSION).encode()):
        raise InputError(f"{path} was written by a newer gaitloop; upgrade to read it")
    return version is not None


def read_parquet(path: Path, choose: Choose) -> Table:
    with open_parquet(path) as file:
        names = file.schema_arrow.names
        table = Table(str(path), names, {})
        for position, precision in choose(names).items():
            name = names[position]
            twins = file.read([name], use_threads=False)
            column = read_column(name, twins[names[:position].count(name)].combine_chunks())
            with np.errstate(over="ignore"):
                column.values = column.values.astype(precision)
            table.columns[position] = column
    return table


def read_column(name: str, cells: pa.Array) -> Column:
    if pa.types.is_floating(cells.type):
        return Column(name, to_numpy(cells))
    if pa.types.is_timestamp(cells.type) or pa.types.is_duration(cells.type):
        ticks = to_numpy(cells.cast(pa.int64()).cast(pa.float64(), safe=False))
        return Column(name, ticks / TICKS_PER_SECOND[cells.type.unit], unit="s")
    if pa.types.is_integer(cells.type):
        return Column(name, to_numpy(cells.cast(pa.float64(), safe=False)))
    if pa.types.is_nested(cells.type):
        return Column(name, np.full(len(cells), np.nan), fault="its cells are not single numbers")
    text, garbled = cells.cast(pa.string()), Garbled()
    if any(":" in cell for cell in text[:10].drop_null().to_pylist()):
        values = clock_seconds(text, garbled)
    else:
        values = parse_numbers(text, ".", garbled)
    return Column(name, values, fault=garbled.fault(len(cells)))
