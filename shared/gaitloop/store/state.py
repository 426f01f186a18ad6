"""The latest message of a topic, kept for whoever starts late."""

from typing import TypeVar, cast

import redis

from gaitloop.messages.base import Message
from gaitloop.messages.topics import TOPICS

State = TypeVar("State", bound=Message)


class StateStore:
    def __init__(self, client: redis.Redis) -> None:
        self._client = client

    def put(self, wearer_id: str, message: Message) -> None:
        self._client.set(_key(wearer_id, type(message)), message.model_dump_json())

    def get(self, wearer_id: str, model: type[State]) -> State | None:
        stored = cast(bytes | None, self._client.get(_key(wearer_id, model)))
        return None if stored is None else model.model_validate_json(stored)


def _key(wearer_id: str, model: type[Message]) -> str:
    return f"gaitloop:{wearer_id}:state:{TOPICS[model].name}"
