"""The wearers of a study: simulated, or from a folder of wearers' folders."""

from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from gaitloop.channels import RATE_HZ
from gaitloop.errors import InputError
from gaitloop.learning.bins import BIN_WIDTH_MPS
from gaitloop.legs.simulated.belt import HOLDS, STAIRCASE
from gaitloop.legs.simulated.closed_loop import simulate_walk
from gaitloop.profile import Wearer
from gaitloop.progress import progress
from gaitloop.recordings.read import read_cohort, read_recording
from gaitloop.recordings.recording import Recording

LONG_AT_A_SPEED_S = 8
SPEEDS_FOR_WITHHOLDING = 5
WITHHELD_PAIRS = 3


@dataclass(frozen=True)
class Subject:
    name: str
    adaptation: Recording
    repeats: tuple[Recording, ...]
    """The frozen model's test (Table II, trials 1 and 9)."""
    holds: tuple[Recording, ...]
    """Its test at the withheld speeds (trials 2b-7b)."""

    def withheld_pairs(self) -> list[tuple[float, ...]]:
        """Neighbouring speeds from the slowest up, if they walk long at five or more."""
        speeds = _speeds_held((self.adaptation,))
        if len(speeds) < SPEEDS_FOR_WITHHOLDING:
            return []
        tested = _speeds_held(self.holds)
        pairs = map(tuple, zip(speeds[::2], speeds[1::2], strict=False))
        return [pair for pair in pairs if set(pair) & set(tested)][:WITHHELD_PAIRS]


def simulated_subjects(count: int, family: str) -> list[Subject]:
    """Each walks the paper's profile twice, then its test speeds, assisted at the belt's speed."""
    subjects = []
    for number in progress(range(1, count + 1), "Simulating wearers"):
        wearer = Wearer(id=f"{family}-{number}")
        first, second, holds = (
            simulate_walk(wearer, profile, seed=seed).recording
            for seed, profile in enumerate((STAIRCASE, STAIRCASE, HOLDS))
        )
        subjects.append(Subject(wearer.id, first, (second,), (holds,)))
    return subjects


def recorded_subjects(
    folder: Path, adapt_on: str | None = None, least_trials: int = 2
) -> list[Subject]:
    """Each adapts on the named trial, or on that of widest speeds, and is tested on the rest."""
    cohort = read_cohort(folder)
    if len(cohort) < 2:
        raise InputError(f"{folder} needs two or more wearers' folders, to leave one out")
    return [
        _subject(folder / name, paths, adapt_on, least_trials)
        for name, paths in progress(cohort.items(), "Reading")
    ]


def _subject(
    folder: Path, paths: Mapping[str, Path], adapt_on: str | None, least_trials: int
) -> Subject:
    trials = {trial: read_recording(path) for trial, path in paths.items()}
    spreads = {name: speeds.std() for name in trials if len(speeds := _speeds((trials[name],)))}
    if len(spreads) < least_trials:
        needed = "another, to test on" if spreads else "one, to adapt on"
        raise InputError(f"{folder} has too few trials with speed_ref_mps: add {needed}")
    if adapt_on is not None and adapt_on not in spreads:
        raise InputError(
            f"{folder} has no trial {adapt_on} with speed_ref_mps; it has {', '.join(spreads)}"
        )
    chosen = adapt_on or max(spreads, key=spreads.__getitem__)
    others = tuple(trials[name] for name in spreads if name != chosen)
    return Subject(folder.name, trials[chosen], others, others)


def _speeds(recordings: tuple[Recording, ...]) -> np.ndarray:
    known = [each.speed_ref_mps for each in recordings if each.speed_ref_mps is not None]
    speeds = np.concatenate([[], *known])
    return speeds[np.isfinite(speeds)]


def _speeds_held(recordings: tuple[Recording, ...]) -> list[float]:
    bins, ticks = np.unique(np.round(_speeds(recordings) / BIN_WIDTH_MPS), return_counts=True)
    held = bins[(ticks >= LONG_AT_A_SPEED_S * RATE_HZ) & (bins > 1)]
    return (held * BIN_WIDTH_MPS).round(1).tolist()
