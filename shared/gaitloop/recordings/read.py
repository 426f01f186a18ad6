"""The one reader behind every command that takes a recording."""

import logging
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np

from gaitloop.channels import RATE_HZ
from gaitloop.choices import Side
from gaitloop.errors import InputError
from gaitloop.recordings.belt import ImpossibleSpeedError, speed_in_mps
from gaitloop.recordings.faults import blank_dropouts, check_signs_and_spikes, drop_dead_sensors
from gaitloop.recordings.folders import open_source, read_cohort, trial_files
from gaitloop.recordings.formats.table import Numbers
from gaitloop.recordings.join import shifts_s
from gaitloop.recordings.mapping import MAPPING_FILE, Mapping
from gaitloop.recordings.names import CHANNEL_OF
from gaitloop.recordings.physics import convert_to_si
from gaitloop.recordings.recording import Recording
from gaitloop.recordings.resample import Resampler, make_ticks
from gaitloop.recordings.streams import Signal, Source, Stream, read_streams

__all__ = ["Reading", "read_cohort", "read_recording", "read_sources"]


@dataclass(frozen=True)
class Reading:
    recording: Recording
    channels: dict[str, tuple[str, str]]
    """For each, the column that it came from and what was concluded about it."""
    notes: list[str]
    bad_reference: InputError | None = None
    """Why the reference speed was left out, if it was."""


def read_recording(path: Path, *, side: Side | None = None, rate: float | None = None) -> Recording:
    """Reads a file, or a folder with the files of one walk. A mapping file beside it applies."""
    path, given = Path(path), Mapping(side=side, rate=rate)
    sources = [open_source(file, given) for file in trial_files(path, given)]
    if not sources:
        raise InputError(f"{path} holds no recording; give a file, or the folder of one walk")
    reading = read_sources(sources, path.name if path.is_dir() else path.stem)
    if reading.bad_reference:
        # Labelling and adapting need no reference, so a wrong one must not stop them.
        logging.getLogger(__name__).warning("reference left out: %s", reading.bad_reference)
    return reading.recording


def read_sources(sources: Sequence[Source], name: str, offset_s: float | None = None) -> Reading:
    mappings = dict.fromkeys(path for source in sources for path in source.mapping.sources)
    notes = [f"mapping: {path}" for path in mappings]
    streams = [stream for source in sources for stream in read_streams(source, notes)]
    check_one_leg(streams)
    foreign = [stream for stream in streams if not stream.source.is_ours]
    for stream in foreign:
        drop_dead_sensors(stream, notes)
        blank_dropouts(stream)
    streams = [stream for stream in streams if stream.signals]
    if all(stream.is_belt for stream in streams):
        raise InputError(
            f"{sources[0].path} has no working sensor on the {sources[0].mapping.side or 'given'} "
            "leg; give a file with IMU, encoder or load-cell channels"
        )
    check_each_channel_once(streams)
    convert_to_si(streams)
    for stream in foreign:
        check_signs_and_spikes(stream)
    return assemble(name, streams, shifts_s(streams, offset_s), notes)


def check_one_leg(streams: Sequence[Stream]) -> None:
    sides = {s.meaning.side: (stream, s) for stream in streams for s in stream.signals}
    if {"left", "right"} <= sides.keys():
        (stream, left), (_, right) = sides["left"], sides["right"]
        raise InputError(
            f"{stream.where}: both legs are here (columns {left.column} and {right.column}); give "
            f'--side left or --side right to import, or write side = "left" in {MAPPING_FILE}'
        )


def check_each_channel_once(streams: Sequence[Stream]) -> None:
    seen: dict[str, tuple[Stream, Signal]] = {}
    for stream in streams:
        for signal in stream.signals:
            first_stream, first = seen.setdefault(signal.meaning.stem, (stream, signal))
            if first is signal:
                continue
            fix = f'write ignore = ["{signal.column}"] in {MAPPING_FILE}'
            if first_stream.source is not stream.source:
                fix = f"give the files of one walk at a time, or {fix}"
            elif first.column == signal.column:
                fix = f'name each by position, as in columns."#2" = "..." in {MAPPING_FILE}'
            raise InputError(
                f"{stream.where}, column {signal.column}: {signal.meaning.stem} is also in "
                f"{first_stream.source.path.name}, column {first.column}; {fix}"
            )


def assemble(
    name: str, streams: Sequence[Stream], shifts: dict[Path, float], notes: list[str]
) -> Reading:
    times = [stream.clock.time_s + shifts[stream.source.path] for stream in streams]
    sensed = [(s, time_s) for s, time_s in zip(streams, times, strict=True) if not s.is_belt]
    first, first_s = next(pair for pair in sensed if pair[0].source.path == next(iter(shifts)))
    ticks = make_ticks(first_s, min(t[0] for _, t in sensed), max(t[-1] for _, t in sensed))
    stems = {signal.meaning.stem for stream in streams for signal in stream.signals}
    channels = tuple(channel for stem, channel in CHANNEL_OF.items() if stem in stems)
    # Filled a channel at a time, so that each source column can be freed as it goes.
    values = np.empty((len(channels), len(ticks)), np.float32)

    placed: dict[str, Signal] = {}
    belt: tuple[Stream, Signal, Numbers] | None = None
    for stream, time_s in zip(streams, times, strict=True):
        later_s = time_s[0] - first_s[0]
        later = f", starting {later_s:+.3f} s after the first" if stream is not first else ""
        notes.append(f"{stream.where}: time from {stream.clock.note}{later}")
        resampler = Resampler(time_s, ticks)
        is_final = stream.source.is_ours and resampler.all_on_ticks
        for signal in stream.signals:
            if signal.meaning.quantity == "speed":
                resample = resampler.exact if is_final else resampler.belt
                belt = (stream, signal, resample(signal.values))
                continue
            channel = CHANNEL_OF[signal.meaning.stem]
            resample = resampler.exact if is_final else resampler.sensor
            values[channels.index(channel)] = resample(signal.values)
            placed[channel], signal.values = signal, np.empty(0)

    if first.clock.kind == "counter":
        ticks = np.arange(len(ticks)) / RATE_HZ
    recording = Recording(name, ticks, channels, np.ascontiguousarray(values.T))
    placed = {channel: placed[channel] for channel in channels}
    bad_reference = None
    if belt:
        try:
            recording = replace(recording, speed_ref_mps=speed_in_mps(*belt, recording))
            placed["speed_ref_mps"] = belt[1]
        except ImpossibleSpeedError as error:
            bad_reference = error
    concluded = {key: (s.column, "; ".join(s.conclusions)) for key, s in placed.items()}
    return Reading(recording, concluded, notes, bad_reference)
