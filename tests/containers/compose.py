"""A host: a fresh copy of the repository, and the compose project that runs from it."""

import queue
import shutil
import subprocess
import threading
import time
from collections import defaultdict
from contextlib import contextmanager, suppress

from gaitloop.messages.topics import decode
from tests.lab_kit import ROOT

TAG = "test"
HANG_S = 600
_EAVESDROP = """
from gaitloop.bus.node import Node
from gaitloop.settings import Settings
for packet in Node(None, Settings()).packets():
    if packet and not packet.startswith((b"frame ", b"command ", b"estimate ")):
        print(packet.decode(), flush=True)
"""


def run(*command, check=True, **options):
    ended = subprocess.run(command, capture_output=True, text=True, **options)
    assert not (check and ended.returncode), (
        f"{command}: {ended.stdout[-2000:]}{ended.stderr[-2000:]}"
    )
    return ended


def docker(*arguments):
    return run("docker", *arguments).stdout.strip()


def eventually(look):
    give_up_s = time.monotonic() + HANG_S
    while not (seen := look()):
        assert time.monotonic() < give_up_s
        time.sleep(0.5)
    return seen


class Host:
    def __init__(self, folder, project, **settings):
        self.folder, self.project = folder, project
        listed = run("git", "ls-files", "--cached", "--others", "--exclude-standard", cwd=ROOT)
        for name in listed.stdout.splitlines():
            (folder / name).parent.mkdir(parents=True, exist_ok=True)
            with suppress(FileNotFoundError):
                shutil.copy(ROOT / name, folder / name)
        engine = docker("context", "inspect", "--format", "{{.Endpoints.docker.Host}}")
        self.set(COMPOSE_PROJECT_NAME=project, GAITLOOP_TAG=TAG, **settings)
        if "desktop" not in docker("context", "show"):  # Whose containers see the usual path.
            self.set(DOCKER_SOCKET=engine.removeprefix("unix://"))

    def set(self, **settings):
        with (self.folder / ".env").open("a") as file:
            file.writelines(f"{name}={value}\n" for name, value in settings.items())

    def compose(self, *arguments):
        return run("docker", "compose", *arguments, cwd=self.folder).stdout.strip()

    def admin(self, *arguments, check=True):
        command = ("docker", "compose", "run", "--rm", "-T", "admin", *arguments)
        return run(*command, cwd=self.folder, check=check, stdin=subprocess.DEVNULL)

    def gaitloop(self, *arguments):
        return self.compose("exec", "-T", "console", "gaitloop", *arguments)

    def containers(self, *services):
        return self.compose("ps", "--all", "--quiet", *services).split()

    def copy_data(self, name):
        self.compose("cp", "recorder:/data/.", name)
        return self.folder / name

    @contextmanager
    def up(self, *arguments):
        try:
            self.compose("up", "--detach", "--wait", *arguments)
            yield self
        finally:
            print(self.compose("logs", "--tail", "15"))
            self.compose("down", "--volumes", "--remove-orphans")


class Bus:
    """All but the fast topics, heard from inside the sensor's container for as long as it runs."""

    def __init__(self, host):
        self.heard = defaultdict(list)
        self._lines = queue.SimpleQueue()
        command = ["docker", "exec", *host.containers("sensor"), "python", "-c", _EAVESDROP]
        threading.Thread(target=self._listen, args=(command,), daemon=True).start()

    def _listen(self, command):
        with subprocess.Popen(command, stdout=subprocess.PIPE) as process:
            for line in process.stdout:
                self._lines.put(line)

    def _next(self):
        message = decode(self._lines.get(timeout=HANG_S))
        self.heard[type(message)].append(message)
        return message

    def until(self, model, condition=lambda _: True):
        """The first such message from now on."""
        while not self._lines.empty():
            self._next()
        give_up_s = time.monotonic() + HANG_S
        while not (isinstance(message := self._next(), model) and condition(message)):
            assert time.monotonic() < give_up_s, self.heard[model][-1:]
        return message

    def ever(self, model, condition):
        """The first such message, past or to come."""
        self.until(model)
        return next(filter(condition, self.heard[model]), None) or self.until(model, condition)
