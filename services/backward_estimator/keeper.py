"""Finds where a wearer's learning left off, and keeps it in their profile and in Redis."""

from contextlib import suppress

from redis import Redis, RedisError

from gaitloop.choices import Split
from gaitloop.learning.learner import Learner
from gaitloop.learning.memory import Controls
from gaitloop.learning.packing import part
from gaitloop.messages.leg import LegInfo
from gaitloop.settings import Settings
from gaitloop.store.learning import LearningStore
from gaitloop.store.learning_profile import LearningProfile, Saved, fingerprint
from gaitloop.store.models import ModelStore


class Keeper:
    def __init__(self, settings: Settings, split: Split, client: Redis, leg: LegInfo) -> None:
        """Raises InputError, with nothing changed, for a profile or model that cannot be used."""
        self.wearer_id = leg.wearer.id
        self._profile = LearningProfile(settings, self.wearer_id)
        self._store = LearningStore(client, self.wearer_id)
        saved, announced = self._profile.load(), None
        with suppress(RedisError):
            announced = ModelStore(client).latest_version(self.wearer_id)
            if packed := self._store.only_copy():
                copy = Saved.read(packed, f"Redis's copy of {self.wearer_id}'s learning")
                saved = copy if not saved or copy.revision > saved.revision else saved

        controls = Controls(
            method=settings.method, balance_lambda=settings.balance_lambda, split=split
        )
        model = self._profile.new_start(saved)
        self._replaces_earlier = model is not None
        if model:
            version = saved.memory.versions.number + 1 if saved else 0
            saved = Saved(
                revision=saved.revision if saved else 0,
                started_from=fingerprint(model),
                leg_boot_id=leg.boot_id,
                memory=Learner.begin(model, controls, version=version).memory,
            )
        assert saved
        self.saved, self.learner = saved, Learner(saved.memory)
        self.learner.model.check_channels(leg.channels, leg.source)
        if saved.leg_boot_id != leg.boot_id:
            self.learner.control(**controls.model_dump())
            saved.memory.versions.mark()
        if announced is not None and announced > self.learner.version:
            saved.memory.versions.outnumber(announced)
        self._model_on_disk: int | None = None
        self.changed(leg.boot_id)
        self._profile.tidy()

    def changed(self, leg_boot_id: str) -> None:
        self.saved.leg_boot_id = leg_boot_id
        self.saved.revision += 1
        self._packed = self.saved.pack()
        self.on_disk = False

    def save_to_disk(self) -> None:
        """Raises OSError, and can be tried again."""
        if self.on_disk:
            return
        if self._replaces_earlier:
            self._profile.set_aside()
            self._replaces_earlier = False
        self._profile.save(self._packed)
        if self._model_on_disk != self.learner.version:
            self._profile.save_model(self.saved.memory.model_for_file())
            self._model_on_disk = self.learner.version
        self.on_disk = True

    def save_to_redis(self) -> None:
        """Raises RedisError, and can be tried again."""
        kept = self.saved.memory.versions.kept
        names = {version: part(model)[0] for version, model in kept.items()}
        self._store.save(self._packed, names, self.on_disk)
