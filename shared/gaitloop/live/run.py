"""`gaitloop run`: start the services, and show the walk until it ends."""

import math
import secrets
import shutil
import signal
import time
from contextlib import suppress

from rich.console import Console
from rich.live import Live

from gaitloop.bus import endpoints
from gaitloop.bus.client import ask
from gaitloop.bus.node import Node
from gaitloop.console_link import read_link
from gaitloop.every import Every
from gaitloop.live import view
from gaitloop.live.outcome import closing_words
from gaitloop.live.results import GUEST_PROFILE, Results, set_aside_earlier_results
from gaitloop.live.stack import Stack
from gaitloop.live.watch import Watch
from gaitloop.messages.actions import Stop
from gaitloop.messages.leg import Health, LegInfo
from gaitloop.messages.topics import TOPICS
from gaitloop.profile import GUEST, Profile
from gaitloop.settings import Settings
from gaitloop.store.models import starting_model

_SETTLING_S = 1.2
"""After the last frame, for the services to report their final counts."""


def run(settings: Settings, environment: dict[str, str]) -> None:
    """`environment` holds services' own GAITLOOP_* settings."""
    if is_guest := settings.wearer == GUEST:
        settings = settings.model_copy(update={"wearer": f"{GUEST}.{secrets.token_hex(3)}"})
    profile = Profile(settings.profiles_dir, settings.wearer)
    profile.load_wearer()
    starting_model(settings, settings.wearer)
    with endpoints.claim(settings, "gaitloop run"), Node(None, settings) as node:
        set_aside_earlier_results(settings)
        follower = Follower(node)
        try:
            with Stack(settings, environment=environment) as stack:
                follower.follow(stack)
        finally:
            summary = follower.results.write(settings, follower.watch)
            if is_guest and profile.folder.exists():
                shutil.move(profile.folder, settings.out_dir / GUEST_PROFILE)
    if summary:
        follower.say(closing_words(summary))
        follower.say(f"Results, plot and recording: {settings.out_dir}")


class Terminal(Console):
    def on_broken_pipe(self) -> None:
        """A terminal that has gone must not end the walk."""
        self.quiet = True


class Follower:
    def __init__(self, node: Node) -> None:
        self.watch, self.results = Watch(), Results()
        self._node = node
        self._terminal = Terminal(highlight=False, markup=False, soft_wrap=True)
        self._interruptions = 0
        self._linked = self._stop_sent = False
        self._end_s = math.inf
        for ending in (signal.SIGINT, signal.SIGTERM, signal.SIGHUP):
            signal.signal(ending, self._interrupt)

    def say(self, text: str) -> None:
        with suppress(OSError):
            self._terminal.print(text)

    def follow(self, stack: Stack) -> None:
        # Straight from the sensor too, so that the end is heard even with the broker down.
        self._node.hear_directly(endpoints.FRAMES, LegInfo)
        self._node.subscribe(*TOPICS)
        tend, redraw = Every(0.05), Every(0.25 if self._terminal.is_terminal else 10)
        with Live(console=self._terminal, auto_refresh=False, transient=True) as live:
            while time.monotonic() < self._end_s:
                self._hear(stack.settings)
                if tend.due():
                    stack.tend()
                    if self._interruptions and self._may_end():
                        stack.end_children("sensor")
                        self._settle()
                if not self._terminal.is_terminal:
                    if self.watch.latest(LegInfo) and redraw.due():
                        self.say(view.one_line(self.watch))
                elif redraw.due():
                    with suppress(OSError):
                        live.update(view.view(self.watch), refresh=True)

    def _hear(self, settings: Settings) -> None:
        message = self._node.receive(0.05)
        match message:
            case LegInfo(finished=True):
                self._settle()
            case LegInfo() if self.watch.latest(LegInfo) is None:
                _check_model(settings, message)
            case Health(service="console") if not self._linked and (link := read_link(settings)):
                # The link ends in the token, which must not reach a log.
                public = f"{link.partition('#')[0]} (to sign in: `gaitloop console`)"
                self.say(f"Console: {link if self._terminal.is_terminal else public}")
                self._linked = True
        self.watch.hear(message)
        self.results.hear(message)

    def _interrupt(self, *_: object) -> None:
        self._interruptions += 1

    def _may_end(self) -> bool:
        """Ending the sensor holds the knee straight, which would trip someone still walking."""
        info = self.watch.fresh(LegInfo)
        if info is None or not info.bears_a_person or self._interruptions > 1:
            return True
        if not self._stop_sent:
            self._stop_sent = ask(self._node.settings, Stop()).ok
            self.say("Stop the belt: the run ends once the leg is at rest, or at another Ctrl-C.")
        return info.at_rest and not info.armed

    def _settle(self) -> None:
        self._end_s = min(self._end_s, time.monotonic() + _SETTLING_S)


def _check_model(settings: Settings, info: LegInfo) -> None:
    # On its first day a real leg walks without a model that suits it.
    if settings.model or not info.bears_a_person:
        starting_model(settings, info.wearer.id)[0].check_channels(info.channels, info.source)
