"""The wearer's models, by number. Numbers only rise: a rollback gives older weights a new one."""

from pydantic import Field

from gaitloop.errors import InputError
from gaitloop.learning.packing import Packable, PackedModel
from gaitloop.speed.model import SpeedModel

LATEST_KEPT = 64
LANDMARKS_KEPT = 12


class Versions(Packable):
    kept: dict[int, PackedModel] = Field(default_factory=dict)
    landmarks: list[int] = Field(default_factory=list)
    """Kept beyond the latest: the models that each visit and each restart began from."""
    number: int = -1
    previous: dict[int, int] = Field(default_factory=dict)
    """Where a rollback goes from a version, if not to the one just before it."""
    reason: str = ""

    @property
    def model(self) -> SpeedModel:
        return self.kept[self.number]

    def add(self, model: SpeedModel, reason: str) -> None:
        self.number += 1
        self.kept[self.number] = model
        self.reason = reason
        for number in [n for n in self.kept if n <= self.number - LATEST_KEPT]:
            if number not in self.landmarks:
                del self.kept[number]
                self.previous.pop(number, None)

    def amend(self, model: SpeedModel, reason: str) -> None:
        """A touch-up of the present model, so that a rollback undoes the two together."""
        if self.number not in self.landmarks:
            self.previous[self.number + 1] = self.previous.get(self.number, self.number - 1)
        self.add(model, reason)

    def outnumber(self, number: int) -> None:
        """Give the present model a number above one that was announced for another."""
        model, self.number = self.model, number
        self.add(model, self.reason)

    def mark(self) -> None:
        if self.number not in self.landmarks:
            self.landmarks = [*self.landmarks, self.number][-LANDMARKS_KEPT:]

    def to_restore(self, number: int | None) -> int:
        """The given version, or else the one before the present, if it is still kept."""
        if number is None:
            latest = self.previous.get(self.number, self.number - 1)
            number = max((n for n in self.kept if n <= latest), default=None)
            if number is None:
                raise InputError("there is no earlier model to go back to")
        if number not in self.kept:
            oldest = max(min(self.kept), self.number - LATEST_KEPT + 1)
            choices = [str(n) for n in self.landmarks if n < oldest] + [f"{oldest}-{self.number}"]
            raise InputError(f"model {number} is not kept; choose from {', '.join(choices)}")
        return number

    def restore(self, number: int) -> None:
        before = self.previous.get(number, number - 1)
        self.add(self.kept[number], f"rolled back to model {number}")
        self.previous[self.number] = before
