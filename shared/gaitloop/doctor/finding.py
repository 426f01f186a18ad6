"""The result of one check."""

from typing import Literal, NamedTuple


class Finding(NamedTuple):
    state: Literal["ok", "warn", "FAIL"]
    """FAIL stands in the way of a safe walk; a warning costs a feature or leaves a doubt."""
    topic: str
    detail: str
    """Unless all is well: what was found, a colon, and how to mend it."""
