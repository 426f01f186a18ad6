"""One host's keys for the link to the leg's host, as `gaitloop keys` writes them."""

import ipaddress
from contextlib import suppress
from typing import Annotated

from pydantic import AfterValidator, Base64Str, Field, SecretStr
from pydantic_settings import BaseSettings, SettingsConfigDict

from gaitloop.errors import InputError

DEFAULT_PORT = 8751
REDIS_TRAINER = "trainer"
"""The Redis user that may touch only jobs and results: see deploy/redis.sh."""


def is_loopback(host: str) -> bool:
    with suppress(ValueError):
        return ipaddress.ip_address(host).is_loopback
    return host == "localhost"


def _whole(key: SecretStr) -> SecretStr:
    if len(bytes.fromhex(key.get_secret_value())) != 32:
        raise ValueError("a key is 64 hexadecimal digits: copy the key file again")
    return key


Key = Annotated[SecretStr, AfterValidator(_whole)]


class LinkSettings(BaseSettings):
    model_config = SettingsConfigDict(
        env_prefix="GAITLOOP_LINK_", env_ignore_empty=True, hide_input_in_errors=True
    )

    listen: str | None = None
    """On the leg's host: the IPv4 address on which the broker hears other hosts."""
    port: int = Field(default=DEFAULT_PORT, ge=1, le=65533)
    """The first of three: to the broker, from the broker, and Redis."""

    secret_key: Key | None = None
    """This host's own, for CURVE. The next three are public."""
    leg_key: Key | None = None
    gpu_box_key: Key | None = None
    treadmill_key: Key | None = None

    redis_password: SecretStr | None = None
    redis_certificate: Base64Str | None = None

    @property
    def inlet_port(self) -> int:
        return self.port

    @property
    def outlet_port(self) -> int:
        return self.port + 1

    @property
    def redis_port(self) -> int:
        return self.port + 2


def key_bytes(key: SecretStr) -> bytes:
    return bytes.fromhex(key.get_secret_value())


def without_keys(address: str) -> InputError:
    return InputError(
        f"{address} is an outside address, and this host has no keys for it: "
        "run `gaitloop keys`, and load this host's file"
    )
