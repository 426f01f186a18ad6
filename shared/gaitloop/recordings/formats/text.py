"""Tables in text: CSV, TSV, Xsens exports and OpenSim files, read a block at a time."""

import re
from collections import Counter
from collections.abc import Iterator
from functools import reduce
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.csv

from gaitloop.errors import InputError
from gaitloop.recordings.formats.cells import Garbled, clock_seconds, parse_numbers, to_numpy
from gaitloop.recordings.formats.layout import (
    COMMENT_MARKS,
    SPACES,
    TIME_OF_DAY,
    Layout,
    find_layout,
    open_text,
    split,
)
from gaitloop.recordings.formats.table import Choose, Column, Numbers, Table, check_size

BLOCK_CHARACTERS = 1 << 21
MAX_BROKEN_SHARE = 0.1
NO_NUMBER = [*pyarrow.csv.ConvertOptions().null_values, "ERROR", "None", "#VALUE!", "#DIV/0!"]
MENDED_SEPARATOR = "\x1f"
MENDED = pyarrow.csv.ParseOptions(
    delimiter=MENDED_SEPARATOR, quote_char=False, ignore_empty_lines=False
)


def read_text(path: Path, choose: Choose) -> Table:
    check_size(path)
    layout = find_layout(path, choose)
    check_size(path, estimate_rows(path))
    chosen = choose(layout.names)
    table = Table(str(path), layout.names, {}, preamble=layout.preamble)
    if not chosen:
        return table

    parser = BlockParser(layout, list(chosen))
    pieces: dict[int, list[Numbers]] = {position: [] for position in chosen}
    with open_text(path) as file:
        for _ in range(layout.lines_above):
            file.readline()
        while block := file.read(BLOCK_CHARACTERS) + file.readline(BLOCK_CHARACTERS):
            for position, values in parser.parse(block).items():
                with np.errstate(over="ignore"):
                    pieces[position].append(values.astype(chosen[position]))
            check_size(path, parser.rows)

    if parser.broken > max(2, MAX_BROKEN_SHARE * parser.rows):
        raise InputError(
            f"{path}: {parser.broken} rows lack the {len(layout.names)} cells of the others, such "
            f"as {parser.broken_example[:40]!r}; export the log again with a cell for each column"
        )
    if parser.broken:
        table.notes.append(f"left out {parser.broken} rows with too few or too many cells")
    for position in chosen:
        values = np.concatenate(pieces.pop(position))
        garbled = parser.garbled[position]
        if garbled.count:
            table.notes.append(f"column {layout.names[position]}: {garbled}")
        fault = garbled.fault(parser.rows)
        table.columns[position] = Column(
            layout.names[position], values, layout.units[position], fault=fault
        )
    return table


def estimate_rows(path: Path) -> float:
    size = path.stat().st_size
    with path.open("rb") as file:
        file.seek(size // 2)
        middle = file.read(1 << 18)
    return size * len(middle.splitlines()) / max(len(middle), 1)


class BlockParser:
    """Arrow reads a tidy block in one call; an untidy one is mended first."""

    def __init__(self, layout: Layout, positions: list[int]) -> None:
        self.layout = layout
        self.positions = positions
        self.rows = self.broken = 0
        self.broken_example = ""
        self.garbled = {position: Garbled() for position in positions}
        clock_cells = Counter(
            position
            for row in layout.rows
            for position in positions
            if position < len(row) and TIME_OF_DAY.search(row[position])
        )
        self.clocks = {at for at, count in clock_cells.items() if 2 * count > len(layout.rows)}

    def parse(self, block: str) -> dict[int, Numbers]:
        if self.layout.separator == SPACES:
            block = re.sub(r"(?m)^ | $", "", re.sub(r"[ \t]+", " ", block))
        table = self.read(
            block, pyarrow.csv.ParseOptions(delimiter=self.layout.separator), "double"
        )
        # A stray quote swallows rows, and Arrow takes a row of bare separators for a sample.
        is_short = table is not None and '"' in block and len(table) < block.count("\n")
        if table is None or is_short or has_empty_row(table):
            if not (mended := "".join(self.mend(block))):
                return {position: np.empty(0) for position in self.positions}
            table = self.read(mended, MENDED, "double") or self.read(mended, MENDED, "string")
            assert table is not None, "mended rows are of one width, and any cell is a string"
        self.rows += len(table)
        return {at: self.numbers(at, table[str(at)].combine_chunks()) for at in self.positions}

    def numbers(self, position: int, cells: pa.Array) -> Numbers:
        if position in self.clocks:
            return clock_seconds(cells, self.garbled[position])
        if pa.types.is_floating(cells.type):
            return to_numpy(cells)
        return parse_numbers(cells, self.layout.decimal, self.garbled[position])

    def read(self, block: str, dialect: pyarrow.csv.ParseOptions, kind: str) -> pa.Table | None:
        content = block.encode()
        names = [str(position) for position in range(len(self.layout.names))]
        types = {str(at): "string" if at in self.clocks else kind for at in self.positions}
        try:
            return pyarrow.csv.read_csv(
                pa.py_buffer(content),
                pyarrow.csv.ReadOptions(
                    use_threads=False, block_size=len(content) + 1, column_names=names
                ),
                dialect,
                pyarrow.csv.ConvertOptions(
                    column_types=types,
                    include_columns=list(types),
                    null_values=NO_NUMBER,
                    strings_can_be_null=True,
                    decimal_point=self.layout.decimal,
                ),
            )
        except pa.ArrowInvalid:
            return None

    def mend(self, block: str) -> Iterator[str]:
        """Each row with one cell a column, in the `MENDED` dialect."""
        width, separator = len(self.layout.names), self.layout.separator
        blank = f' \t"{separator}'
        lines = block.replace(MENDED_SEPARATOR, "?").split("\n")
        for index, line in enumerate(lines):
            if not line.strip(blank):
                continue
            if line.count(separator) == width - 1 and '"' not in line:
                yield line.replace(separator, MENDED_SEPARATOR) + "\n"
                continue
            row = split(line, separator)
            if any(self.layout.names[len(row) :]) or "".join(row[width:]).strip():
                if line.startswith(COMMENT_MARKS):
                    continue
                self.broken += 1
                self.broken_example = self.broken_example or line
                if index == len(lines) - 1:
                    continue
                # It keeps its place, for a file whose rows are its only clock.
                row = []
            yield MENDED_SEPARATOR.join((row + [""] * width)[:width]) + "\n"


def has_empty_row(table: pa.Table) -> bool:
    if not all(column.null_count for column in table.columns):
        return False
    return pc.any(reduce(pc.and_, map(pc.is_null, table.columns))).as_py()
