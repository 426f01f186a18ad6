"""From a file to its streams: the columns that are channels, on the clock of their table."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from functools import partial
from pathlib import Path

import numpy as np

from gaitloop.channels import SEGMENTS
from gaitloop.errors import InputError
from gaitloop.recordings.clock import Clock, read_clock
from gaitloop.recordings.formats.detect import read_tables
from gaitloop.recordings.formats.table import Numbers, Table
from gaitloop.recordings.mapping import MAPPING_FILE, Mapping
from gaitloop.recordings.names import CHANNEL_OF, CLOCKS, Meaning, parse_name, parse_placement
from gaitloop.recordings.units import FACTORS, find_unit

UNREADABLE = "\N{REPLACEMENT CHARACTER}"
STATED_RATE = re.compile(
    r"(?:update|output|sample|sampling) ?rate\W+([1-9]\d{0,3}(?:\.\d+)?) ?Hz", re.I
)


@dataclass(frozen=True)
class Source:
    path: Path
    mapping: Mapping
    is_ours: bool = False

    @property
    def placement(self) -> tuple[str, str]:
        """The segment (or belt) and the side of the columns that don't name their own."""
        return parse_placement(self.mapping.sensor or self.path.stem) or ("", "")


@dataclass(eq=False)
class Signal:
    column: str
    meaning: Meaning
    """Its unit is the stated one, by its name in `FACTORS`, or empty."""
    values: Numbers
    conclusions: list[str] = field(default_factory=list)


@dataclass
class Stream:
    source: Source
    where: str
    clock: Clock
    signals: list[Signal]

    def sensors(self, *quantities: str) -> list[list[Signal]]:
        """The signals of these quantities, with the axes of one sensor together."""
        sensors: dict[str, list[Signal]] = {}
        for signal in self.signals:
            if signal.meaning.quantity in quantities:
                sensors.setdefault(signal.meaning.sensor, []).append(signal)
        return list(sensors.values())

    def why_stated(self, signal: Signal) -> str:
        return "as the mapping says" if self.source.mapping.unit_of(signal.meaning) else "as stated"

    @property
    def is_belt(self) -> bool:
        return all(signal.meaning.quantity == "speed" for signal in self.signals)


def meanings(names: Sequence[str], source: Source) -> dict[int, Meaning]:
    """What each column that matters is. What the mapping says overrides what a name suggests."""
    mapping, (part, side) = source.mapping, source.placement
    told = {name.strip().lower(): channel for name, channel in mapping.columns.items()}
    ignored = {name.strip().lower() for name in mapping.ignore}
    if part == "belt" and list(names) == ["#1", "#2"]:
        told = {"#1": "time", "#2": "belt_speed"} | told
    found: dict[int, Meaning] = {}
    mapped = set()
    for position, name in enumerate(names):
        keys = (name.strip().lower(), f"#{position + 1}")
        meaning = parse_name(name) if name or position else Meaning("index")
        if channel := told.get(keys[0]) or told.get(keys[1]):
            own_unit = name.rstrip(")] ").replace("[", "(").partition("(")[2]
            meaning = parse_name(channel)
            if meaning and meaning.quantity in FACTORS and find_unit(meaning.quantity, own_unit):
                meaning = replace(meaning, unit=meaning.unit or own_unit)
            mapped.add(position)
        if meaning is None:
            continue
        if meaning.needs_segment and part in SEGMENTS:
            meaning = replace(meaning, part=part)
        elif meaning.quantity == "speed" and (part == "belt" or position in mapped):
            meaning = replace(meaning, part="belt")
        if meaning.part == part and not meaning.side:
            meaning = replace(meaning, side=side)
        if not ignored & {*keys, meaning.sensor, meaning.stem, meaning.part or None}:
            found[position] = meaning
    taken = {(found[at].stem, found[at].side) for at in mapped if at in found}
    return {at: m for at, m in found.items() if at in mapped or (m.stem, m.side) not in taken}


def choose(source: Source, names: Sequence[str]) -> dict[int, type[np.floating]]:
    return {
        position: np.float64 if meaning.quantity in (*CLOCKS, "speed") else np.float32
        for position, meaning in meanings(names, source).items()
        if meaning.side in ("", source.mapping.side or meaning.side)
    }


