"""What the recorder and the console say about the visit."""

from typing import Literal

from gaitloop.messages.base import Message, Strict


class TrialState(Message):
    name: str | None = None
    """None between trials."""
    file: str | None = None
    frames: int = 0
    frames_lost: int = 0


class PlannedTrial(Strict):
    name: str
    title: str
    done: bool
    missing: str | None
    """What it cannot start without, and how to get that."""


class ProtocolState(Message):
    name: str | None = None
    """None while no protocol is open."""
    title: str = ""
    trials: tuple[PlannedTrial, ...] = ()
    trial: str | None = None
    """The one under way, or else the next."""
    status: Literal["closed", "ready", "preparing", "reaching", "holding", "paused", "finished"] = (
        "closed"
    )
    cue: str = ""
    """What the operator should do now."""
    speeds_mps: tuple[float, ...] = ()
    stage: int = 0
    """Which of the trial's speeds is due."""
    remaining_s: float | None = None
    asks_at_speed: bool = False
    """Nothing measures the belt, so the operator must say when it has reached its speed."""
