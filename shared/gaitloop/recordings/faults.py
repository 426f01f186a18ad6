"""Sensors that were dead, stuck or wired the other way. What is no measurement becomes NaN."""

import numpy as np

from gaitloop.channels import SEGMENTS
from gaitloop.errors import InputError
from gaitloop.recordings.formats.table import Numbers
from gaitloop.recordings.mapping import MAPPING_FILE
from gaitloop.recordings.physics import peak
from gaitloop.recordings.streams import Signal, Stream

LONGEST_STILL_S = 0.5
BEYOND_ANY_SENSOR = {
    "acc": 2500,
    "gyr": 90,
    "velocity": 90,
    "angle": 7,
    "force": 3e4,
    "moment": 3e3,
}
MAX_HYPEREXTENSION_RAD = 0.5
MAX_PULL_N = 150


def drop_dead_sensors(stream: Stream, notes: list[str]) -> None:
    """A sensor that never changes measured nothing. One axis that doesn't is a planar leg's."""
    dead = [signal for signal in stream.signals if np.isnan(signal.values).all()]
    for signals in stream.sensors("acc", "gyr", "force", "moment", "angle", "velocity"):
        filled = [signal for signal in signals if signal not in dead]
        constant = [s for s in filled if np.nanmin(s.values) == np.nanmax(s.values)]
        dead += [s for s in constant if constant == filled or s.meaning.stem == "force_z"]
    if dead:
        names = ", ".join(signal.column for signal in dead)
        notes.append(f"{stream.where}: left out as dead (empty, all zeros or constant): {names}")
        stream.signals = [signal for signal in stream.signals if signal not in dead]


def blank_dropouts(stream: Stream) -> None:
    """Loggers write zeros, or the last sample again, while an IMU is silent."""
    for segment in SEGMENTS:
        imu = [signal for signal in stream.signals if signal.meaning.part == segment]
        acc = [signal.values for signal in imu if signal.meaning.quantity == "acc"]
        gyr = [signal.values for signal in imu if signal.meaning.quantity == "gyr"]
        missing = np.zeros(len(stream.clock.time_s), bool)
        if len(acc) == 3:
            missing |= np.logical_and.reduce([axis == 0 for axis in acc])
        if len(gyr) == 3:
            missing |= stuck(stream.clock.time_s, acc, gyr)
        for signal in imu:
            signal.values[missing] = np.nan


def stuck(time_s: Numbers, acc: list[Numbers], gyr: list[Numbers]) -> np.ndarray:
    """Repeats while the segment turns, or for longer than any real sensor is free of noise."""
    repeats = np.zeros(len(time_s), bool)
    repeats[1:] = np.logical_and.reduce([axis[1:] == axis[:-1] for axis in (*acc, *gyr)])
    if not repeats.any():
        return repeats
    turning = np.abs(gyr[0]) + np.abs(gyr[1]) + np.abs(gyr[2])
    starts = np.flatnonzero(~repeats)
    lengths = np.diff(starts, append=len(time_s))
    is_long = np.repeat(time_s[starts + lengths - 1] - time_s[starts] > LONGEST_STILL_S, lengths)
    return repeats & ((turning > 0.05 * peak(turning)) | (is_long & (turning > 0)))


def check_signs_and_spikes(stream: Stream) -> None:
    """Takes signals in SI."""
    for signal in stream.signals:
        if limit := BEYOND_ANY_SENSOR.get(signal.meaning.quantity):
            signal.values[np.abs(signal.values) > limit] = np.nan
        if signal.meaning.stem == "force_z":
            point_load_up(stream, signal)
        if signal.meaning.stem.endswith("knee_angle"):
            check_flexion(stream, signal)


def point_load_up(stream: Stream, load: Signal) -> None:
    push, pull = peak(load.values), peak(-load.values)
    if pull < max(push, MAX_PULL_N):
        return
    # A leg rests at zero through each swing, and never pulls with a body's weight.
    rests_at_zero = np.mean(np.abs(load.values) < 0.1 * pull) > 0.15
    if load.conclusions[1:] or push > 0.3 * pull or not rests_at_zero:
        raise InputError(
            f"{stream.where}, column {load.column}: it runs from {-pull:.0f} to {push:.0f} N, "
            "but must be near 0 in swing and positive under weight; zero it, or correct "
            f'flip = ["force_z"] or write ignore = ["force"] in {MAPPING_FILE}'
        )
    load.values *= -1
    load.conclusions.append("sign flipped, to be positive under weight")


def check_flexion(stream: Stream, knee: Signal) -> None:
    """Negative values may be another sign convention or an encoder that was never homed."""
    if (extension := peak(-knee.values)) > MAX_HYPEREXTENSION_RAD:
        joint = knee.meaning.part
        both = [s.meaning.stem for s in stream.signals if s.meaning.part == joint]
        raise InputError(
            f"{stream.where}, column {knee.column}: the knee reaches {-np.degrees(extension):.0f} "
            "degrees, but flexion is positive and a straight knee 0; if flexion is negative here, "
            f"write flip = {both} in {MAPPING_FILE}".replace("'", '"')
        )