def read_streams(source: Source, notes: list[str]) -> list[Stream]:
    tables = read_tables(source.path, partial(choose, source))
    streams, unused = [], []
    for table in tables:
        stream = to_stream(source, table)
        used = {signal.column for signal in stream.signals} if stream else set()
        clocks = {at for at, m in meanings(table.names, source).items() if m.quantity in CLOCKS}
        unused += [
            n for at, n in enumerate(table.names) if n and n not in used and at not in clocks
        ]
        notes += [f"{table.where}: {note}" for note in table.notes]
        if stream:
            streams.append(stream)
    if not streams:
        check_placed(source, tables)
        if any(m.side for table in tables for m in meanings(table.names, source).values()):
            notes.append(f"{source.path}: not used, since it is of the other leg")
            return []
        raise InputError(
            f"{source.path} has no column that names a channel, only {listed(unused)}; write lines "
            f'like columns."{next(iter(unused), "NAME")}" = "shank_acc_x" in {MAPPING_FILE}, or '
            f"give a belt's time and speed as belt={source.path.name}"
        )
    if all(stream.is_belt for stream in streams):
        check_placed(source, tables)
    if unused:
        notes.append(f"{source.path}: not used: {listed(unused, 40)}")
    return streams


def check_placed(source: Source, tables: list[Table]) -> None:
    for table in tables:
        for position, meaning in meanings(table.names, source).items():
            if meaning.needs_segment:
                name, column = source.path.name, table.names[position]
                settle = (
                    f'write columns."{column}" = "shank_{meaning.stem}" and so on'
                    if column.startswith("/")
                    else f'import it as shank={name}, or write files."{name}".sensor = "shank"'
                )
                raise InputError(
                    f"{table.where}, column {column}: nothing says whether this sensor sat on the "
                    f"thigh, shank or foot; {settle} in {MAPPING_FILE}"
                )


def listed(names: list[str], most: int = 6) -> str:
    shown = ", ".join(name[:60] for name in names[:most]) or "time"
    return shown + (f" and {len(names) - most} more" if len(names) > most else "")


def to_stream(source: Source, table: Table) -> Stream | None:
    found = meanings(table.names, source)
    clocks, signals = [], []
    for position, column in table.columns.items():
        meaning = found[position]
        if meaning.quantity in CLOCKS:
            clocks.append((meaning, column))
        elif not meaning.needs_segment:
            where = f"{table.where}, column {column.name}"
            if column.fault:
                raise InputError(f"{where}: {column.fault}; save all numbers like -1234.5")
            unit = stated_unit(where, meaning, column.unit, source.mapping)
            usual_unit = meaning.usual_unit or column.usual_unit
            meaning = replace(meaning, unit=unit, usual_unit=usual_unit)
            signals.append(Signal(column.name, meaning, column.values))
    # On its own, a bare "speed" may as well be a motor's, or an estimate.
    if all(signal.meaning.quantity == "speed" and not signal.meaning.part for signal in signals):
        return None
    if len(signals[0].values) < 2:
        raise InputError(
            f"{table.where} has fewer than two rows; give a whole log, or write "
            f'ignore = ["{signals[0].column}"] in {MAPPING_FILE}'
        )

    belt_only = all(signal.meaning.quantity == "speed" for signal in signals)
    values = [signal.values for signal in signals]
    stated = STATED_RATE.search(table.preamble)
    mapping = Mapping(rate=float(stated[1]) if stated else None).then(source.mapping)
    clock = read_clock(table.where, clocks, values, mapping, belt_only)
    if surplus := len(values[0]) - len(clock.time_s):
        table.notes.append(f"left out {surplus} rows that repeat a time or have none")
    table.columns.clear()
    del values
    for signal in signals:
        signal.values = signal.values[clock.rows]
        signal.values[np.isinf(signal.values)] = np.nan
        stem = signal.meaning.stem
        if {stem, CHANNEL_OF.get(stem)} & set(source.mapping.flip):
            signal.values *= -1
            signal.conclusions.append("sign flipped by the mapping")
    return Stream(source, table.where, clock, signals)


def stated_unit(where: str, meaning: Meaning, below: str, mapping: Mapping) -> str:
    settled = mapping.unit_of(meaning)
    written = [settled] if settled else [meaning.unit, below]
    # A degree sign saved in another encoding states nothing; the values may still.
    written = [text for text in written if text.strip("-[]() ") and UNREADABLE not in text]
    units = {find_unit(meaning.quantity, text) for text in written}
    if None in units or len(units) > 1:
        raise InputError(
            f"{where} is in {' and in '.join(map(repr, written))}, which is not one of "
            f"{', '.join(FACTORS[meaning.quantity])}; write the right one as "
            f'units.{meaning.sensor} = "..." in {MAPPING_FILE}'
        )
    return next(iter(units), None) or ""
