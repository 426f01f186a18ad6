"""Finding the logs in a folder, among its licences, notes and results."""

from collections.abc import Sequence
from functools import partial
from pathlib import Path

from gaitloop.errors import InputError
from gaitloop.recordings.formats.detect import (
    PARQUET,
    SUFFIXES,
    TEXT,
    is_bag_folder,
    is_our_mcap,
    is_ours,
)
from gaitloop.recordings.formats.parquet import open_parquet
from gaitloop.recordings.mapping import MAPPING_FILE, Mapping, mapping_for
from gaitloop.recordings.names import CLOCKS, Meaning
from gaitloop.recordings.streams import Source, choose, meanings

FEWEST_LOG_COLUMNS = 7
FEWEST_LOG_ROWS = 100


def open_source(path: Path, given: Mapping | None) -> Source:
    """A mapping describes a lab's own files; on ours it would convert the values twice."""
    told = mapping_for(path, given)
    if not is_ours(path):
        return Source(path, told)
    return Source(path, Mapping(offset=told.offset, ignore=told.ignore), is_ours=True)


def entries(folder: Path) -> list[Path]:
    return sorted(path for path in folder.iterdir() if not path.name.startswith((".", "~$", "__")))


def peek(source: Source) -> tuple[Sequence[str], int]:
    """A table's column names, and its rows as far as a glance shows them."""
    if source.path.suffix.lower() in PARQUET:
        with open_parquet(source.path) as file:
            return file.schema_arrow.names, file.metadata.num_rows
    from gaitloop.recordings.formats.layout import find_layout

    layout = find_layout(source.path, partial(choose, source))
    return layout.names, len(layout.rows)


def channels_in(source: Source, names: Sequence[str]) -> list[Meaning]:
    found = meanings(names, source).values()
    return [m for m in found if m.quantity not in CLOCKS and (m.quantity != "speed" or m.part)]


def is_log(path: Path, given: Mapping | None) -> bool:
    """A long, wide table counts even if no name is known: it is refused, not passed over."""
    suffix = path.suffix.lower()
    if not (suffix in SUFFIXES if path.is_file() else is_bag_folder(path)):
        return False
    source = Source(path, mapping_for(path, given))
    if source.mapping.skip:
        return False
    if suffix not in (*TEXT, *PARQUET):
        return True
    try:
        names, rows = peek(source)
    except InputError:
        return suffix in PARQUET
    is_large = len(names) >= FEWEST_LOG_COLUMNS and rows >= FEWEST_LOG_ROWS
    return bool(channels_in(source, names)) or is_large


def trial_files(path: Path, given: Mapping | None = None) -> list[Path]:
    """The file itself, or the logs in the folder of one walk."""
    if not path.exists():
        raise InputError(f"{path} does not exist")
    if not path.is_dir() or is_bag_folder(path):
        return [path]
    # The folder of a run holds tables of results beside its recording.
    files = [file for file in entries(path) if is_our_mcap(file)]
    return files or [file for file in entries(path) if is_log(file, given)]


def read_cohort(folder: Path, given: Mapping | None = None) -> dict[str, dict[str, Path]]:
    """Each wearer's trials by name. A trial is a file, or a folder of the files of one walk."""
    folder = Path(folder)
    if not folder.is_dir():
        raise InputError(f"{folder} is not a folder; give one that holds a folder for each wearer")
    wearers = [path for path in entries(folder) if path.is_dir() and not is_bag_folder(path)]
    cohort = {path.name: trials for path in wearers if (trials := find_trials(path, given))}
    if not cohort:
        raise InputError(
            f"{folder} holds no wearer's folder with a recording; lay it out as "
            f"{folder.name}/WEARER/TRIAL.csv"
        )
    return cohort


def find_trials(wearer: Path, given: Mapping | None) -> dict[str, Path]:
    trials: dict[str, Path] = {}
    parts: dict[str, Path] = {}
    for path in entries(wearer):
        files = trial_files(path, given) if path.is_dir() else [path] * is_log(path, given)
        if not files:
            continue
        if len(files) > 1 and all(map(is_our_mcap, files)):  # A run of several trials.
            trials |= {f"{path.name}-{file.stem}": file for file in files}
            continue
        name = path.name if path.is_dir() else path.stem
        if name in trials:
            trials[name] = imported_one(trials[name], path)
            continue
        trials[name] = path
        if part := lone_part(path, given):
            parts.setdefault(part, path)
    if len(parts) > 1 or "belt" in parts:
        raise InputError(
            f"{wearer} holds parts of a walk ({', '.join(path.name for path in parts.values())}); "
            f"put the files of each walk in a folder of their own, such as {wearer / 'walk1'}"
        )
    return trials


def lone_part(path: Path, given: Mapping | None) -> str:
    """The segment or belt of a file that is named for it and holds nothing else."""
    source = Source(path, mapping_for(path, given))
    part = source.placement[0]
    if not part or path.suffix.lower() not in (*TEXT, *PARQUET):
        return ""
    return part if {m.part for m in channels_in(source, peek(source)[0])} == {part} else ""


def imported_one(one: Path, other: Path) -> Path:
    """A log and its imported copy are one trial, not two."""
    for path in (one, other):
        if path.suffix.lower() in PARQUET and is_ours(path):
            return path
    raise InputError(
        f"{one} and {other.name} have one name; rename one, or write "
        f'files."{other.name}".skip = true in {MAPPING_FILE}'
    )
