"""The broker's two sockets on the leg's host, and the thread between them."""

import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager

import zmq

from gaitloop.bus import endpoints
from gaitloop.bus.sockets import bind
from gaitloop.settings import Settings

_RECONNECT_S = 0.5
_CONTROL = "inproc://control"


@contextmanager
def proxying(settings: Settings) -> Iterator[None]:
    with zmq.Context() as context, context.socket(zmq.PAIR) as control:
        control.bind(_CONTROL)
        follows_another = (settings.run_dir / endpoints.BROKER_OUT).exists()
        outlet = bind(context, zmq.XPUB, settings, endpoints.BROKER_OUT)
        if follows_another:
            # Publishers have kept what they said meanwhile: let its readers come back first.
            time.sleep(_RECONNECT_S)
        inlet = bind(context, zmq.XSUB, settings, endpoints.BROKER_IN)
        thread = threading.Thread(target=_forward, args=(inlet, outlet))
        thread.start()
        try:
            yield
        finally:
            control.send(b"TERMINATE")
            thread.join()


def _forward(inlet: zmq.Socket, outlet: zmq.Socket) -> None:
    with inlet, outlet, inlet.context.socket(zmq.PAIR) as control:
        control.connect(_CONTROL)
        zmq.proxy_steerable(inlet, outlet, None, control)
        inlet.unbind(inlet.getsockopt_string(zmq.LAST_ENDPOINT))
        while inlet.poll(50):
            outlet.send_multipart(inlet.recv_multipart())
