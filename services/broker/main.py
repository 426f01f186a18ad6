import threading
from contextlib import suppress

import zmq

from gaitloop.bus import endpoints
from gaitloop.bus.node import Node
from gaitloop.bus.sockets import bind
from gaitloop.settings import Settings


def forward(inlet: zmq.Socket, outlet: zmq.Socket) -> None:
    with inlet, outlet, suppress(zmq.ContextTerminated):
        zmq.proxy(inlet, outlet)


def serve(settings: Settings) -> None:
    with endpoints.claim(settings, "broker"), Node("broker", settings) as node:
        context = zmq.Context()
        inlet = bind(context, zmq.XSUB, settings, endpoints.BROKER_IN)
        outlet = bind(context, zmq.XPUB, settings, endpoints.BROKER_OUT)
        threading.Thread(target=forward, args=(inlet, outlet)).start()
        # Our health passes through our own proxy, so hearing it proves that the proxy works.
        for _ in node.listen():
            pass
        context.term()
