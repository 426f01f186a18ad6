"""What a protocol file says."""

import tomllib
from pathlib import Path
from typing import Annotated, Literal, Self

from pydantic import AfterValidator, ConfigDict, Field, ValidationError, model_validator

from gaitloop.choices import LAMBDA_RANGE, Assist, Method
from gaitloop.errors import InputError
from gaitloop.legs.simulated.belt import BeltProfile, parse_profile
from gaitloop.messages.base import Strict
from gaitloop.settings import Settings

FORMAT_VERSION = 1
MOST_BYTES = 32_000
_SHIPPED = Path(__file__).parent


def _readable_belt(text: str) -> str:
    parse_profile(text)
    return text


class Trial(Strict):
    """Settings left as None stay as the operator has them."""

    model_config = ConfigDict(coerce_numbers_to_str=True, validate_by_name=True)

    name: str = Field(min_length=1, max_length=40)
    title: str = Field(default="", max_length=200)
    belt: Annotated[str, AfterValidator(_readable_belt)] = Field(max_length=1000)
    assist: Assist | None = None
    method: Method | None = None
    balance_lambda: float | None = Field(
        default=None, ge=LAMBDA_RANGE[0], le=LAMBDA_RANGE[1], alias="lambda"
    )
    frozen: bool = False
    frozen_speeds_mps: tuple[float, ...] = ()
    restart: bool = False
    """Learning begins again from the pretrained model."""
    withheld_mps: tuple[float, ...] = Field(default=(), max_length=10)
    """Learning begins again from a model that was pretrained without these speeds."""
    tests: str | None = None
    """Walk on the model that this earlier trial ended with."""

    @property
    def stages(self) -> BeltProfile:
        return parse_profile(self.belt)

    @property
    def restarts(self) -> bool:
        return self.restart or bool(self.withheld_mps)


class Protocol(Strict):
    format_version: Literal[1] = 1
    title: str = Field(default="", max_length=200)
    trials: tuple[Trial, ...] = Field(min_length=1, max_length=50)

    @model_validator(mode="after")
    def _trials_fit_together(self) -> Self:
        earlier: set[str] = set()
        for trial in self.trials:
            if trial.name in earlier:
                raise ValueError(f"two trials are named {trial.name}")
            if trial.tests is not None and trial.tests not in earlier:
                raise ValueError(f"trial {trial.name} tests {trial.tests}, which is no earlier one")
            if trial.tests is not None and trial.restarts:
                raise ValueError(f"trial {trial.name} cannot both test a model and restart")
            earlier.add(trial.name)
        return self


def known_protocols(settings: Settings) -> dict[str, Path]:
    """The shipped ones, and the lab's own from the folder beside the wearers'."""
    folders = (_SHIPPED, settings.profiles_dir.parent / "protocols")
    return {file.stem: file for folder in folders for file in sorted(folder.glob("*.toml"))}


def find_protocol(settings: Settings, name_or_file: str) -> Path:
    known = known_protocols(settings)
    path = known.get(name_or_file, Path(name_or_file))
    if path.suffix.lower() != ".toml" or not path.is_file():
        raise InputError(
            f"no protocol {name_or_file!r}: give a .toml file, or one of {', '.join(known)}"
        )
    return path.absolute()


def read_protocol(path: Path) -> Protocol:
    if path.stat().st_size > MOST_BYTES:
        raise InputError(f"{path} is larger than a protocol's {MOST_BYTES} bytes: split it")
    try:
        content = tomllib.loads(path.read_text(encoding="utf-8-sig"))
    except UnicodeDecodeError:
        raise InputError(f"{path} is not UTF-8 text: save it as that") from None
    except tomllib.TOMLDecodeError as error:
        raise InputError(f"{path}: {error}") from None
    if content.get("format_version", FORMAT_VERSION) != FORMAT_VERSION:
        raise InputError(f"{path} is not in format {FORMAT_VERSION}: update gaitloop to read it")
    try:
        return Protocol.model_validate(content)
    except ValidationError as error:
        first = error.errors()[0]
        place = [f"#{part + 1}" if isinstance(part, int) else part for part in first["loc"]]
        words = (str(path), " ".join(place), first["msg"].removeprefix("Value error, "))
        raise InputError(": ".join(filter(None, words))) from None
