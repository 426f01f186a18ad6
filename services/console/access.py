"""Where the console listens, and whom it lets in."""

import re
import secrets
import socket
import ssl
from contextlib import suppress
from pathlib import Path
from urllib.parse import urlsplit

from aiohttp import web
from pydantic import Field
from pydantic_settings import BaseSettings, SettingsConfigDict

from gaitloop.console_link import read_link, read_token
from gaitloop.errors import InputError
from gaitloop.link import is_loopback
from gaitloop.settings import Settings


class ConsoleSettings(BaseSettings):
    model_config = SettingsConfigDict(env_prefix="GAITLOOP_CONSOLE_", env_ignore_empty=True)

    host: str = "127.0.0.1"
    port: int = Field(default=8750, ge=0, le=65535)
    """0 for any free one."""
    name: str | None = None
    """What a tablet calls this machine; None for `host`."""
    cert_file: Path | None = None
    key_file: Path | None = None
    token_file: Path | None = None
    """Made if it is missing; None for one in the run folder."""
    published_on_loopback: bool = False
    """It runs in a container whose port only the host's loopback reaches."""


class Access:
    def __init__(self, console: ConsoleSettings, settings: Settings) -> None:
        self._console, self._settings = console, settings
        self.open_to_read = is_loopback(console.host)
        self.tls = _tls(console)
        guarded = self.tls and console.token_file
        if not (self.open_to_read or guarded or console.published_on_loopback):
            raise InputError(
                f"{console.host} reaches beyond this machine: set GAITLOOP_CONSOLE_CERT_FILE, "
                "_KEY_FILE and _TOKEN_FILE, or leave GAITLOOP_CONSOLE_HOST unset"
            )
        self._name = self._own_name().lower()
        self.token_file = console.token_file or settings.run_dir / "console.token"
        self._token = _token(self.token_file)

    def listen(self) -> socket.socket:
        host, port = self._console.host, self._console.port
        family = socket.AF_INET6 if ":" in host else socket.AF_INET
        # After a crash the old port is best: the open page, and its Stop, find us again.
        if port == 0 and (earlier := read_link(self._settings)):
            with suppress(OSError):
                return socket.create_server((host, urlsplit(earlier).port or 0), family=family)
        try:
            return socket.create_server((host, port), family=family)
        except OSError as error:
            why = (error.strerror or "").partition(" (")[0].lower()
            raise InputError(
                f"cannot listen on {host} port {port} ({why}): "
                "choose another with --port or GAITLOOP_CONSOLE_PORT"
            ) from None

    def address(self, port: int) -> str:
        name = f"[{self._name}]" if ":" in self._name else self._name
        return f"{'https' if self.tls else 'http'}://{name}:{port}/"

    @property
    def link_command(self) -> str:
        """Only the compose files make it listen beyond loopback."""
        return f"{'' if self.open_to_read else 'docker compose exec console '}gaitloop console"

    def knows_host(self, request: web.Request) -> bool:
        """A page that has pointed its own name at us (DNS rebinding) still sends that name."""
        with suppress(ValueError):
            host = urlsplit(f"//{request.host}").hostname or ""
            return is_loopback(host) or host == self._name
        return False

    def is_own_page(self, request: web.Request) -> bool:
        return request.headers.get("Origin") == f"{request.scheme}://{request.host}"

    def is_token(self, offered: str) -> bool:
        return offered.isascii() and secrets.compare_digest(offered, self._token)

    def _own_name(self) -> str:
        console = self._console
        if not self.tls:
            return console.host if self.open_to_read else "localhost"
        if console.name is None and console.host in ("0.0.0.0", "::"):
            raise InputError("set GAITLOOP_CONSOLE_NAME to the address that the tablet will open")
        return console.name or console.host


def _tls(console: ConsoleSettings) -> ssl.SSLContext | None:
    if console.cert_file is None and console.key_file is None:
        return None
    if console.cert_file is None or console.key_file is None:
        raise InputError("set both GAITLOOP_CONSOLE_CERT_FILE and GAITLOOP_CONSOLE_KEY_FILE")
    context = ssl.create_default_context(ssl.Purpose.CLIENT_AUTH)
    try:
        context.load_cert_chain(console.cert_file, console.key_file, password="")
    except OSError as error:
        raise InputError(
            f"cannot use {console.cert_file} and {console.key_file} as a certificate and its key: "
            f"{error.strerror}"
        ) from None
    return context


def _token(path: Path) -> str:
    """Outlives this process, so that a restart does not take Stop from an open page."""
    try:
        if not path.exists():
            path.touch(0o600)
            path.write_text(secrets.token_urlsafe(32))
        token = read_token(path)
    except OSError as error:
        raise InputError(f"cannot keep the console's token in {path}: {error.strerror}") from None
    if not re.fullmatch(r"[A-Za-z0-9_-]{32,256}", token):
        raise InputError(f"{path} is no token: it needs 32 to 256 letters, digits, - or _")
    return token
