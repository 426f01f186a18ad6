"""Putting a stream's samples on the recording's ticks, without inventing any across a gap."""

from itertools import pairwise

import numpy as np
from numpy.typing import NDArray

from gaitloop.channels import RATE_HZ, TICK_S
from gaitloop.recordings.clock import typical_step
from gaitloop.recordings.formats.table import Numbers

ON_TICK_S = 2e-4
LONGEST_STEP_S = 0.035
"""Jitter, or two lost samples at 100 Hz. Anything longer is a gap."""
SLOWEST_SENSOR_STEP_S = 0.05
SLOWEST_BELT_STEP_S = 5.0
FILTER_ABOVE_HZ = 110
CUTOFF_HZ = 45
FILTER_ORDER = 8
PAUSE_S = 10.0


def make_ticks(time_s: NDArray[np.float64], start_s: float, end_s: float) -> NDArray[np.float64]:
    """Ticks from `start_s` to `end_s` through the first of `time_s`, kept if it is even."""
    first = np.ceil((start_s - time_s[0] - ON_TICK_S) * RATE_HZ)
    last = np.floor((end_s - time_s[0] + ON_TICK_S) * RATE_HZ)
    ticks = time_s[0] + np.arange(first, last + 1) / RATE_HZ
    is_even = len(ticks) == len(time_s) and np.abs(ticks - time_s).max() < ON_TICK_S
    return time_s if is_even else ticks


class Resampler:
    def __init__(self, time_s: NDArray[np.float64], ticks: NDArray[np.float64]) -> None:
        self.time_s, self.ticks = time_s, ticks
        nearest = np.rint((time_s - ticks[0]) * RATE_HZ)
        on_tick = np.abs(time_s - ticks[0] - nearest * TICK_S) < ON_TICK_S
        self.all_on_ticks = bool(on_tick.all())
        on_tick &= (nearest >= 0) & (nearest < len(ticks))
        is_same = len(time_s) == len(ticks) and on_tick.all()
        self.rows = slice(None) if is_same else np.flatnonzero(on_tick)
        self.at = slice(None) if is_same else nearest[on_tick].astype(np.intp)

    def exact(self, values: Numbers) -> Numbers:
        """The samples that fall on ticks, untouched."""
        placed = np.full(len(self.ticks), np.nan, values.dtype)
        placed[self.at] = values[self.rows]
        return placed

    def sensor(self, values: Numbers) -> Numbers:
        placed = self.exact(values)
        if self.all_on_ticks and not np.isnan(placed).any():
            return placed
        time_s, values = self.known(values)
        if len(time_s) < 2:
            return placed
        step_s = typical_step(time_s)
        longest_s = max(LONGEST_STEP_S, 1.5 * min(step_s, SLOWEST_SENSOR_STEP_S))
        wanted = self.between(time_s, longest_s)
        if step_s < 1 / FILTER_ABOVE_HZ:
            wanted |= ~np.isnan(placed)
            placed[wanted] = low_passed(time_s, values, self.ticks[wanted], step_s)
        elif (wanted := wanted & np.isnan(placed)).any():
            placed[wanted] = cubic(time_s, values, self.ticks[wanted], step_s)
        return placed

    def belt(self, values: Numbers) -> Numbers:
        placed = self.exact(values)
        time_s, values = self.known(values)
        if len(time_s) >= 2 and np.isnan(placed).any():
            step_s = min(typical_step(time_s), SLOWEST_BELT_STEP_S)
            wanted = self.between(time_s, max(LONGEST_STEP_S, 2.5 * step_s)) & np.isnan(placed)
            placed[wanted] = np.interp(self.ticks[wanted], time_s, values)
        return placed

    def known(self, values: Numbers) -> tuple[NDArray[np.float64], Numbers]:
        valid = ~np.isnan(values)
        return (self.time_s, values) if valid.all() else (self.time_s[valid], values[valid])

    def between(self, time_s: NDArray[np.float64], longest_s: float) -> NDArray[np.bool_]:
        """The ticks that lie in no gap."""
        gaps = np.flatnonzero(np.diff(time_s) > longest_s)
        starts = np.searchsorted(self.ticks, time_s[np.append(0, gaps + 1)] - ON_TICK_S)
        ends = np.searchsorted(self.ticks, time_s[np.append(gaps, -1)] + ON_TICK_S)
        edges = np.zeros(len(self.ticks) + 1, np.int8)
        np.add.at(edges, starts, 1)
        np.add.at(edges, ends, -1)
        return np.cumsum(edges[:-1], dtype=np.int8) > 0


def cubic(time_s: Numbers, values: Numbers, at: Numbers, step_s: float) -> Numbers:
    """Straight lines would flatten peaks, and a global spline would ring at gaps and bursts."""
    from scipy.interpolate import CubicHermiteSpline

    result = np.empty(len(at))
    # In pieces, since a spline takes ten times the memory of its samples.
    for start in range(0, len(at), 1 << 15):
        piece = slice(start, start + (1 << 15))
        first, last = np.searchsorted(time_s, at[piece][[0, -1]])
        near = slice(max(first - 3, 0), last + 3)
        time, value = time_s[near], values[near].astype(np.float64)
        slopes = np.gradient(value) / np.maximum(np.gradient(time), step_s / 2)
        result[piece] = CubicHermiteSpline(time, value, slopes)(at[piece])
    return result


def low_passed(time_s: Numbers, values: Numbers, at: Numbers, step_s: float) -> Numbers:
    """Removes what 100 Hz would alias, forwards and backwards so that nothing is delayed."""
    from scipy.signal import butter, sosfiltfilt

    result = np.full(len(at), np.nan)
    pauses = np.flatnonzero(np.diff(time_s) > PAUSE_S) + 1
    for start, end in pairwise([0, *pauses, len(time_s)]):
        time, value = time_s[start:end], values[start:end]
        steps = round((time[-1] - time[0]) / step_s)
        if steps < 2:
            continue
        even = np.linspace(time[0], time[-1], steps + 1)
        if len(even) != len(time) or np.abs(even - time).max() > ON_TICK_S:
            value = cubic(time, value, even, step_s)
        sections = butter(FILTER_ORDER, CUTOFF_HZ, fs=1 / step_s, output="sos")
        smooth = sosfiltfilt(sections, value, padlen=min(steps, round(0.3 / step_s)))
        inside = slice(*np.searchsorted(at, (time[0] - ON_TICK_S, time[-1] + ON_TICK_S)))
        result[inside] = cubic(even, smooth, at[inside], step_s)
    return result
