"""A trial as files that a notebook, a spreadsheet or MATLAB opens."""

import codecs
import json
from collections.abc import Mapping
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.csv
import pyarrow.parquet as pq

from gaitloop.choices import ExportFormat
from gaitloop.errors import InputError
from gaitloop.files import draft_folder
from gaitloop.recordings.formats.detect import is_our_mcap
from gaitloop.recordings.read import read_recording
from gaitloop.recordings.tables import trial_tables


def export(path: Path, out_dir: Path, file_format: ExportFormat) -> Path:
    """Writes a new folder in `out_dir`, whole or not at all, and gives it."""
    folder = out_dir / f"{path.stem}-{file_format}"
    if folder.exists():
        raise InputError(f"{folder} exists already: remove it, or choose another --out")
    extras: dict[str, bytes] = {}
    if is_our_mcap(path):
        trial, tables = trial_tables(path)
        about = {**trial.metadata, "settings": json.loads(trial.metadata["settings"])}
        extras = {f"models/{Path(name).name}": model for name, model in trial.models.items()}
        extras["about.json"] = json.dumps(about, indent=2).encode()
    else:
        tables = {"frames": pa.table(read_recording(path).columns())}
    with draft_folder(out_dir) as scratch:
        draft = Path(scratch, "draft")
        draft.mkdir()
        for name, content in extras.items():
            (draft / name).parent.mkdir(exist_ok=True)
            (draft / name).write_bytes(content)
        if file_format == "mat":
            _write_matlab(tables, draft / f"{path.stem}.mat")
        else:
            write = _write_csv if file_format == "csv" else _write_parquet
            for name, table in tables.items():
                write(table, draft / f"{name}.{file_format}")
        draft.rename(folder)
    return folder


def _text_columns(table: pa.Table) -> list[str]:
    return [field.name for field in table.schema if pa.types.is_string(field.type)]


def _write_parquet(table: pa.Table, path: Path) -> None:
    pq.write_table(table, path, use_dictionary=_text_columns(table))


def _write_csv(table: pa.Table, path: Path) -> None:
    ascii_only = True
    for name in _text_columns(table):
        # A spreadsheet would run a cell that starts like a formula.
        text = pc.replace_substring_regex(table[name], r"^(\s*[=+\-@]|[\t\r])", r"'\1")
        table = table.set_column(table.column_names.index(name), name, text)
        ascii_only &= pc.all(pc.string_is_ascii(text), min_count=0).as_py()
    with path.open("wb") as file:
        if not ascii_only:
            file.write(codecs.BOM_UTF8)  # Without it, Excel reads another encoding.
        pyarrow.csv.write_csv(table, file)


def _write_matlab(tables: Mapping[str, pa.Table], path: Path) -> None:
    """A struct of column vectors for each table, as `struct2table` takes it."""
    from scipy.io import savemat

    structs = {
        name: {field: _matlab_column(table[field]) for field in table.column_names}
        for name, table in tables.items()
    }
    savemat(path, structs, oned_as="column", long_field_names=True)


def _matlab_column(column: pa.ChunkedArray) -> np.ndarray:
    if pa.types.is_string(column.type):
        # A character matrix: a cell for each of an hour's frames would take a minute to write.
        coded = column.fill_null("").combine_chunks().dictionary_encode()
        return np.array(coded.dictionary.to_pylist(), np.str_)[coded.indices.to_numpy()]
    return (column if column.type == pa.float32() else column.cast(pa.float64())).to_numpy()
