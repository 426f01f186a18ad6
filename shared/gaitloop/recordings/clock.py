"""When each row was sampled: from a time column, a packet counter, or a stated rate."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal

import numpy as np
from numpy.typing import NDArray

from gaitloop.errors import InputError
from gaitloop.recordings.formats.table import MAX_HOURS, Column, Numbers
from gaitloop.recordings.mapping import MAPPING_FILE, Mapping
from gaitloop.recordings.names import CLOCKS, Meaning
from gaitloop.recordings.units import FACTORS, find_unit

SENSOR_RATES_HZ = (20, 2500)
BELT_RATES_HZ = (0.2, 2500)
UNIX_YEARS_S = (1e9, 4.2e9)
RATE_TOLERANCE = 0.15
MAX_LATE_S = 0.25
MAX_TIED_SHARE = 0.05
GIVE_RATE = f"give --rate HZ, or write rate = HZ in {MAPPING_FILE}"


@dataclass(frozen=True)
class Clock:
    time_s: NDArray[np.float64]
    """Strictly increasing."""
    rows: NDArray[np.intp] | slice
    """The table's row for each time."""
    kind: Literal["unix", "time", "counter", "rows"]
    note: str
    wraps_s: float = 0.0


class UselessClockError(InputError):
    """This column tells no time, though another may."""


def typical_step(time: Numbers) -> float:
    """The mean step, gaps aside: jitter and bursts would mislead a median."""
    steps = np.diff(time[:100_000])
    steps = steps[steps >= 0]
    moving = steps[steps > 0]
    return float(steps[steps <= 3 * np.quantile(moving, 0.9)].mean()) if moving.size else 0.0


def read_clock(
    where: str,
    candidates: Sequence[tuple[Meaning, Column]],
    values: Sequence[Numbers],
    mapping: Mapping,
    belt_only: bool,
) -> Clock:
    """Takes the best column that can tell the time."""
    useless: list[UselessClockError] = []
    for meaning, column in sorted(candidates, key=lambda pair: CLOCKS.index(pair[0].quantity)):
        here = f"{where}, column {column.name or '#1'}"
        if np.count_nonzero(np.isfinite(column.values)) < 2 and not column.fault:
            continue
        try:
            if meaning.quantity in ("counter", "index"):
                return from_counter(here, meaning, column, values, mapping.rate)
            return from_time(here, meaning, column, values, mapping, belt_only)
        except UselessClockError as error:
            useless.append(error)
            if mapping.rate and not any(m.quantity == "counter" for m, _ in candidates):
                check_no_pause(here, meaning, column, mapping.rate)
    if mapping.rate is None:
        raise useless[0] if useless else InputError(f"{where} has no time column; {GIVE_RATE}")
    time_s = np.arange(len(values[0])) / mapping.rate
    return Clock(time_s, slice(None), "rows", f"rows taken as {mapping.rate:g} Hz apart")


def from_time(
    where: str,
    meaning: Meaning,
    column: Column,
    values: Sequence[Numbers],
    mapping: Mapping,
    belt_only: bool,
) -> Clock:
    if column.fault:
        raise UselessClockError(f"{where}: {column.fault}; use seconds or ISO 8601, or {GIVE_RATE}")
    ticks, wrap = column.values, 0
    if meaning.quantity == "sampletimefine":
        ticks, wrap = unwrap(ticks, 2**32), 2**32
    known = ticks[np.isfinite(ticks)]
    step = typical_step(known)
    if np.count_nonzero(np.diff(known) < 0) > len(known) / 2:
        raise InputError(f"{where}: time runs backwards; sort the rows, oldest first")
    check_distinct(where, ticks, values)

    stated = mapping.units.get("time") or meaning.unit or column.unit
    # Xsens's MTi and MTw count tenths of a millisecond, and its DOT microseconds.
    units = ["0.1 ms", "us"] if wrap else ["s", "ms", "us", "ns"]
    if unit := find_unit("time", stated):
        units = [unit]
    elif unix := [name for name in units if not wrap and is_unix(known[0], name)]:
        # An uptime in nanoseconds can look like a date in seconds, but not at this step.
        units = [name for name in unix if step * FACTORS["time"][name] < 60] or units
    slowest, fastest = BELT_RATES_HZ if belt_only else SENSOR_RATES_HZ
    rates = {name: 1 / (step * FACTORS["time"][name]) for name in units}
    fitting = [name for name in units if 0.95 * slowest <= rates[name] <= fastest]
    counts_rows = not stated and np.median(np.diff(known)) == 1 and not is_unix(known[0], units[0])
    if mapping.rate and not belt_only:
        agreeing = [n for n in fitting if abs(rates[n] / mapping.rate - 1) < RATE_TOLERANCE]
        if counts_rows and not agreeing:
            return from_counter(where, Meaning("index"), column, values, mapping.rate)
        if fitting and not agreeing:
            raise InputError(
                f"{where} runs at {rates[fitting[0]]:.4g} Hz, not at the given {mapping.rate:g}; "
                f'leave the rate out, or write ignore = ["{column.name}"] in {MAPPING_FILE}'
            )
        fitting, counts_rows = agreeing, False
    if len(fitting) != 1 or counts_rows:
        raise InputError(
            f"{where}: steps of {step:.3g} {stated or 'in no stated unit'} give no one rate from "
            f'{slowest:g} to {fastest} Hz; write units.time = "s" (or ms, us, ns) in '
            f"{MAPPING_FILE}, or give --rate HZ if it counts samples"
        )

    unit = fitting[0]
    per_second = round(1 / FACTORS["time"][unit], 9)
    time_s, rows = put_in_order(where, ticks / per_second, values)
    kind: Literal["unix", "time"] = "unix" if is_unix(known[0], unit) and not wrap else "time"
    note = f"{column.name} in {unit}, {rates[unit]:.4g} Hz"
    return Clock(time_s, rows, kind, note, wrap / per_second)


