"""Redis and every service as child processes, started again when they die."""

import os
import shutil
import socket
import subprocess
import sys
import tempfile
import time
from collections.abc import Mapping, Sequence
from contextlib import ExitStack, suppress
from pathlib import Path
from typing import Self

from pydantic import SecretStr

from gaitloop.bus.endpoints import claim
from gaitloop.errors import REFUSED_EXIT_CODE, InputError
from gaitloop.roster import NICENESS, SERVICES
from gaitloop.settings import Settings
from gaitloop.store.connection import local_socket

_RESTART_PAUSE_S = 1.0
"""The least time between two starts of one process, so that a crash loop cannot eat a core."""
_MOST_SENSOR_CRASHES = 3


class Child:
    def __init__(
        self, command: Sequence[str], environment: Mapping[str, str], log: Path, niceness: int
    ) -> None:
        self.log = log
        self.starts = self.crashes = 0
        self._command, self._environment, self._niceness = command, environment, niceness
        self.start()

    def start(self) -> None:
        with self.log.open("ab") as output:
            # In a group of its own, so that Ctrl-C reaches us alone and we can end things in order.
            self.process = subprocess.Popen(
                self._command,
                env=self._environment,
                stdin=subprocess.DEVNULL,
                stdout=output,
                stderr=subprocess.STDOUT,
                process_group=0,
            )
        os.setpriority(os.PRIO_PROCESS, self.process.pid, os.nice(0) + self._niceness)
        self.starts += 1
        self.started_s = time.monotonic()

    def last_words(self) -> str:
        return self.log.read_text(errors="replace").strip().rpartition("\n")[2]


class Stack:
    def __init__(
        self,
        settings: Settings,
        services: Sequence[str] = SERVICES,
        environment: Mapping[str, str] | None = None,
    ) -> None:
        """`environment` holds services' own GAITLOOP_* settings."""
        self.settings = settings
        self.children: dict[str, Child] = {}
        self._services = services
        self._environment = environment or {}

    def __enter__(self) -> Self:
        with ExitStack() as cleanup:
            claim(self.settings, "sensor").close()
            self.settings.resume_file.unlink(missing_ok=True)
            (self.settings.out_dir / "logs").mkdir(parents=True, exist_ok=True)
            redis_dir = cleanup.enter_context(tempfile.TemporaryDirectory(prefix="gaitloop-redis-"))
            cleanup.callback(self.end)
            if self.settings.redis_url is None:
                self._spawn("redis", self._redis_command(redis_dir), os.environ, 10)
            for service in self._services:
                self.start(service)
            self._cleanup = cleanup.pop_all()
        return self

    def __exit__(self, *_: object) -> None:
        self._cleanup.close()

    def start(self, service: str, name: str | None = None, **environment: str) -> Child:
        """`name` tells a second instance of a service from the first."""
        variables = {**os.environ, **self.settings.variables(), **self._environment, **environment}
        command = [sys.executable, "-P", "-m", "gaitloop.serve", service]
        return self._spawn(name or service, command, variables, NICENESS.get(service, 10))

    def tend(self) -> None:
        """Starts again whatever has died, unless that cannot help: then the run ends."""
        for name, child in self.children.items():
            code = child.process.poll()
            if code is None or time.monotonic() - child.started_s < _RESTART_PAUSE_S:
                continue
            child.crashes += code > 0
            # Once a walk is under way, nothing but the sensor is worth ending it for.
            refused = code == REFUSED_EXIT_CODE and (child.starts == 1 or name == "sensor")
            if refused or (name == "sensor" and child.crashes >= _MOST_SENSOR_CRASHES):
                raise InputError(f"{name}: {child.last_words()}")
            child.start()

    def end(self) -> None:
        """The leg is made safe first, and what the others write to goes last."""
        self.end_children("sensor")
        self.end_children(*(name for name in self.children if name not in ("broker", "redis")))
        self.end_children(*self.children)

    def end_children(self, *names: str) -> None:
        processes = [self.children.pop(name).process for name in names if name in self.children]
        for process in processes:
            process.terminate()
        deadline_s = time.monotonic() + 5
        for process in processes:
            with suppress(subprocess.TimeoutExpired):
                process.wait(max(0.0, deadline_s - time.monotonic()))
            process.kill()
            process.wait()

    def _spawn(
        self, name: str, command: Sequence[str], environment: Mapping[str, str], niceness: int
    ) -> Child:
        log = self.settings.out_dir / "logs" / f"{name}.log"
        self.children[name] = Child(command, environment, log, niceness)
        return self.children[name]

    def _redis_command(self, data_dir: str) -> list[str]:
        if server := shutil.which("redis-server"):
            listen = ["--port", "0", "--unixsocket", str(local_socket(self.settings))]
            return [server, *listen, "--dir", data_dir, "--appendonly", "yes", "--save", ""]
        with socket.create_server(("127.0.0.1", 0)) as probe:
            port = probe.getsockname()[1]
        url = SecretStr(f"redis://127.0.0.1:{port}")
        self.settings = self.settings.model_copy(update={"redis_url": url})
        return [sys.executable, "-P", "-m", "gaitloop.store.stand_in", str(port)]
