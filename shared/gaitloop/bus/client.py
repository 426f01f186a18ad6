"""Asking a service to do something, and hearing that it did."""

import secrets
import time

import zmq

from gaitloop.bus import endpoints
from gaitloop.bus.node import Node
from gaitloop.bus.sockets import open_socket
from gaitloop.every import Every
from gaitloop.messages.actions import Ack, AnyAction, LegAction, Request
from gaitloop.settings import Settings


def ask(settings: Settings, action: AnyAction, timeout_s: float = 4.0) -> Ack:
    """Blocks until the service answers. Silence is an Ack that is not ok."""
    request = Request(request_id=secrets.token_hex(8), action=action)
    with Node(None, settings) as node:
        send = _ask_sensor if isinstance(action, LegAction) else _ask_over_broker
        ack = send(node, request, timeout_s)
    return ack or Ack(
        request_id=request.request_id,
        service=action.service,
        ok=False,
        detail=f"the {action.service} did not answer: see `gaitloop status`",
    )


def _ask_sensor(node: Node, request: Request, timeout_s: float) -> Ack | None:
    with open_socket(node.context, zmq.DEALER) as socket:
        socket.linger = 0
        socket.connect(endpoints.address(node.settings, endpoints.LEG_ACTIONS))
        socket.send(node.stamp(request))
        reply = node.accept(socket.recv()) if socket.poll(round(timeout_s * 1000)) else None
    return reply if isinstance(reply, Ack) else None


def _ask_over_broker(node: Node, request: Request, timeout_s: float) -> Ack | None:
    deadline_s = time.monotonic() + timeout_s
    packet = node.stamp(request)
    # A new socket's first messages are lost, so repeat; the service acts only once.
    repeat = Every(0.2)
    node.subscribe(Ack)
    node.receive(0.03)
    while time.monotonic() < deadline_s:
        if repeat.due():
            node.relay(packet)
        reply = node.receive(0.05)
        if isinstance(reply, Ack) and reply.request_id == request.request_id:
            return reply
    return None
