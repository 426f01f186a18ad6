"""The one table of topics, and the codec."""

from typing import NamedTuple

from gaitloop.messages import actions, learning, leg, tuning, visit
from gaitloop.messages.base import Message

MAX_MESSAGE_BYTES = 65_536


class Topic(NamedTuple):
    name: str
    model: type[Message]
    publisher: str
    rate_hz: float | None
    """None for an event."""
    fresh_s: float | None
    """How long a message may be acted on; None until the next one."""


TOPICS = {
    topic.model: topic
    for topic in (
        Topic("frame", leg.SensorFrame, "sensor", 100, 0.03),
        Topic("leg", leg.LegInfo, "sensor", 2, 2.0),
        Topic("command", leg.ImpedanceCommand, "controller", 100, 0.02),
        Topic("bid", leg.PredictorBid, "predictor", 10, 0.5),
        Topic("estimate", leg.SpeedEstimate, "predictor", 50, 0.2),
        Topic("belt", leg.BeltSpeed, "a lab's script", 10, 1.0),
        Topic("health", leg.Health, "every service", 2, 2.0),
        Topic("stride", learning.StrideLabel, "backward-estimator", None, 2.0),
        Topic("model", learning.ModelReady, "backward-estimator", None, None),
        Topic("learning", learning.LearningState, "backward-estimator", 1, 3.0),
        Topic("round", learning.RoundReport, "backward-estimator", None, None),
        Topic("parameters", tuning.Parameters, "irl-tuner", 1, None),
        Topic("tuning", tuning.TuningState, "irl-tuner", 1, 3.0),
        Topic("knee", tuning.KneeStride, "irl-tuner", None, 5.0),
        Topic("trial", visit.TrialState, "recorder", 1, 3.0),
        Topic("protocol", visit.ProtocolState, "console", 1, 3.0),
        Topic("request", actions.Request, "console, command line", None, 5.0),
        Topic("ack", actions.Ack, "the service asked", None, None),
    )
}
# ZeroMQ matches prefixes, so the space keeps one name from hearing a longer one.
PREFIXES = {model: f"{topic.name} ".encode() for model, topic in TOPICS.items()}
_MODELS = {topic.name.encode(): model for model, topic in TOPICS.items()}


def fresh_s(model: type[Message]) -> float:
    return TOPICS[model].fresh_s or float("inf")


def encode(message: Message) -> bytes:
    """The topic's name, a space, and the message as JSON."""
    # Here and below, pydantic's wrappers would only add to each hop of the fast path.
    return PREFIXES[type(message)] + message.__pydantic_serializer__.to_json(message)


def decode(packet: bytes) -> Message:
    """Raises ValueError for anything but a valid message of this schema version."""
    if len(packet) > MAX_MESSAGE_BYTES:
        raise ValueError(f"a message of {len(packet)} bytes is too large")
    name, _, body = packet.partition(b" ")
    if name not in _MODELS:
        raise ValueError(f"unknown topic {name[:32]!r}")
    return _MODELS[name].__pydantic_validator__.validate_json(body)
