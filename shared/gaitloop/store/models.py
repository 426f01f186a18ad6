"""A wearer's models, for the services that only read them. Nothing here needs torch."""

from typing import cast

import redis

from gaitloop.errors import InputError
from gaitloop.settings import Settings
from gaitloop.speed.model import SpeedModel
from gaitloop.store.learning import VERSION, learning_key, model_field, part_field
from gaitloop.store.learning_profile import LearningProfile


class ModelStore:
    """Raises RedisError while Redis is away."""

    def __init__(self, client: redis.Redis) -> None:
        self._client = client

    def latest_version(self, wearer_id: str) -> int | None:
        version = self._read(wearer_id, VERSION)
        return None if version is None else int(version)

    def get(self, wearer_id: str, version: int) -> SpeedModel:
        """Without seed strides. Raises InputError for a model that is absent or invalid."""
        name = self._read(wearer_id, model_field(version))
        content = name and self._read(wearer_id, part_field(name.decode()))
        if not content:
            raise InputError(f"Redis holds no model {version} of {wearer_id}")
        return SpeedModel.from_bytes(content, f"model {version} of {wearer_id}")

    def _read(self, wearer_id: str, field: str) -> bytes | None:
        return cast(bytes | None, self._client.hget(learning_key(wearer_id), field))


def starting_model(settings: Settings, wearer_id: str) -> tuple[SpeedModel, int]:
    """The model that a wearer starts with, and its version, from settings and profile alone."""
    profile = LearningProfile(settings, wearer_id)
    saved = profile.load()
    model = profile.new_start(saved)
    if saved and not model:
        return saved.memory.model_for_file(), saved.memory.versions.number
    return cast(SpeedModel, model), saved.memory.versions.number + 1 if saved else 0
