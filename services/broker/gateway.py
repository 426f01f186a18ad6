"""The bus as other hosts meet it: they need a key, hear only LegInfo, and may say very little."""

from collections.abc import Iterator
from contextlib import contextmanager

import zmq
from zmq.auth.thread import ThreadAuthenticator
from zmq.utils import z85

from gaitloop.bus.node import Node
from gaitloop.bus.sockets import open_link_socket
from gaitloop.errors import InputError
from gaitloop.link import LinkSettings, key_bytes, without_keys
from gaitloop.messages.base import Message
from gaitloop.messages.leg import BeltSpeed, Health
from gaitloop.messages.topics import decode, encode

GPU_BOX, TREADMILL = "the GPU box", "the treadmill"
_DOMAIN = "gaitloop"
_MOST_AT_ONCE = 20
"""Of one turn of the broker's loop, so that another host cannot flood the leg's."""


def may_say(host: str, message: Message) -> bool:
    if host == TREADMILL:
        return isinstance(message, BeltSpeed)
    return isinstance(message, Health) and message.service == "cl-trainer"


class Gateway:
    def __init__(self, node: Node, hosts: dict[str, str], inlet: zmq.Socket, outlet: zmq.Socket):
        self._node, self._hosts, self._inlet, self._outlet = node, hosts, inlet, outlet

    def tell(self, message: Message) -> None:
        self._outlet.send(encode(message))

    def let_in(self) -> None:
        for _ in range(_MOST_AT_ONCE):
            if not self._inlet.poll(0):
                return
            frame = self._inlet.recv(copy=False)
            host = self._hosts[str(frame.get("User-Id"))]
            try:
                message = decode(frame.bytes)
            except ValueError:
                self._node.refuse(f"{host} sent what is no message of this version")
                continue
            if may_say(host, message):
                self._node.relay(encode(message))
            else:
                self._node.refuse(f"{host} may not send {type(message).__name__}")


class _Doorkeeper:
    """pyzmq asks this about each CURVE client."""

    def __init__(self, node: Node, hosts: dict[str, str]) -> None:
        self._node, self._hosts = node, hosts

    def callback(self, _domain: str, key: bytes) -> bool:
        known = key.decode() in self._hosts
        if not known:
            self._node.refuse("a client with an unknown key")
        return known


@contextmanager
def open_gateway(node: Node, link: LinkSettings, address: str) -> Iterator[Gateway]:
    keys = {GPU_BOX: link.gpu_box_key, TREADMILL: link.treadmill_key}
    hosts = {z85.encode(key_bytes(key)).decode(): host for host, key in keys.items() if key}
    if not (link.secret_key and hosts):
        raise without_keys(address)
    context = zmq.Context()
    authenticator = ThreadAuthenticator(context)
    authenticator.configure_curve_callback(_DOMAIN, _Doorkeeper(node, hosts))
    authenticator.start()
    try:
        inlet, outlet = (
            _serve(open_link_socket(context, kind, key_bytes(link.secret_key)), address, port)
            for kind, port in ((zmq.SUB, link.inlet_port), (zmq.PUB, link.outlet_port))
        )
        inlet.subscribe(b"")
        yield Gateway(node, hosts, inlet, outlet)
    finally:
        authenticator.stop()
        context.destroy()


def _serve(socket: zmq.Socket, address: str, port: int) -> zmq.Socket:
    socket.curve_server = True
    # Otherwise ZeroMQ lets in any key whenever no authenticator is running.
    socket.zap_domain = _DOMAIN.encode()
    socket.setsockopt(zmq.ZAP_ENFORCE_DOMAIN, 1)
    try:
        socket.bind(f"tcp://{address}:{port}")
    except zmq.ZMQError as error:
        raise InputError(
            f"cannot listen on {address}:{port}: {zmq.strerror(error.errno or 0)}; "
            "set GAITLOOP_LINK_LISTEN or GAITLOOP_LINK_PORT"
        ) from None
    return socket
