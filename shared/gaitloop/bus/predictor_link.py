"""The sockets of a predictor, ours or a lab's own."""

from collections.abc import Iterator

import zmq

from gaitloop.bus import endpoints
from gaitloop.bus.node import Node
from gaitloop.bus.sockets import bind, open_socket
from gaitloop.messages.base import Message
from gaitloop.messages.leg import LegInfo, PredictorBid, SensorFrame, SpeedEstimate
from gaitloop.settings import Settings

TICKS_BETWEEN_BIDS = 10


class PredictorLink(Node):
    """Hears frames from the sensor, bids for the lease, and sends estimates to the controller."""

    def __init__(self, settings: Settings) -> None:
        super().__init__("predictor", settings)
        self._socket_name = endpoints.predictor_socket(self.boot_id)
        self._estimates = bind(self.context, zmq.PUB, settings, self._socket_name)
        self._bids = open_socket(self.context, zmq.PUB)
        self._bids.connect(endpoints.address(settings, endpoints.COMMANDS))
        self.hear_directly(endpoints.FRAMES, SensorFrame, LegInfo)
        self._holds_lease = False
        self._estimating = False

    def __exit__(self, *error: object) -> None:
        super().__exit__(*error)
        (self.settings.run_dir / self._socket_name).unlink(missing_ok=True)

    def listen(self, *models: type[Message], idle_s: float = 0.1) -> Iterator[Message | None]:
        """Frames and LegInfo, and these other topics."""
        for message in super().listen(*models, idle_s=idle_s):
            if not isinstance(message, SensorFrame):
                yield message
                continue
            self._holds_lease = message.predictor_id == self.boot_id
            self.take_charge(self._holds_lease)
            yield message
            if message.tick % TICKS_BETWEEN_BIDS == 0:
                bid = PredictorBid(tick=message.tick, estimating=self._estimating)
                self._bids.send(self.stamp(bid))
                self._estimating = False

    def send(self, estimate: SpeedEstimate) -> None:
        self._estimating = True
        packet = self.stamp(estimate)
        self._estimates.send(packet)
        if self._holds_lease:
            self.relay(packet)
