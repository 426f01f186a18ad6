"""Which reader a file goes to."""

from pathlib import Path

from gaitloop.errors import InputError
from gaitloop.recordings.formats.parquet import is_our_parquet, read_parquet
from gaitloop.recordings.formats.table import Choose, Column, Table, check_size

TEXT = (".csv", ".tsv", ".tab", ".txt", ".dat", ".log")
PARQUET = (".parquet", ".pq")
BAGS = (".bag", ".db3", ".mcap")
SUFFIXES = (*TEXT, *PARQUET, *BAGS)


def is_bag_folder(path: Path) -> bool:
    return (path / "metadata.yaml").is_file() and any(p.suffix in BAGS for p in path.iterdir())


def is_our_mcap(path: Path) -> bool:
    """ROS 2 records MCAP too, and says so in the profile that opens the file."""
    if path.suffix.lower() != ".mcap":
        return False
    with path.open("rb") as file:
        return file.read(24)[21:] != b"ros"


def is_ours(path: Path) -> bool:
    """Written by gaitloop, and so already in its names, units and rate."""
    return is_our_parquet(path) if path.suffix.lower() in PARQUET else is_our_mcap(path)


def read_tables(path: Path, choose: Choose) -> list[Table]:
    # Each reader is imported when it is needed, so that Parquet waits for none of the others.
    suffix = path.suffix.lower()
    if suffix in PARQUET:
        return [read_parquet(path, choose)]
    if is_our_mcap(path):
        return [read_our_mcap(path)]
    if suffix in BAGS or path.is_dir():
        from gaitloop.recordings.formats.ros import read_bag

        return read_bag(path, choose)
    if suffix in TEXT:
        from gaitloop.recordings.formats.text import read_text

        return [read_text(path, choose)]
    if suffix in (".mot", ".sto"):
        raise InputError(f"{path} is an OpenSim file, which serves as a target curve for tuning")
    raise InputError(f"{path} is in no format that gaitloop reads: {', '.join(SUFFIXES)}")


def read_our_mcap(path: Path) -> Table:
    from gaitloop.recordings.mcap import read_mcap

    check_size(path)
    named = read_mcap(path).columns()
    columns = [Column(name, values) for name, values in named.items()]
    return Table(str(path), list(named), dict(enumerate(columns)))
