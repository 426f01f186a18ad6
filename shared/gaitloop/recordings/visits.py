"""The walks that a user means by some files and folders."""

from collections.abc import Iterable, Iterator
from pathlib import Path

from gaitloop.errors import InputError
from gaitloop.recordings.folders import find_trials, trial_files
from gaitloop.recordings.formats.detect import is_our_mcap


def walks_in(paths: Iterable[Path]) -> Iterator[Path]:
    """A folder may hold the recorder's files, other trials, or the parts of a single walk."""
    for path in paths:
        files = trial_files(path)
        if files == [path] or (files and is_our_mcap(files[0])):
            yield from files
            continue
        try:
            trials = find_trials(path, None)
        except InputError:  # Parts of one walk; if not, reading them says what is wrong.
            trials = {}
        yield from walks_in(trials.values()) if trials else [path]
