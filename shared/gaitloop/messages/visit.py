"""What the recorder and the console say about the visit."""

from gaitloop.messages.base import Message


class TrialState(Message):
    name: str | None = None
    """None between trials."""
    file: str | None = None
    frames: int = 0
    frames_lost: int = 0


class ProtocolState(Message):
    name: str | None = None
    trial: str | None = None
    cue: str = ""
    running: bool = False
