"""Sockets with the options that every one of ours needs."""

import zmq

from gaitloop.bus.endpoints import address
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


def connect_to_broker(context: zmq.Context, kind: int, settings: Settings, name: str) -> zmq.Socket:
    socket = open_socket(context, kind)
    socket.connect(address(settings, name))
    return socket
