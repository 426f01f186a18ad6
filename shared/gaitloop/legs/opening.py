"""From `--source` to a leg."""

from importlib.metadata import entry_points
from pathlib import Path

from gaitloop.legs.base import Leg
from gaitloop.profile import Wearer


def leg_names() -> set[str]:
    return entry_points(group="gaitloop.legs").names


def open_leg(source: str, wearer: Wearer) -> Leg:
    """`source` is an entry point in the group `gaitloop.legs`, or else a recording's path."""
    if source in leg_names():
        leg: Leg = entry_points(group="gaitloop.legs")[source].load()(wearer)
        return leg
    # The readers are heavy, and absent from the real leg's image.
    from gaitloop.legs.replayed import ReplayedLeg
    from gaitloop.recordings.read import read_recording

    return ReplayedLeg(read_recording(Path(source)), wearer)
