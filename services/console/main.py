"""Hears the bus and runs protocols. The web server has its own thread, and never waits for this."""

import logging
from contextlib import ExitStack

from gaitloop.bus import endpoints
from gaitloop.bus.node import Node
from gaitloop.bus.sole import SoleNode
from gaitloop.console_link import link_file, write_link
from gaitloop.errors import InputError
from gaitloop.every import Every
from gaitloop.messages.actions import Ack, DirectProtocol, Request
from gaitloop.messages.learning import ModelReady, RoundReport
from gaitloop.messages.leg import Health, LegInfo, SensorFrame
from gaitloop.messages.visit import ProtocolState
from gaitloop.settings import Settings

from .access import Access, ConsoleSettings
from .conductor import Conductor
from .picture import FRESH_S, Picture
from .site import Site

log = logging.getLogger(__name__)

UPDATE_PERIOD_S = 0.04
"""A missed update is never made up for, so 20 a second takes a faster grid."""
_IDLE_S = UPDATE_PERIOD_S / 5


def serve(settings: Settings) -> None:
    access = Access(ConsoleSettings(), settings)
    with SoleNode("console", settings) as node, ExitStack() as cleanup:
        listener = cleanup.enter_context(access.listen())
        site = cleanup.enter_context(Site(settings, access, listener))
        port = listener.getsockname()[1]
        write_link(settings, access.address(port), access.token_file)
        cleanup.callback(link_file(settings).unlink, missing_ok=True)
        log.info("at %s; `%s` prints the link to open", access.address(port), access.link_command)
        follow(node, site)


def follow(node: Node, site: Site) -> None:
    picture, announcing = Picture(), Every(1.0)
    conductor: Conductor | None = None

    def carry_out(action: DirectProtocol) -> str:
        if conductor is None:
            raise InputError("no leg has been heard yet: see `gaitloop status`")
        return conductor.carry_out(action, picture.watch)

    # Straight from the sensor, so that the leg stays in view with the broker down.
    node.hear_directly(endpoints.FRAMES, SensorFrame, LegInfo)
    node.subscribe(*(topic for topic in FRESH_S if topic is not LegInfo))
    shown_slot, announced = 0, ProtocolState()
    for message in node.listen(RoundReport, ModelReady, Health, Request, Ack, idle_s=_IDLE_S):
        if message:
            picture.hear(message)
        if conductor and conductor.wearer_id != node.wearer_id:
            conductor.close()
            conductor = None
        if isinstance(message, LegInfo) and conductor is None:
            conductor = Conductor(node, message)
        elif isinstance(message, Request):
            node.answer(message, carry_out)
        # On a fixed grid, so that a late update does not slow the rate.
        if (slot := int(node.leg_time_s() / UPDATE_PERIOD_S)) == shown_slot:
            continue
        shown_slot, protocol = slot, ProtocolState()
        if conductor:
            conductor.step(picture.watch)
            protocol = conductor.state()
        problem = conductor and conductor.problem
        node.report("failing" if problem else "ok", problem or "")
        site.show(picture.snapshot(protocol))
        if announcing.due() or protocol.cue != announced.cue:
            node.publish(announced := protocol)
    if conductor:
        conductor.close()
