"""The real services, sockets and Redis, with a leg that waits for them."""

import tempfile
import time
from collections import defaultdict
from contextlib import contextmanager
from pathlib import Path

from gaitloop.bus import endpoints
from gaitloop.bus.client import ask
from gaitloop.bus.node import Node
from gaitloop.live.stack import Stack
from gaitloop.messages.actions import Arm
from gaitloop.messages.leg import LegInfo, SensorFrame
from gaitloop.messages.topics import TOPICS
from gaitloop.settings import Settings

FAST_PATH = ("broker", "sensor", "controller", "predictor")
HANG_S = 180
"""Only ends a test that would otherwise hang; no test depends on how long things take."""


class Rig:
    def __init__(self, stack, node):
        self.stack, self.node, self.settings = stack, node, stack.settings
        self.heard = defaultdict(list)
        """Every message so far, by type."""
        self.restarting = True
        node.hear_directly(endpoints.FRAMES, SensorFrame, LegInfo)
        node.subscribe(*(TOPICS.keys() - {SensorFrame, LegInfo}))

    @property
    def frames(self):
        return self.heard[SensorFrame]

    def listen_only_to(self, *models):
        """From the broker; for long runs, and so that listening costs the machine little."""
        self.node.hang_up(endpoints.FRAMES)
        for model in TOPICS.keys() - {SensorFrame, LegInfo}:
            self.node.unsubscribe(model)
        self.node.subscribe(*models)

    def until(self, model, condition=lambda _: True):
        """The next message of this type that meets the condition."""
        give_up_s = time.monotonic() + HANG_S
        while time.monotonic() < give_up_s:
            message = self.node.receive(0.05)
            if self.restarting:
                self.stack.tend()
            if message is not None:
                self.heard[type(message)].append(message)
                if isinstance(message, model) and condition(message):
                    return message
        logs = {name: child.last_words() for name, child in self.stack.children.items()}
        raise AssertionError(f"no such {model.__name__}: {self.heard[LegInfo][-1:]} {logs}")

    def catch_up(self):
        """The first frame sent after this call."""
        now_s = time.monotonic()
        return self.until(SensorFrame, lambda frame: frame.leg_time_s > now_s)

    def walk(self, ticks):
        """The frames of that many more ticks."""
        first = self.catch_up()
        start = len(self.frames)
        self.until(SensorFrame, lambda frame: frame.tick >= first.tick + ticks)
        return self.frames[start:]

    def ask(self, action):
        return ask(self.settings, action, timeout_s=HANG_S)

    def do(self, action):
        ack = self.ask(action)
        assert ack.ok, ack.detail
        return ack

    def arm(self):
        """As soon as the leg allows it."""
        self.catch_up()
        self.until(LegInfo, lambda info: info.armed or (not info.not_ready and self.ask(Arm()).ok))

    def counts(self):
        self.catch_up()
        return self.until(LegInfo).counts

    def process(self, name):
        return self.stack.children[name].process


@contextmanager
def running(folder, services=FAST_PATH, environment=None, **settings):
    """Profiles, recordings and logs go under `folder`."""
    # pytest's own folders are too long a path for a socket.
    with tempfile.TemporaryDirectory(prefix="gl-") as run_dir:
        defaults = {"lockstep": True, "pace": 4, "wearer": "tester"}
        places = {"profiles_dir": folder / "wearers", "out_dir": folder / "out"}
        chosen = Settings(run_dir=Path(run_dir), **(defaults | places | settings))
        variables = {
            "GAITLOOP_SENSOR_WAITS_FOR": " ".join(set(services) - {"sensor"}),
            "GAITLOOP_CONSOLE_PORT": "0",
            **(environment or {}),
        }
        with Stack(chosen, services, variables) as stack, Node(None, chosen) as node:
            yield Rig(stack, node)


def walking(frame):
    return frame.armed and not frame.fallback and (frame.speed_ref_mps or 0) > 0.85


def assert_upright(rig):
    counts = rig.counts()
    assert (counts["falls"], counts["buckles"]) == (0, 0)
