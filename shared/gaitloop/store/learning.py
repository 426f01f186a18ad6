"""A wearer's bins, coreset, models and method in Redis: one hash, so that a change is atomic."""

from collections.abc import Mapping
from typing import Any, cast

import redis

from gaitloop.learning.packing import Packed, digest

DOCUMENT, VERSION = "document", "version"
ONLY_COPY = "only-copy"
"""Present while the profile on disk could not be brought up to date."""
KEPT_S = 7 * 24 * 3600
"""A wearer who has left is in their profile, and need not fill Redis for ever."""


def learning_key(wearer_id: str) -> str:
    return f"gaitloop:{wearer_id}:learning"


def model_field(version: int) -> str:
    return f"model:{version}"


def part_field(name: str) -> str:
    return f"part:{name}"


class LearningStore:
    def __init__(self, client: redis.Redis, wearer_id: str) -> None:
        self._client = client
        self._key = learning_key(wearer_id)

    def save(self, packed: Packed, models: Mapping[int, str], on_disk: bool) -> None:
        """Write whatever Redis lacks, so calling it again mends a Redis that came back empty.

        `models` names the part of each kept version; the highest is the one in use.
        """
        constant: dict[Any, Any] = {
            f"digest:{digest(packed.document)}": "",
            **{part_field(name): part for name, part in packed.blobs.items()},
            **({} if on_disk else {ONLY_COPY: ""}),
        }
        changing: dict[Any, Any] = {
            DOCUMENT: packed.document,
            VERSION: max(models),
            **{model_field(version): name for version, name in models.items()},
        }
        held = {field.decode() for field in cast(list[bytes], self._client.hkeys(self._key))}
        if held == (wanted := constant.keys() | changing.keys()):
            return
        with self._client.pipeline() as change:
            lacking = {field: constant[field] for field in constant.keys() - held}
            change.hset(self._key, mapping={**lacking, **changing})
            if stale := held - wanted:
                change.hdel(self._key, *stale)
            change.expire(self._key, KEPT_S)
            change.execute()

    def only_copy(self) -> Packed | None:
        """What Redis holds, if the disk failed to take it."""
        if not self._client.hexists(self._key, ONLY_COPY):
            return None
        fields = cast(dict[bytes, bytes], self._client.hgetall(self._key))
        parts = {field.decode().removeprefix(part_field("")): v for field, v in fields.items()}
        return Packed(parts.pop(DOCUMENT, b""), parts)
