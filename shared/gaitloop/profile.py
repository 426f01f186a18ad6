"""A wearer, and the folder that keeps what was learned about them."""

import re
from pathlib import Path
from typing import Literal

from pydantic import BaseModel, ConfigDict, Field, ValidationError, field_validator
from pydantic_core import PydanticCustomError

from gaitloop.choices import Side
from gaitloop.errors import InputError
from gaitloop.files import write_atomically

GUEST = "guest"
"""Walks when no wearer is named. `gaitloop run` gives each of its guests a suffix."""


class Wearer(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid", allow_inf_nan=False)

    format_version: Literal[1] = 1
    id: str
    mass_kg: float | None = Field(default=None, ge=20, le=200)
    height_m: float | None = Field(default=None, ge=1.0, le=2.3)
    side: Side = "right"

    @field_validator("id")
    @classmethod
    def _can_name_a_folder_and_redis_keys(cls, value: str) -> str:
        if not re.fullmatch(r"\w[\w.-]{0,63}", value):
            raise PydanticCustomError(
                "wearer_id", "a wearer's id is up to 64 letters, digits and _, with - or . between"
            )
        return value

    @property
    def is_guest(self) -> bool:
        return self.id.partition(".")[0] == GUEST


class Profile:
    """Each file has one writer: the sensor, the irl-tuner, or the backward-estimator."""

    def __init__(self, profiles_dir: Path, wearer_id: str) -> None:
        self.wearer_id = Wearer(id=wearer_id).id
        self.folder = profiles_dir / wearer_id
        self.wearer_file = self.folder / "wearer.json"
        self.model_file = self.folder / "model.safetensors"

    def impedance_file(self, hardware: str) -> Path:
        return self.folder / f"impedance-{hardware}.json"

    def load_wearer(self) -> Wearer:
        """The stored wearer, or a new one of whom only the id is known."""
        if not self.wearer_file.exists():
            return Wearer(id=self.wearer_id)
        try:
            return Wearer.model_validate_json(self.wearer_file.read_bytes())
        except ValidationError as error:
            raise InputError.from_validation(error, str(self.wearer_file)) from None

    def save_wearer(self, wearer: Wearer) -> None:
        write_atomically(self.wearer_file, wearer.model_dump_json(indent=2).encode())


def known_wearers(profiles_dir: Path) -> list[Wearer]:
    files = sorted(profiles_dir.glob("*/wearer.json"))
    return [Profile(profiles_dir, file.parent.name).load_wearer() for file in files]
