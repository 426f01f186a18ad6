"""Reaching Redis."""

from pathlib import Path

import redis
from redis.backoff import NoBackoff
from redis.retry import Retry

from gaitloop.settings import Settings


def local_socket(settings: Settings) -> Path:
    return settings.run_dir.absolute() / "redis.sock"


def connect(settings: Settings, timeout_s: float = 0.5) -> redis.Redis:
    """Connects on first use. A dead or frozen server raises RedisError within the time-out."""
    url = settings.redis_url
    return redis.Redis.from_url(
        url.get_secret_value() if url else f"unix://{local_socket(settings)}",
        socket_timeout=timeout_s,
        socket_connect_timeout=timeout_s,
        retry=Retry(NoBackoff(), 0),
    )
