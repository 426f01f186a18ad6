"""A cohort's recordings as pretraining reads them: unbroken stretches with a speed a tick."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import chain, zip_longest

import numpy as np
from numpy.typing import ArrayLike, NDArray

from gaitloop.channels import CHANNELS
from gaitloop.choices import Labels
from gaitloop.errors import InputError
from gaitloop.learning.bins import bin_of
from gaitloop.recordings.recording import Recording
from gaitloop.speed.labeller import label_recording
from gaitloop.speed.standing import standing
from gaitloop.speed.stride import HISTORY, Stride

SEED_STRIDES = 60
SEED_STRETCHES, STRETCH_TICKS = 16, 2500
WITHHELD_WITHIN_MPS = 0.05


@dataclass(frozen=True)
class Walk:
    samples: NDArray[np.float32]
    speed_mps: NDArray[np.float32]
    """NaN where unknown or withheld, and wherever a window would reach before the start."""


def common_channels(recordings: Sequence[Recording]) -> tuple[str, ...]:
    channels = CHANNELS
    for recording in recordings:
        columns = zip(recording.channels, recording.values.T, strict=True)
        held = {name for name, column in columns if np.isfinite(column).any()}
        if not (channels := tuple(name for name in channels if name in held)):
            raise InputError(f"{recording.name} shares no channel with the recordings before it")
    return channels


def walks_of(
    recording: Recording, channels: tuple[str, ...], withheld_mps: Sequence[float]
) -> Iterator[Walk]:
    samples, speeds = recording.select(channels), _speeds(recording, channels)
    speeds[np.isnan(speeds) & standing(channels, samples)] = 0
    speeds[_is_withheld(speeds, withheld_mps)] = np.nan
    whole = np.isfinite(samples).all(axis=1)
    edges = np.flatnonzero(np.diff(whole, prepend=False, append=False))
    for start, stop in edges.reshape(-1, 2):
        speeds[start : min(start + HISTORY, stop)] = np.nan
        if np.isfinite(speeds[start:stop]).any():
            yield Walk(np.ascontiguousarray(samples[start:stop]), speeds[start:stop])


def seed_strides(
    recordings: Sequence[Recording],
    channels: tuple[str, ...],
    withheld_mps: Sequence[float],
    rng: np.random.Generator,
) -> tuple[Stride, ...]:
    """Strides from stretches of a few recordings, taken from each speed bin in turn."""
    strides: list[Stride] = []
    for index in np.resize(rng.permutation(len(recordings)), SEED_STRETCHES).tolist():
        stretch = _stretch(recordings[index], rng)
        labelled = label_recording(stretch, _labels(recordings[index]), channels)
        strides += [s for _, s in labelled if not _is_withheld(s.speed_mps, withheld_mps)]
    bins: dict[int, list[Stride]] = {}
    for index in rng.permutation(len(strides)):
        bins.setdefault(bin_of(strides[index].speed_mps), []).append(strides[index])
    return tuple(filter(None, chain(*zip_longest(*bins.values()))))[:SEED_STRIDES]


def _stretch(recording: Recording, rng: np.random.Generator) -> Recording:
    start = rng.integers(max(1, len(recording.time_s) - STRETCH_TICKS))
    ticks, reference = slice(start, start + STRETCH_TICKS), recording.speed_ref_mps
    return replace(
        recording,
        time_s=recording.time_s[ticks],
        values=recording.values[ticks],
        speed_ref_mps=None if reference is None else reference[ticks],
    )


def _labels(recording: Recording) -> Labels:
    reference = recording.speed_ref_mps
    return "imu" if reference is None or np.isnan(reference).all() else "reference"


def _speeds(recording: Recording, channels: tuple[str, ...]) -> NDArray[np.float32]:
    if _labels(recording) == "reference":
        return np.array(recording.speed_ref_mps, np.float32)
    speeds = np.full(len(recording.time_s), np.nan, np.float32)
    for _, stride in label_recording(recording, "imu", channels):
        start, stop = np.searchsorted(recording.time_s, (stride.start_s, stride.end_s))
        speeds[start:stop] = stride.speed_mps
    return speeds


def _is_withheld(speeds: ArrayLike, withheld_mps: Sequence[float]) -> NDArray[np.bool_]:
    return np.any(np.abs(np.subtract.outer(speeds, withheld_mps)) < WITHHELD_WITHIN_MPS, axis=-1)
