from gaitloop.bus.sole import SoleNode
from gaitloop.link import LinkSettings
from gaitloop.messages.leg import LegInfo
from gaitloop.settings import Settings

from .gateway import open_gateway
from .proxy import proxying


def serve(settings: Settings) -> None:
    link = LinkSettings()
    with SoleNode("broker", settings) as node, proxying(settings):
        node.report("ok")
        if link.listen is None:
            for _ in node.listen(LegInfo):
                pass
            return
        with open_gateway(node, link, link.listen) as gateway:
            for info in node.listen(LegInfo, idle_s=0.02):
                if info:
                    gateway.tell(info)
                gateway.let_in()
