from gaitloop.bus.node import Node
from gaitloop.settings import Settings


def serve(settings: Settings) -> None:
    with Node("console", settings) as node:
        for _ in node.listen():
            pass
