"""Reaching Redis."""

from pathlib import Path
from typing import Any

import redis
from redis.backoff import NoBackoff
from redis.connection import parse_url
from redis.retry import Retry

from gaitloop.errors import InputError
from gaitloop.link import REDIS_TRAINER, LinkSettings, is_loopback, without_keys
from gaitloop.settings import Settings


def local_socket(settings: Settings) -> Path:
    return settings.run_dir.absolute() / "redis.sock"


def connect(settings: Settings, timeout_s: float = 0.5) -> redis.Redis:
    """Connects on first use. A dead or frozen server raises RedisError within the time-out."""
    patience: dict[str, Any] = {
        "socket_timeout": timeout_s,
        "socket_connect_timeout": timeout_s,
        "retry": Retry(NoBackoff(), 0),
    }
    if settings.redis_url:
        return redis.Redis.from_url(checked_url(settings.redis_url.get_secret_value()), **patience)
    link = LinkSettings()
    password = link.redis_password.get_secret_value() if link.redis_password else None
    if settings.leg_address is None:
        path = str(local_socket(settings))
        return redis.Redis(unix_socket_path=path, password=password, **patience)
    if not (password and link.redis_certificate):
        raise without_keys(settings.leg_address)
    return redis.Redis(
        settings.leg_address,
        link.redis_port,
        username=REDIS_TRAINER,
        password=password,
        ssl=True,
        ssl_ca_data=link.redis_certificate,
        ssl_check_hostname=True,
        **patience,
    )


def checked_url(url: str) -> str:
    """Wearers' strides leave this machine only under TLS, and behind a password."""
    try:
        parts = parse_url(url)
    except ValueError:
        raise InputError("the Redis URL must look like redis://127.0.0.1:6379") from None
    host = parts.get("host", "localhost")
    if not (is_loopback(host) or (url.startswith("rediss://") and parts.get("password"))):
        raise InputError(
            f"Redis at {host} is an outside address: it needs TLS and a password, "
            f"as in rediss://:PASSWORD@{host}"
        )
    return url
