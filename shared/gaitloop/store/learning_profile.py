"""What was learned about a wearer, in their profile: the copy that outlives a visit."""

import itertools
import json
from contextlib import suppress
from pathlib import Path
from typing import Literal, Self

from gaitloop.errors import InputError
from gaitloop.files import clear_abandoned_drafts, write_atomically
from gaitloop.learning.memory import Memory
from gaitloop.learning.packing import Packable, Packed, part
from gaitloop.profile import Profile
from gaitloop.settings import Settings
from gaitloop.speed.model import SHIPPED_MODEL, SpeedModel

DOCUMENT = "state.json"


class Saved(Packable):
    format_version: Literal[1] = 1
    revision: int = 0
    started_from: str
    """The digest of the model file's content that this learning began from."""
    leg_boot_id: str
    """Tells a restarted service, which keeps the operator's settings, from a new visit."""
    memory: Memory

    @classmethod
    def read(cls, packed: Packed, where: str) -> Self:
        try:
            if json.loads(packed.document)["format_version"] > 1:
                raise InputError(f"{where} was written by a newer gaitloop: upgrade this one")
            return cls.unpack(packed)
        except InputError:
            raise
        except (ValueError, KeyError, TypeError):
            raise InputError(f"{where} is damaged: restore it, or move it to begin anew") from None


class LearningProfile:
    """Parts are written first and the document that names them last, so a crash tears nothing."""

    def __init__(self, settings: Settings, wearer_id: str) -> None:
        self._profile = Profile(settings.profiles_dir, wearer_id)
        self._folder = self._profile.folder / "learning"
        own = settings.model and settings.model.resolve() == self._profile.model_file.resolve()
        self._asked_for = None if own and self._folder.exists() else settings.model

    def load(self) -> Saved | None:
        if not (self._folder / DOCUMENT).exists():
            return None
        document = (self._folder / DOCUMENT).read_bytes()
        parts = {}
        for file in self._parts():
            with suppress(FileNotFoundError):  # its writer has just dropped it
                parts[file.name] = file.read_bytes()
        try:
            return Saved.read(Packed(document, parts), str(self._folder))
        except InputError:
            if (self._folder / DOCUMENT).read_bytes() == document:
                raise
            return self.load()

    def new_start(self, saved: Saved | None) -> SpeedModel | None:
        """The model to begin anew from, or None to go on with what is saved."""
        if saved and not self._asked_for:
            return None
        model = SpeedModel.load(self._asked_for or SHIPPED_MODEL)
        return None if saved and saved.started_from == fingerprint(model) else model

    def save(self, packed: Packed) -> None:
        held = {file.name for file in self._parts()}
        for name in packed.blobs.keys() - held:
            write_atomically(self._folder / name, packed.blobs[name])
        write_atomically(self._folder / DOCUMENT, packed.document)
        for name in held - packed.blobs.keys():
            (self._folder / name).unlink()

    def save_model(self, model: SpeedModel) -> None:
        """A plain model file, for `adapt` and for notebooks."""
        model.save(self._profile.model_file)

    def set_aside(self) -> None:
        """Move the present learning to the first free `earlier-N` folder."""
        present = [path for path in (self._profile.model_file, self._folder) if path.exists()]
        names = (self._profile.folder / f"earlier-{number}" for number in itertools.count(1))
        earlier = next(name for name in names if not name.exists())
        for path in present:
            earlier.mkdir(exist_ok=True)
            path.rename(earlier / path.name)

    def tidy(self) -> None:
        clear_abandoned_drafts(self._profile.folder)

    def _parts(self) -> list[Path]:
        return list(self._folder.glob("[0-9a-f]" * 32))


def fingerprint(model: SpeedModel) -> str:
    return part(model)[0]
