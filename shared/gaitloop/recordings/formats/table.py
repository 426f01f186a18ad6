"""What every format is read into, and how large it may be."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from gaitloop.channels import RATE_HZ
from gaitloop.errors import InputError

MAX_HOURS = 48
MAX_ROWS = MAX_HOURS * 3600 * RATE_HZ
MAX_GIGABYTES = 12

Numbers = NDArray[np.floating]
Choose = Callable[[Sequence[str]], dict[int, type[np.floating]]]
"""From a table's column names, the positions that are worth loading and the precision of each."""


@dataclass
class Column:
    name: str
    values: Numbers
    """NaN where a cell holds no number."""
    unit: str = ""
    """As stated apart from the name, in a row of units."""
    usual_unit: str = ""
    """What the format prescribes, which not every program obeys."""
    fault: str = ""
    """Why the cells cannot be trusted."""


@dataclass
class Table:
    where: str
    names: list[str]
    columns: dict[int, Column]
    """The chosen ones, by position."""
    notes: list[str] = field(default_factory=list)
    preamble: str = ""


def check_size(path: Path, rows: float = 0) -> None:
    if path.stat().st_size > MAX_GIGABYTES * 1e9:
        raise InputError(f"{path} is over the limit of {MAX_GIGABYTES} GB; split it into trials")
    if rows > MAX_ROWS:
        raise InputError(
            f"{path} has about {rows:,.0f} rows, over the limit of {MAX_ROWS:,} "
            f"({MAX_HOURS} hours at {RATE_HZ} Hz); split it into trials"
        )