def is_unix(ticks: float, unit: str) -> bool:
    return UNIX_YEARS_S[0] <= ticks * FACTORS["time"][unit] <= UNIX_YEARS_S[1]


def from_counter(
    where: str, meaning: Meaning, column: Column, values: Sequence[Numbers], rate: float | None
) -> Clock:
    known = column.values[np.isfinite(column.values)]
    if column.fault or (known % 1).any() or not np.ptp(known):
        raise UselessClockError(f"{where} neither counts samples nor tells the time; {GIVE_RATE}")
    if rate is None:
        raise UselessClockError(f"{where} counts samples, but not how fast; {GIVE_RATE}")
    wrap = next((2**bits for bits in (8, 16, 32) if known.max() < 2**bits), 0)
    is_packets = meaning.quantity == "counter"
    counts = unwrap(column.values, wrap) if is_packets else column.values
    check_distinct(where, counts, values)
    steps = np.abs(np.diff(known))
    per_second = rate * np.median(steps[steps > 0])
    time_s, rows = put_in_order(where, counts / per_second, values)
    note = f"{column.name or 'the index'} counted at {rate:g} Hz"
    if not is_packets:
        return Clock(time_s - time_s[0], rows, "rows", note)
    return Clock(time_s, rows, "counter", note, max(wrap, 2**16) / per_second)


def unwrap(counts: Numbers, wrap: int) -> Numbers:
    known = np.isfinite(counts)
    steps = np.diff(counts[known], prepend=counts[known][0])
    # A step forward of nearly a whole turn is a late packet from before the wrap.
    turns = np.cumsum((steps < -wrap / 2).astype(int) - (steps > wrap * 0.97))
    unwrapped = counts.copy()
    unwrapped[known] += wrap * turns
    return unwrapped


def same_sample(values: Sequence[Numbers], these: NDArray, those: NDArray) -> NDArray[np.bool_]:
    same = np.ones(len(these), bool)
    for column in values:
        same &= (column[these] == column[those]) | np.isnan(column[these] + column[those])
    return same


def check_distinct(where: str, ticks: Numbers, values: Sequence[Numbers]) -> None:
    tied = np.flatnonzero(ticks[1:] == ticks[:-1])
    clashes = np.count_nonzero(~same_sample(values, tied, tied + 1))
    if clashes > MAX_TIED_SHARE * len(ticks) or np.nanmin(ticks) == np.nanmax(ticks):
        raise UselessClockError(
            f"{where}: different samples share one time, as when Unix time is rounded or saved as "
            f"float32; export it with more digits, or {GIVE_RATE}"
        )
    if np.isnan(ticks).mean() > 0.5:
        raise UselessClockError(f"{where}: most rows have no time; {GIVE_RATE}")


def check_no_pause(where: str, meaning: Meaning, column: Column, rate: float) -> None:
    """A clock too coarse to time the samples can still show that some are missing."""
    known = column.values[np.isfinite(column.values)]
    if meaning.quantity != "time" or len(known) < 2 or not np.ptp(known):
        return
    unit = find_unit("time", meaning.unit or column.unit) or next(
        (name for name in ("s", "ms", "us", "ns") if is_unix(known[0], name)), None
    )
    if unit:
        seconds = np.unique(known) * FACTORS["time"][unit]
        span_s, expected_s = np.ptp(seconds), len(column.values) / rate
        if abs(span_s - expected_s) > 2 * np.diff(seconds).min() + 0.02 * expected_s:
            raise InputError(
                f"{where} spans {span_s:.4g} s, but its rows fill {expected_s:.4g} s at {rate:g} "
                f'Hz; correct the rate, or write ignore = ["{column.name}"] in {MAPPING_FILE}'
            )


def put_in_order(
    where: str, time_s: Numbers, values: Sequence[Numbers]
) -> tuple[NDArray[np.float64], NDArray[np.intp] | slice]:
    """Late packets go back in their place and repeats are dropped; a restart is refused."""
    rows: NDArray[np.intp] | slice = slice(None)
    if not (time_s[1:] > time_s[:-1]).all():
        timed = np.flatnonzero(np.isfinite(time_s))
        known = time_s[timed]
        ordered, firsts, groups = np.unique(known, return_index=True, return_inverse=True)
        late = np.flatnonzero(np.maximum.accumulate(known) - known > MAX_LATE_S)
        twins = firsts[groups[late]]
        restarts = late[(twins == late) | ~same_sample(values, timed[late], timed[twins])]
        if restarts.size:
            back_s = known[: restarts[0]].max() - known[restarts[0]]
            raise InputError(
                f"{where}: time goes back by {back_s:.4g} s "
                f"at data row {timed[restarts[0]] + 1}; split the file there, or delete that row"
            )
        time_s, rows = ordered, timed[firsts]
    if time_s[-1] - time_s[0] > MAX_HOURS * 3600:
        raise InputError(
            f"{where} spans {(time_s[-1] - time_s[0]) / 3600:.4g} hours, over the limit of "
            f"{MAX_HOURS}; split it at its longest step, after {np.diff(time_s).argmax() + 1} rows"
        )
    return time_s.astype(np.float64, copy=False), rows
