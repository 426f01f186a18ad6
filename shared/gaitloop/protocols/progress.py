"""How far a wearer has come in a protocol. It is kept in their profile."""

from pathlib import Path
from typing import Literal

from pydantic import Field, ValidationError

from gaitloop.choices import Assist
from gaitloop.errors import InputError
from gaitloop.messages.actions import SetLearning
from gaitloop.messages.base import Strict
from gaitloop.protocols.protocol import Protocol


class Progress(Strict):
    format_version: Literal[1] = 1
    name: str
    protocol: Protocol
    """Whole, so that editing its file cannot change a protocol half way through."""
    learning_before: SetLearning
    assist_before: Assist
    """The operator's own settings, which closing the protocol gives back."""
    done: dict[str, int] = Field(default_factory=dict)
    """The model version that each finished trial ended with."""
    index: int = 0
    """Of the trial under way, or else the next."""
    begun: bool = False
    """Its model is in place, so going on must not restart the learning."""
    running: bool = False
    stage: int = 0
    held_s: float = 0.0
    version: int = 0
    """Of the model that it was last walked on, and resumes with."""


def read_progress(path: Path) -> Progress | None:
    if not path.exists():
        return None
    try:
        return Progress.model_validate_json(path.read_bytes())
    except ValidationError:
        raise InputError(
            f"{path} is damaged or from a newer gaitloop: update, or move it away"
        ) from None
