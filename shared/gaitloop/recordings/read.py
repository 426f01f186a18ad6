"""The one reader behind every command that takes a recording."""

from pathlib import Path

import numpy as np
import pyarrow.parquet as pq

from gaitloop.channels import CHANNELS, INTACT_KNEE
from gaitloop.errors import InputError
from gaitloop.recordings.recording import Recording


def read_recording(path: Path) -> Recording:
    path = Path(path)
    table = pq.ParquetFile(path).read()
    names = table.column_names
    channels = tuple(name for name in (*CHANNELS, INTACT_KNEE) if name in names)
    if "time_s" not in names or not channels:
        raise InputError(f"{path} holds no time_s column or no channel")
    return Recording(
        path.stem,
        table["time_s"].to_numpy().astype(np.float64),
        channels,
        np.column_stack([table[name].to_numpy() for name in channels]).astype(np.float32),
        table["speed_ref_mps"].to_numpy().astype(np.float64) if "speed_ref_mps" in names else None,
    )


def read_cohort(folder: Path) -> dict[str, dict[str, Path]]:
    """Each wearer's trials by name; give a trial's path to `read_recording`."""
    cohort: dict[str, dict[str, Path]] = {}
    for path in sorted(Path(folder).glob("*/*.parquet")):
        cohort.setdefault(path.parent.name, {})[path.stem] = path
    if not cohort:
        raise InputError(f"{folder} holds no wearers' folders with recordings in them")
    return cohort
