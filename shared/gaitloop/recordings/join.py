"""Bringing the files of one walk to one clock: that of the first file with a sensor."""

from collections.abc import Sequence
from pathlib import Path

from gaitloop.errors import InputError
from gaitloop.recordings.clock import Clock
from gaitloop.recordings.mapping import MAPPING_FILE
from gaitloop.recordings.streams import Stream

OWN_ZERO_S = 0.025
SAME_END_S = 0.1
SAME_BELT_END_S = 2.0


def shifts_s(streams: Sequence[Stream], spare_offset_s: float | None) -> dict[Path, float]:
    """What to add to each file's time. `spare_offset_s` is an offset that names no file."""
    files: dict[Path, Stream] = {}
    for stream in sorted(streams, key=lambda s: (s.is_belt, s.source.mapping.offset is not None)):
        files.setdefault(stream.source.path, stream)
    first, *others = files.values()
    if spare_offset_s is not None and not others:
        raise InputError("--offset places one file against another, and only one was given")

    start_s, end_s = first.clock.time_s[[0, -1]]
    own_offset_s = first.source.mapping.offset or 0.0
    shifts = {first.source.path: 0.0}
    for stream in sorted(others, key=lambda stream: stream.source.mapping.offset is None):
        path, offset_s = stream.source.path, stream.source.mapping.offset
        shared = [
            shift + shifts[placed]
            for placed in shifts
            if (shift := shared_shift_s(files[placed].clock, stream)) is not None
        ]
        if offset_s is None and spare_offset_s is not None and (not shared or len(others) == 1):
            offset_s, spare_offset_s = spare_offset_s, None
        if offset_s is not None:
            shifts[path] = start_s + offset_s - own_offset_s - stream.clock.time_s[0]
        elif shared:
            shifts[path] = shared[0]
        else:
            raise InputError(
                f"{path} shares no clock with {first.source.path.name}; say how many seconds later "
                f"it starts, with --offset {path.name}=S or, in {MAPPING_FILE}, "
                f'files."{path.name}".offset = S'
            )
        if not overlap_s(first.clock, stream.clock, shifts[path]) > 0:
            raise InputError(
                f"{path} starts {stream.clock.time_s[0] + shifts[path] - start_s:.6g} s after "
                f"{first.source.path.name}, which lasts {end_s - start_s:.6g} s, so they do not "
                "overlap; give the files of one walk, or correct the --offset"
            )
    if spare_offset_s is not None:
        raise InputError("these files share a clock; name the one to move, as in --offset FILE=S")
    return shifts


def overlap_s(one: Clock, other: Clock, shift_s: float) -> float:
    return min(one.time_s[-1], other.time_s[-1] + shift_s) - max(
        one.time_s[0], other.time_s[0] + shift_s
    )


def shared_shift_s(placed: Clock, stream: Stream) -> float | None:
    """Whole turns of a counter, or 0, if the two ran on one clock; otherwise None."""
    clock = stream.clock
    if clock.kind != placed.kind or clock.kind == "rows":
        return None
    if clock.kind == "unix":
        return 0.0
    wraps_s = max(clock.wraps_s, placed.wraps_s)
    shift_s = wraps_s and wraps_s * round((placed.time_s[0] - clock.time_s[0]) / wraps_s)
    # Programs count from their own start, so two zeros prove nothing unless the ends agree too.
    from_zero = max(abs(placed.time_s[0]), abs(clock.time_s[0])) < OWN_ZERO_S
    ends_apart_s = abs(placed.time_s[-1] - clock.time_s[-1])
    if from_zero and ends_apart_s > (SAME_BELT_END_S if stream.is_belt else SAME_END_S):
        return None
    shorter_s = min(each.time_s[-1] - each.time_s[0] for each in (placed, clock))
    return shift_s if overlap_s(placed, clock, shift_s) >= shorter_s / 2 else None
