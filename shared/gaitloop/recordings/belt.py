"""The unit of a reference speed: 3.0 is a fair belt speed in km/h, in mph and, just, in m/s."""

import numpy as np
from numpy.typing import NDArray

from gaitloop.channels import RATE_HZ
from gaitloop.errors import InputError
from gaitloop.recordings.formats.table import Numbers
from gaitloop.recordings.mapping import MAPPING_FILE
from gaitloop.recordings.physics import peak
from gaitloop.recordings.recording import Recording
from gaitloop.recordings.streams import Signal, Stream
from gaitloop.recordings.units import FACTORS

FASTEST_MPS = 3.5
AGREEMENT = 1.26
"""Under the root of 1.61, the factor between km/h and mph, so at most one unit agrees."""
MIN_STRIDES = 3
TICKS_COMPARED = 300 * RATE_HZ


class ImpossibleSpeedError(InputError):
    """No walker has this speed."""


def speed_in_mps(
    stream: Stream, signal: Signal, speed: Numbers, walk: Recording
) -> NDArray[np.float64]:
    """Takes the speed on the walk's ticks. Without a stated unit, the IMUs' strides decide."""
    where, unit = f"{stream.where}, column {signal.column}", signal.meaning.unit
    settle = f'write units.speed = "m/s" (or km/h, mph) or ignore = ["speed"] in {MAPPING_FILE}'
    if peak(-speed) > max(peak(speed), 0.1) and not stream.source.is_ours:
        raise ImpossibleSpeedError(
            f'{where}: the speed is negative; write flip = ["speed"] in {MAPPING_FILE}'
        )
    reason = stream.why_stated(signal)
    if not unit:
        unit, reason = unit_from_strides(speed, walk), "the only unit that agrees with the strides"
    if not unit:
        raise InputError(f"{where}: no unit is stated, and the strides do not settle it; {settle}")
    speed = speed * FACTORS["speed"][unit]
    if peak(speed) > FASTEST_MPS:
        raise ImpossibleSpeedError(
            f"{where}: {peak(speed):.3g} m/s is no walk, so it is not {unit}; {settle}"
        )
    signal.conclusions.insert(0, f"{unit}, {reason}")
    return speed.astype(np.float64)


def unit_from_strides(speed: Numbers, walk: Recording) -> str:
    from gaitloop.speed.labeller import label_recording

    start = int(np.argmax(speed > 0.3 * peak(speed)))
    part = slice(start, start + TICKS_COMPARED)
    time_s, speed = walk.time_s[part], speed[part]
    try:
        strides = label_recording(Recording("", time_s, walk.channels, walk.values[part]), "imu")
    except InputError:
        return ""
    ratios = np.array(
        [
            speed[slice(*np.searchsorted(time_s, (stride.start_s, stride.end_s)))].mean()
            / stride.speed_mps
            for _, stride in strides
            if stride.speed_mps > 0.2
        ]
    )
    ratios = ratios[ratios > 0]
    if len(ratios) < MIN_STRIDES:
        return ""
    agreeing = (
        unit
        for unit, factor in FACTORS["speed"].items()
        if 1 / AGREEMENT < factor * np.median(ratios) < AGREEMENT
    )
    return next(agreeing, "")
