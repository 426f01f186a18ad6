"""A target knee curve, from CSV or from OpenSim's .mot and .sto files."""

import logging
import re
from collections.abc import Sequence
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from gaitloop.choices import Side
from gaitloop.errors import InputError
from gaitloop.recordings.formats.table import Column, Numbers, Table
from gaitloop.recordings.formats.text import read_text
from gaitloop.recordings.mapping import MAPPING_FILE, Mapping, mapping_for
from gaitloop.recordings.names import Meaning, parse_name
from gaitloop.recordings.units import FACTORS, find_unit

PEAK_FLEXION_RAD = (0.35, 2.0)
MAX_HYPEREXTENSION_RAD = 0.35
SWING_PEAK_PHASE = (0.55, 0.9)
MAX_END_MISMATCH_RAD = 0.25
MIN_POINTS = 10
LONGEST_STEP = 0.1
PROGRESS = re.compile(r"time|percent|pct|%|phase|cycle|stride|^t$|^header$", re.IGNORECASE)


def read_knee_curve(path: Path, points: int = 101, side: Side | None = None) -> NDArray[np.float64]:
    """Knee flexion in radians, from one heel strike to the next, both included.

    A file with several strides gives their mean, each cut where the knee straightens after swing.
    `side` picks the leg of a file that has both.
    """
    path = Path(path)
    mapping = mapping_for(path)
    table = read_text(path, lambda names: choose(names, mapping))
    knee, meaning = find_knee(table, mapping, side or mapping.side)
    where = f"{path}, column {knee.name}"
    others = [column for column in table.columns.values() if column is not knee]
    axis = next((c for c in others if PROGRESS.search(c.name) or c.name == "#1"), None)
    for column in filter(None, (knee, axis)):
        if column.fault:
            raise InputError(f"{path}, column {column.name}: {column.fault}")

    progress = np.arange(len(knee.values), dtype=float) if axis is None else axis.values
    known = np.isfinite(progress) & np.isfinite(knee.values)
    progress, angle = progress[known].astype(float), knee.values[known].astype(float)
    if len(angle) < MIN_POINTS or (np.diff(progress) <= 0).any():
        raise InputError(f"{where}: a curve needs {MIN_POINTS} or more rows, in order of time")
    if np.diff(progress).max() > 1.2 * LONGEST_STEP * np.ptp(progress):
        raise InputError(f"{where}: over a tenth of the curve is missing; fill in its rows")
    if lacking := np.count_nonzero(~known):
        # A lost first or last row shifts the whole stride, and nothing in the rest shows it.
        logging.getLogger(__name__).warning("%s: left out %d rows without a number", where, lacking)

    header = re.search(r"inDegrees\s*=\s*(yes|no)", table.preamble, re.IGNORECASE)
    declared = header and {"yes": "deg", "no": "rad"}[header[1].lower()]
    unit = mapping.unit_of(meaning) or meaning.unit or knee.unit or declared or ""
    flexion = to_flexion(angle, unit, where)
    return mean_stride(progress, flexion, points, where)


def knee_meaning(name: str, position: int, mapping: Mapping) -> Meaning | None:
    name = mapping.columns.get(name) or mapping.columns.get(f"#{position + 1}") or name
    name = re.sub(r"(?i)^/jointset/[^/]+/([^/]+)/value$", r"\1", name)
    for guess in (name, f"knee {name}", re.sub(r"(?i)knee", "knee angle", name)):
        meaning = parse_name(guess)
        if meaning and meaning.quantity == "angle" and meaning.part.endswith("knee"):
            return meaning
    return None


def choose(names: Sequence[str], mapping: Mapping) -> dict[int, type[np.floating]]:
    return {
        position: np.float64
        for position, name in enumerate(names)
        if name in ("#1", "#2") or PROGRESS.search(name) or knee_meaning(name, position, mapping)
    }


def find_knee(table: Table, mapping: Mapping, side: Side | None) -> tuple[Column, Meaning]:
    knees = [
        (column, meaning)
        for position, column in table.columns.items()
        if column.name not in mapping.ignore
        and (meaning := knee_meaning(column.name, position, mapping))
    ]
    if not knees and table.names in (["#1"], ["#1", "#2"]):
        return table.columns[len(table.names) - 1], Meaning("angle", "knee")
    if not knees:
        raise InputError(
            f"{table.where} has no knee angle; name its column knee_angle, or write "
            f'columns."ITS NAME" = "knee_angle" in {MAPPING_FILE} beside it'
        )
    if len(knees) > 1 and side:
        knees = [knee for knee in knees if knee[1].side == side] or knees
    if len(knees) > 1:
        raise InputError(
            f"{table.where} has the knee angles {' and '.join(c.name for c, _ in knees)}; write "
            f'side = "right" or ignore = ["{knees[-1][0].name}"] in {MAPPING_FILE} beside it'
        )
    return knees[0]


def to_flexion(angle: Numbers, stated: str, where: str) -> Numbers:
    """A walking knee bends far one way only, which gives both the unit and the sign."""
    # OpenSim's gait2392 counts flexion as negative, and Rajagopal's model as positive.
    angle = angle if angle.max() > -angle.min() else -angle
    least, most = PEAK_FLEXION_RAD
    for unit, factor in FACTORS["angle"].items():
        fits = least <= factor * angle.max() <= most and factor * np.ptp(angle) >= least
        if fits and factor * angle.min() >= -MAX_HYPEREXTENSION_RAD:
            if stated and find_unit("angle", stated) != unit:
                raise InputError(
                    f"{where} is said to be in {stated}, but peaks at {angle.max():.3g}; "
                    f'if it is in {unit}, write units.knee_angle = "{unit}" in {MAPPING_FILE}'
                )
            return factor * angle
    raise InputError(
        f"{where} runs from {angle.min():.3g} to {angle.max():.3g}, which is no walking knee in "
        "degrees or radians; give the flexion, with 0 for a straight knee"
    )


def mean_stride(
    progress: Numbers, flexion: Numbers, points: int, where: str
) -> NDArray[np.float64]:
    from scipy.interpolate import PchipInterpolator
    from scipy.signal import find_peaks

    swings, _ = find_peaks(flexion, flexion.min() + 0.7 * np.ptp(flexion), prominence=0.2)
    phases = (progress[swings] - progress[0]) / np.ptp(progress)
    closes = abs(flexion[-1] - flexion[0]) < MAX_END_MISMATCH_RAD
    if len(swings) == 1 and SWING_PEAK_PHASE[0] <= phases[0] <= SWING_PEAK_PHASE[1] and closes:
        end = 2 * progress[-1] - progress[-2]
        if progress[0] == 0 and np.isclose(end, (1, 100)).any() and progress[-1] not in (1, 100):
            progress, flexion = np.append(progress, end), np.append(flexion, flexion[0])
        strikes = progress[[0, -1]]
    else:
        straight = flexion.min() + 0.35 * np.ptp(flexion)
        lows, _ = find_peaks(-flexion, -straight)
        after = np.unique(np.searchsorted(lows, swings))
        strikes = progress[lows[after[after < len(lows)]]]
    if len(strikes) < 2:
        raise InputError(
            f"{where} holds no whole stride; give one that runs from heel strike to heel strike"
        )
    at = np.linspace(strikes[:-1], strikes[1:], points)
    return PchipInterpolator(progress, flexion)(at).mean(axis=1)
