"""The one error that a user is meant to read."""

from __future__ import annotations

from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from pydantic import ValidationError

REFUSED_EXIT_CODE = 2
"""Of a service that ends on an InputError, which starting it again would not mend."""


class InputError(ValueError):
    """Something a user gave or asked for is refused. One line: what, where, and what to do."""

    @classmethod
    def from_validation(cls, error: ValidationError, where: str) -> InputError:
        first = error.errors()[0]
        field = ".".join(str(part) for part in first["loc"])
        return cls(": ".join(filter(None, (where, field, first["msg"]))))
