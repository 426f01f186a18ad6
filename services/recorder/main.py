"""Writes everything on the bus to MCAP files, one for each trial."""

import time
from importlib.metadata import version

from gaitloop.bus.node import Node
from gaitloop.bus.sole import SoleNode
from gaitloop.every import Every
from gaitloop.messages.actions import Request
from gaitloop.messages.leg import SpeedEstimate
from gaitloop.recordings.recorder import Recorder
from gaitloop.settings import Settings

from .stored import Stored

SAVE_PERIOD_S = 0.5
DRAIN_S = 0.3


def serve(settings: Settings) -> None:
    metadata = {
        "software_version": version("gaitloop"),
        "settings": settings.model_dump_json(exclude={"redis_url"}),
    }
    # Time of day, but never stepping when the computer's clock is set.
    epoch_ns = time.time_ns() - time.monotonic_ns()
    with SoleNode("recorder", settings) as node, Stored(node) as stored:
        recorder = Recorder(
            settings.out_dir.absolute(),
            metadata,
            lambda: epoch_ns + time.monotonic_ns(),
            stored.interrupted_trial,
        )
        saving, announcing = Every(SAVE_PERIOD_S), Every(1.0)
        try:
            for packet in node.packets():
                if packet is not None:
                    hear(node, recorder, stored, packet)
                if saving.due():
                    save(node, recorder, stored)
                if announcing.due():
                    node.publish(recorder.state)
            deadline_s = time.monotonic() + DRAIN_S
            while time.monotonic() < deadline_s and (packet := node.receive_packet(0.05)):
                hear(node, recorder, stored, packet)
            stored.exchange(recorder, wait=True)
        finally:
            recorder.close()


def hear(node: Node, recorder: Recorder, stored: Stored, packet: bytes) -> None:
    if (message := node.accept(packet)) is None:
        return
    # Answered first, so that a trial's file begins with the request that started it.
    answered = isinstance(message, Request) and node.answer(message, recorder.carry_out)
    recorder.record(message, packet.partition(b" ")[2])
    if answered:
        save(node, recorder, stored)
        node.publish(recorder.state)
    elif isinstance(message, SpeedEstimate):
        stored.model_in_use(message.wearer_id, message.model_version)


def save(node: Node, recorder: Recorder, stored: Stored) -> None:
    stored.exchange(recorder)
    try:
        recorder.save()
    except OSError as error:
        folder = node.settings.out_dir
        node.report("failing", f"cannot write to {folder}: {error.strerror}; free space or fix it")
    else:
        if recorder.wearer_id:
            node.report("ok")
        else:
            node.report("waiting", "for the leg")
