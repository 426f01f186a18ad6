"""`gaitloop run`: start the services, show the walk, and write its results."""

import shutil
import signal
import time
from array import array
from pathlib import Path
from typing import Any

import numpy as np
from rich.console import Console
from rich.live import Live

from gaitloop.bus import endpoints
from gaitloop.bus.endpoints import claim
from gaitloop.bus.node import Node, shutdown
from gaitloop.console_link import read_link
from gaitloop.errors import InputError
from gaitloop.every import Every
from gaitloop.learning.scoring import Scored, score, write_outcome
from gaitloop.live import view
from gaitloop.live.stack import Stack
from gaitloop.live.watch import Watch
from gaitloop.messages.base import Message
from gaitloop.messages.learning import LearningState
from gaitloop.messages.leg import Health, ImpedanceCommand, LegInfo, SensorFrame
from gaitloop.messages.topics import TOPICS
from gaitloop.messages.tuning import TuningState
from gaitloop.messages.visit import TrialState
from gaitloop.profile import GUEST, Profile
from gaitloop.settings import Settings
from gaitloop.store.models import starting_model

GUEST_PROFILE = "guest-profile"
RESULTS = ("estimates.csv", "summary.json", "speed.png", "model.safetensors", GUEST_PROFILE)
_SETTLING_S = 1.2
"""After the last frame, for the services to report their final counts."""


class Trace:
    """The estimate as the controller had it, and the reference speed."""

    def __init__(self) -> None:
        self._estimates, self._references = array("d"), array("d")

    def hear(self, message: Message | None) -> None:
        match message:
            case ImpedanceCommand(estimate_mps=float(speed_mps)):
                self._estimates.extend((message.time_s, speed_mps))
            case SensorFrame(speed_ref_mps=float(speed_mps)):
                self._references.extend((message.time_s, speed_mps))

    def scored(self) -> Scored:
        estimates, references = (
            np.array(pairs).reshape(-1, 2).T for pairs in (self._estimates, self._references)
        )
        return score(*estimates, *references)


def run(settings: Settings, environment: dict[str, str]) -> None:
    """`environment` holds services' own GAITLOOP_* settings."""
    for ending in (signal.SIGINT, signal.SIGTERM, signal.SIGHUP):
        signal.signal(ending, lambda *_: shutdown.set())
    Profile(settings.profiles_dir, settings.wearer).load_wearer()
    starting_model(settings, settings.wearer)
    terminal, watch, trace = Console(highlight=False, markup=False), Watch(), Trace()
    guest = Profile(settings.profiles_dir, GUEST).folder
    with claim(settings, "gaitloop run"), Node(None, settings) as node:
        _set_aside_earlier_results(settings, guest)
        try:
            with Stack(settings, environment=environment) as stack:
                _follow(stack, node, watch, trace, terminal)
            if info := watch.latest(LegInfo):
                summary = _write_results(settings, info, watch, trace.scored())
                terminal.print(view.closing_words(summary), soft_wrap=True)
                terminal.print(f"Results, plot and recording: {settings.out_dir}", soft_wrap=True)
        finally:
            if guest.exists():
                shutil.move(guest, settings.out_dir / GUEST_PROFILE)


def _set_aside_earlier_results(settings: Settings, guest: Path) -> None:
    """Neither an earlier run's files, nor a guest whom a crash left behind, are written over."""
    earlier = settings.out_dir / f"earlier-{time.strftime('%Y%m%d-%H%M%S')}"
    for path in (guest, *(settings.out_dir / name for name in RESULTS)):
        if path.exists():
            if settings.model and settings.model.resolve().is_relative_to(path.resolve()):
                raise InputError(f"this run would replace {settings.model}: copy it elsewhere")
            earlier.mkdir(parents=True, exist_ok=True)
            shutil.move(path, earlier)


def _follow(stack: Stack, node: Node, watch: Watch, trace: Trace, terminal: Console) -> None:
    # Straight from the sensor too, so that the end is heard even with the broker down.
    node.hear_directly(endpoints.FRAMES, LegInfo)
    node.subscribe(*TOPICS)
    tend, redraw = Every(0.05), Every(0.25 if terminal.is_terminal else 10)
    end_s, checked, linked = float("inf"), False, False
    with Live(console=terminal, auto_refresh=False, transient=True) as live:
        while time.monotonic() < end_s:
            message = node.receive(0.05)
            watch.hear(message)
            trace.hear(message)
            if isinstance(message, LegInfo):
                if not checked:
                    _check_model(stack.settings, message)
                    checked = True
                if message.finished:
                    end_s = min(end_s, time.monotonic() + _SETTLING_S)
            if isinstance(message, Health) and message.service == "console" and not linked:
                linked = _show_link(stack.settings, terminal)
            if not node.running and end_s == float("inf"):
                stack.end_children("sensor")
                end_s = time.monotonic() + _SETTLING_S
            if tend.due():
                stack.tend()
            if checked and not terminal.is_terminal and redraw.due():
                terminal.print(view.one_line(watch), soft_wrap=True)
            elif terminal.is_terminal and redraw.due():
                live.update(view.view(watch), refresh=True)


def _show_link(settings: Settings, terminal: Console) -> bool:
    if link := read_link(settings):
        # The link ends in the token, which must not reach a log.
        public = f"{link.partition('#')[0]} (`gaitloop console` prints the link that signs you in)"
        terminal.print(f"Console: {link if terminal.is_terminal else public}", soft_wrap=True)
    return link is not None


def _check_model(settings: Settings, info: LegInfo) -> None:
    # On its first day a real leg walks without a model that suits it.
    if settings.model or not info.bears_a_person:
        starting_model(settings, info.wearer.id)[0].check_channels(info.channels, info.source)


def _write_results(
    settings: Settings, info: LegInfo, watch: Watch, scored: Scored
) -> dict[str, Any]:
    facts: dict[str, Any] = {"source": info.source, "wearer": info.wearer.id}
    wanted: dict[type[Message], set[str]] = {
        LearningState: {"method", "labels", "model_version", "strides", "rounds", "accepted"},
        TrialState: {"frames_lost"},
    }
    for topic, fields in wanted.items():
        if latest := watch.latest(topic):
            facts |= latest.model_dump(include=fields)
    if tuning := watch.latest(TuningState):
        facts |= {"tuning": tuning.state, "tuning_updates": tuning.updates}
    starting_model(settings, info.wearer.id)[0].save(settings.out_dir / "model.safetensors")
    return write_outcome(settings.out_dir, scored, facts | info.counts | info.timing)
