"""Sockets with the options that every one of ours needs."""

import zmq
from zmq.utils import z85

from gaitloop.bus.endpoints import BROKER_IN, address
from gaitloop.link import LinkSettings, key_bytes, without_keys
from gaitloop.messages.topics import MAX_MESSAGE_BYTES
from gaitloop.settings import Settings

QUEUED_MESSAGES = 10_000
"""About half a minute of the whole bus, so a peer that stalls for less loses nothing."""


def open_socket(context: zmq.Context, kind: int) -> zmq.Socket:
    socket = context.socket(kind)
    socket.linger = 100  # The default waits for ever on a peer that is gone.
    socket.sndhwm = socket.rcvhwm = QUEUED_MESSAGES
    socket.reconnect_ivl = 20
    return socket


def bind(context: zmq.Context, kind: int, settings: Settings, name: str) -> zmq.Socket:
    socket = open_socket(context, kind)
    # Past this ZeroMQ hangs up on the sender; below it we can refuse and count a message.
    socket.maxmsgsize = 32 * MAX_MESSAGE_BYTES
    socket.bind(address(settings, name))
    return socket


def open_link_socket(context: zmq.Context, kind: int, secret_key: bytes) -> zmq.Socket:
    """For either end of a cable between hosts."""
    socket = open_socket(context, kind)
    socket.curve_secretkey = secret_key
    socket.curve_publickey = zmq.curve_public(z85.encode(secret_key))
    socket.maxmsgsize = MAX_MESSAGE_BYTES
    # A pulled cable closes nothing: without heartbeats, a subscriber would stay dead for good.
    socket.heartbeat_ivl, socket.heartbeat_timeout = 500, 2000
    socket.connect_timeout = socket.handshake_ivl = 2000
    socket.reconnect_ivl = 250
    socket.immediate = kind == zmq.PUB  # What was said during a cut is stale by its end.
    return socket


def connect_to_broker(context: zmq.Context, kind: int, settings: Settings, name: str) -> zmq.Socket:
    if settings.leg_address is None:
        socket = open_socket(context, kind)
        socket.connect(address(settings, name))
        return socket
    link = LinkSettings()
    if not (link.secret_key and link.leg_key):
        raise without_keys(settings.leg_address)
    socket = open_link_socket(context, kind, key_bytes(link.secret_key))
    socket.curve_serverkey = key_bytes(link.leg_key)
    port = link.inlet_port if name == BROKER_IN else link.outlet_port
    socket.connect(f"tcp://{settings.leg_address}:{port}")
    return socket
