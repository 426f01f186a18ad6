"""Arrow arrays as numbers. A cell that holds none becomes NaN."""

from dataclasses import dataclass

import numpy as np
import pyarrow as pa

from gaitloop.recordings.formats.table import Numbers

MAX_GARBLED_SHARE = 0.01


@dataclass
class Garbled:
    """Cells with digits that are no number. A few are glitches; many are another notation."""

    count: int = 0
    example: str = ""

    def add(self, cells: pa.Array, values: Numbers) -> None:
        for cell in cells.filter(pa.array(np.isnan(values))).to_pylist():
            if cell and not cell.startswith("#") and any(map(str.isdigit, cell)):
                self.count += 1
                self.example = self.example or cell

    def fault(self, rows: int) -> str:
        return str(self) if self.count > max(2, MAX_GARBLED_SHARE * rows) else ""

    def __str__(self) -> str:
        return f"{self.count} cells such as {self.example[:40]!r} are not plain numbers"


def to_numpy(cells: pa.Array) -> Numbers:
    """Floats, with NaN for null. Arrow's own `to_numpy` imports pandas, which is slow."""
    validity, content = cells.buffers()
    values = np.frombuffer(content or b"", f"f{cells.type.byte_width}")[cells.offset :][
        : len(cells)
    ]
    if not cells.null_count:
        return values
    valid = np.unpackbits(np.frombuffer(validity, np.uint8), bitorder="little")
    return np.where(valid[cells.offset :][: len(cells)], values, np.nan)


def parse_numbers(cells: pa.Array, decimal: str, garbled: Garbled) -> Numbers:
    import pyarrow.compute as pc

    if decimal == ".":
        try:
            return to_numpy(cells.cast(pa.float64()))
        except pa.ArrowInvalid:
            pass
    text = pc.replace_substring(pc.utf8_trim_whitespace(cells), "\N{MINUS SIGN}", "-")
    if decimal == ",":
        # Among decimal commas, 1.234 may be a thousand and more; 1.23 cannot.
        grouped = pc.match_substring_regex(text, r"^[-+]?[1-9]\d{0,2}\.\d{3}$")
        text = pc.replace_substring(pc.if_else(grouped, None, text), ",", ".")
    is_number = pc.match_substring_regex(text, r"^[-+]?(\d+\.?\d*|\.\d+)([eE][-+]?\d+)?$")
    values = to_numpy(pc.if_else(is_number, text, None).cast(pa.float64()))
    garbled.add(cells, values)
    return values


def clock_seconds(cells: pa.Array, garbled: Garbled) -> Numbers:
    """ISO 8601 dates as Unix seconds, and bare times of day as seconds since midnight."""
    import pandas as pd

    text = cells.to_pandas().str.strip().str.replace(",", ".")
    dated = text.where(~text.str.match(r"\d\d?:", na=False), "1970-01-01 " + text)
    stamps = pd.to_datetime(dated, format="ISO8601", errors="coerce", utc=True)
    values = ((stamps - pd.Timestamp(0, tz="UTC")) / pd.Timedelta(seconds=1)).to_numpy(float)
    garbled.add(cells, values)
    return values
