"""Where the table lies in a text file: its separator, header, row of units and first data row."""

import csv
import re
from collections import Counter
from dataclasses import dataclass
from itertools import zip_longest
from pathlib import Path
from typing import TextIO

from gaitloop.errors import InputError
from gaitloop.recordings.formats.table import Choose
from gaitloop.recordings.units import is_unit

HEAD_CHARACTERS = 1 << 17
HEAD_LINES = 600
SPACES = " "
SEPARATORS = ("\t", ";", ",", "|", SPACES)
COMMENT_MARKS = ("#", "//", "%")
NUMBER = re.compile(r"[-+\N{MINUS SIGN}]?(\d+[.,]?\d*|[.,]\d+)([eE][-+]?\d+)?")
TIME_OF_DAY = re.compile(r"\d:\d\d")


@dataclass(frozen=True)
class Layout:
    separator: str
    decimal: str
    names: list[str]
    """Without a header, the positions: #1, #2 and so on."""
    units: list[str]
    lines_above: int
    preamble: str
    rows: list[list[str]]
    """The first data rows."""


def open_text(path: Path) -> TextIO:
    return path.open(encoding="utf-8-sig", errors="replace")


def split(line: str, separator: str) -> list[str]:
    if separator == SPACES:
        return line.split()
    if '"' in line and len(line) < csv.field_size_limit():
        return next(csv.reader([line], delimiter=separator, skipinitialspace=True))
    return line.split(separator)


def count_numbers(row: list[str]) -> int:
    return sum(bool(NUMBER.fullmatch(cell.strip())) for cell in row)


def find_layout(path: Path, choose: Choose) -> Layout:
    with open_text(path) as file:
        head = file.read(HEAD_CHARACTERS)
        lines = (head + file.readline(HEAD_CHARACTERS)).split("\n")[:HEAD_LINES]
    last = [line for line in lines if re.search(r"\d", line)][-20:]
    separator = max(SEPARATORS, key=lambda s: sum(count_numbers(split(x, s)) for x in last))
    counts = sorted(count_numbers(split(line, separator)) for line in last)
    if not counts or not (typical := counts[len(counts) // 2]) or "\0" in lines[0]:
        raise InputError(f"{path} holds no table of numbers; export the log as CSV in UTF-8")

    rows = [[cell.strip() for cell in split(line, separator)] for line in lines]
    filled = [index for index, row in enumerate(rows) if any(row)]
    numeric = [2 * count_numbers(rows[index]) > typical for index in filled]
    first = next(
        (filled[i] for i in range(len(filled)) if all(numeric[i : i + 3])),
        filled[numeric.index(True)],
    )
    data = [rows[index] for index, is_data in zip(filled, numeric, strict=True) if is_data][-200:]
    width = Counter(len(row) for row in data).most_common(1)[0][0]

    def is_header(row: list[str]) -> bool:
        words = sum(map(bool, row)) - count_numbers(row)
        return words >= min(typical, max(2, typical / 3)) and not is_units(row)

    headers = [index for index in range(first) if is_header(rows[index])]
    names, units = [f"#{position + 1}" for position in range(width)], []
    if headers:
        header = max(headers, key=lambda index: (len(choose(rows[index])), index))
        names = read_names(rows, header, separator, choose)
        check_width(path, header, names, data, width)
        below = range(header + 1, first + 1)
        first = next(index for index in below if index == first or count_numbers(rows[index]))
        units = next((row for row in rows[header + 1 : first] if is_units(row)), [])
    else:
        first = next(i for i in filled if len(rows[i]) == width and numeric[filled.index(i)])

    marks = Counter(m[0] for row in data for c in row if (m := re.search(r"[.,](?=\d+$)", c)))
    return Layout(
        separator,
        "," if marks[","] > marks["."] else ".",
        (names + [""] * width)[:width],
        (units + [""] * width)[:width],
        first,
        "\n".join(lines[:first]),
        data,
    )


def is_units(row: list[str]) -> bool:
    """Most of its cells are units, or all of the few that name no column."""
    cells = [cell for cell in row if cell.strip("-[]() ")]
    units = sum(map(is_unit, cells))
    labelled = bool(cells) and cells[0].lower().strip("#:[]() ") in ("unit", "units")
    return labelled or (units > 0 and 3 * units >= len(cells))


def read_names(rows: list[list[str]], header: int, separator: str, choose: Choose) -> list[str]:
    names = rows[header]
    if separator == SPACES and names[0] in COMMENT_MARKS:
        return names[1:]
    chosen = [names[position] for position in choose(names)]
    if header and len(set(chosen)) < len(chosen):
        # The same names under each of several groups, as in merged spreadsheet cells.
        group, grouped = "", []
        for above, name in zip_longest(rows[header - 1][: len(names)], names, fillvalue=""):
            group = above or group
            grouped.append(f"{group} {name}".strip())
        understood = choose(grouped)
        return [grouped[at] if at in understood else name for at, name in enumerate(names)]
    return names


def check_width(
    path: Path, header: int, names: list[str], data: list[list[str]], width: int
) -> None:
    """With more or fewer cells than names, nothing says which name goes with which cell."""
    unnamed = sum(any(row[len(names) :]) for row in data)
    if any(names[width:]) or 2 * unnamed > len(data):
        raise InputError(
            f"{path}, line {header + 1}: the header names {len(names)} columns but the rows have "
            f"{width}; give each column one name (decimal commas need semicolons between cells)"
        )
