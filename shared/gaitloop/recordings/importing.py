"""The work of `gaitloop import`: from its arguments to Parquet files, and an account of them."""

import math
from collections.abc import Collection, Iterator, Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np

from gaitloop.channels import RATE_HZ, TICK_S
from gaitloop.errors import InputError
from gaitloop.recordings.folders import entries, open_source, read_cohort, trial_files
from gaitloop.recordings.formats.detect import SUFFIXES, is_ours
from gaitloop.recordings.mapping import Mapping
from gaitloop.recordings.read import Reading, read_sources
from gaitloop.recordings.streams import Source
from gaitloop.recordings.write import write_parquet


def import_walk(arguments: Sequence[str], out: Path, given: Mapping, offsets: Sequence[str]) -> str:
    sources = [source for argument in arguments for source in to_sources(argument, given)]
    spare_offset_s = None
    for offset in offsets:
        name, _, text = offset.rpartition("=")
        if name:
            sources = with_offset(sources, name, seconds(text))
        elif spare_offset_s is None:
            spare_offset_s = seconds(text)
        else:
            raise InputError("with several offsets, name each one's file, as in --offset FILE=S")
    logs = [source.path for source in sources]
    folders = [path for path in map(Path, arguments) if path.is_dir() and path not in logs]
    strays = [line for folder in folders for line in passed_over(folder, logs, depth=0)]
    return "\n".join([*strays, convert(sources, out, spare_offset_s)])


def convert(sources: Sequence[Source], out: Path, spare_offset_s: float | None = None) -> str:
    check_output(out, sources)
    reading = read_sources(sources, out.stem, spare_offset_s)
    if reading.bad_reference:
        raise reading.bad_reference
    write_parquet(reading.recording, out)
    return describe(reading, out)


def import_cohort(folder: Path, out: Path, given: Mapping) -> Iterator[str]:
    """Imports every trial that it can, and then refuses if any was left."""
    if out.resolve().is_relative_to(folder.resolve()):
        raise InputError(f"--out {out} is within {folder}; choose a folder outside your logs")
    cohort = read_cohort(folder, given)
    refusals = []
    logs: set[Path] = set()
    for wearer, trials in cohort.items():
        for name, path in trials.items():
            logs.update(trial_files(path, given))
            try:
                yield convert(to_sources(str(path), given), out / wearer / f"{name}.parquet") + "\n"
            except InputError as error:
                refusals.append(error)
                yield f"refused: {error}\n"
    yield from passed_over(folder, logs, depth=2)
    total = sum(map(len, cohort.values()))
    yield f"{total - len(refusals)} of {total} trials of {len(cohort)} wearers are in {out}"
    if refusals:
        raise InputError(f"{len(refusals)} of {total} trials were refused, first: {refusals[0]}")


def passed_over(folder: Path, logs: Collection[Path], depth: int) -> Iterator[str]:
    """Names the files that might have been logs."""
    for path in entries(folder):
        if path in logs:
            continue
        if path.is_dir() and depth:
            yield from passed_over(path, logs, depth - 1)
        elif path.is_dir() or path.suffix.lower() in (*SUFFIXES, ".xlsx", ".mat", ".c3d", ".h5"):
            yield f"passed over: {path}"


def to_sources(argument: str, given: Mapping) -> list[Source]:
    label, is_labelled, name = argument.partition("=")
    if Path(argument).exists() or not is_labelled:
        label, name = "", argument
    path = Path(name).expanduser()
    files = trial_files(path, given)
    if not files:
        raise InputError(
            f"{path} holds no recording; for a folder of wearers' folders, give --out a folder"
        )
    sources = [open_source(file, given) for file in files]
    return [told(source, Mapping(sensor=label or None)) for source in sources]


def told(source: Source, more: Mapping) -> Source:
    return replace(source, mapping=source.mapping.then(more))


def seconds(text: str) -> float:
    try:
        if math.isfinite(value := float(text)):
            return value
    except ValueError:
        pass
    raise InputError(f"--offset takes seconds, like 2.5 or belt=-0.4, not {text!r}")


def with_offset(sources: list[Source], name: str, offset_s: float) -> list[Source]:
    def is_named(source: Source) -> bool:
        path = source.path
        return name in (str(path), path.name, path.stem, source.mapping.sensor, source.placement[0])

    if not any(map(is_named, sources)):
        raise InputError(f"--offset names {name}, which is none of the given files or their labels")
    return [told(s, Mapping(offset=offset_s)) if is_named(s) else s for s in sources]


def check_output(out: Path, sources: Sequence[Source]) -> None:
    if not out.exists():
        return
    if any(out.samefile(source.path) for source in sources):
        raise InputError(f"{out} is also an input, and would be overwritten; choose another --out")
    if out.is_dir() or (out.stat().st_size and not is_ours(out)):
        raise InputError(f"{out} was not written by gaitloop; delete it, or choose another --out")


def describe(reading: Reading, out: Path) -> str:
    recording = reading.recording
    columns = recording.columns()
    rows = [("channel", "column", "read as")]
    for channel, (column, conclusion) in reading.channels.items():
        missing_s = np.count_nonzero(np.isnan(columns[channel])) * TICK_S
        gaps = f"; {missing_s:.2f} s missing" if missing_s else ""
        rows.append((channel, column, conclusion + gaps))
    widths = [max(len(row[at]) for row in rows) for at in (0, 1)]
    lines = [
        *reading.notes,
        *(f"  {a:{widths[0]}}  {b:{widths[1]}}  {conclusion}" for a, b, conclusion in rows),
        f"wrote {out}: {len(recording.time_s) * TICK_S:.2f} s at {RATE_HZ} Hz, "
        f"{len(recording.channels)} channels",
    ]
    # Column names come from the file, and must not reach a terminal as control codes.
    return "\n".join("".join(c if c.isprintable() else "?" for c in line) for line in lines)
