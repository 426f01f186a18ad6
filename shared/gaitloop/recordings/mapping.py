"""What a lab says about its files, in flags or in a mapping file, where they leave it open."""

from __future__ import annotations

import tomllib
from dataclasses import dataclass, field, fields
from pathlib import Path
from typing import Any, ClassVar

from gaitloop.choices import Side
from gaitloop.errors import InputError
from gaitloop.recordings.names import CHANNEL_OF, Meaning, parse_name, parse_placement
from gaitloop.recordings.units import FACTORS, find_unit

MAPPING_FILE = "mapping.toml"
FOLDERS_SEARCHED = 3
"""A trial's folder, its wearer's and the cohort's."""


@dataclass(frozen=True)
class Mapping:
    __pydantic_config__: ClassVar = {"extra": "forbid", "allow_inf_nan": False}

    format_version: int = 1
    rate: float | None = None
    side: Side | None = None
    sensor: str | None = None
    offset: float | None = None
    skip: bool | None = None
    ignore: tuple[str, ...] = ()
    flip: tuple[str, ...] = ()
    columns: dict[str, str] = field(default_factory=dict)
    units: dict[str, str] = field(default_factory=dict)
    files: dict[str, Mapping] = field(default_factory=dict)
    sources: tuple[Path, ...] = ()
    """The mapping files that it came from."""

    def __post_init__(self) -> None:
        if self.format_version != 1:
            raise InputError("it was written for a newer gaitloop; upgrade to read it")
        if self.rate is not None and not 0 < self.rate < 1e6:
            raise InputError(f"the rate is in samples a second, and cannot be {self.rate:g}")
        if self.sensor is not None and not parse_placement(self.sensor):
            raise InputError(f"the sensor is thigh, shank, foot or belt, not {self.sensor!r}")
        for column, channel in self.columns.items():
            if not parse_name(channel):
                raise InputError(
                    f"columns.{column!r} = {channel!r} names no channel; write one like "
                    "shank_acc_x, knee_angle, force_z, time, counter or belt_speed"
                )
        for sensor, unit in self.units.items():
            quantity = sensor.rpartition("_")[2]
            if sensor not in SENSORS:
                raise InputError(f"units.{sensor} is not one of {', '.join(sorted(SENSORS))}")
            if not find_unit(quantity, unit):
                raise InputError(f"units.{sensor} is one of {', '.join(FACTORS[quantity])}")
        if unknown := set(self.flip) - {*CHANNEL_OF, *CHANNEL_OF.values(), "speed"}:
            raise InputError(f"flip takes channels like force_z or knee_angle, not {min(unknown)}")

    def then(self, later: Mapping) -> Mapping:
        """Both together; where they differ, the later one holds."""
        merged: dict[str, Any] = {}
        for name in (each.name for each in fields(self)):
            old, new = getattr(self, name), getattr(later, name)
            if isinstance(new, dict):
                merged[name] = old | new
            elif isinstance(new, tuple):
                merged[name] = tuple(dict.fromkeys(old + new))
            else:
                merged[name] = old if new is None else new
        return Mapping(**merged)

    def for_file(self, path: Path) -> Mapping:
        mapping = self
        for pattern, section in self.files.items():
            if pattern and (path.name == pattern or path.absolute().match(pattern)):
                mapping = mapping.then(section)
        return mapping

    def unit_of(self, meaning: Meaning) -> str:
        return self.units.get(meaning.sensor) or self.units.get(meaning.quantity, "")


SENSORS = {*FACTORS, *(m.sensor for name in CHANNEL_OF if (m := parse_name(name)))}


def load_mapping(path: Path) -> Mapping:
    from pydantic import TypeAdapter, ValidationError

    try:
        content = tomllib.loads(path.read_text(encoding="utf-8-sig"))
        return TypeAdapter(Mapping).validate_python(content | {"sources": (path,)})
    except (tomllib.TOMLDecodeError, UnicodeDecodeError) as error:
        raise InputError(f"{path} is not TOML in UTF-8: {error}") from None
    except ValidationError as error:
        raise InputError.from_validation(error, str(path)) from None


def mapping_for(path: Path, given: Mapping | None = None) -> Mapping:
    """The mapping files beside and above a file, then what was given; the nearest holds."""
    mapping = Mapping()
    for folder in reversed(path.absolute().parents[:FOLDERS_SEARCHED]):
        if (folder / MAPPING_FILE).is_file():
            mapping = mapping.then(load_mapping(folder / MAPPING_FILE).for_file(path))
    return mapping.then(given.for_file(path)) if given else mapping
