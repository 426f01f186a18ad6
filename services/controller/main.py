import gc

import zmq

from gaitloop.bus import endpoints
from gaitloop.bus.node import Node
from gaitloop.bus.sockets import open_socket
from gaitloop.control.responder import Responder
from gaitloop.control.stored import stored_parameters
from gaitloop.errors import InputError
from gaitloop.messages.leg import LegInfo, SensorFrame, SpeedEstimate
from gaitloop.messages.tuning import Parameters
from gaitloop.profile import Profile
from gaitloop.settings import Settings


def fitted_to(info: LegInfo, node: Node) -> Responder:
    responder = Responder(info)
    try:
        # From the profile, so that a restart needs neither Redis nor the tuner.
        profile = Profile(node.settings.profiles_dir, info.wearer.id)
        responder.propose(stored_parameters(profile, info.hardware))
    except InputError as error:
        node.refuse(str(error))
    node.report("ok")
    gc.freeze()  # What is loaded by now stays, so a collection need not walk it in mid-tick.
    return responder


def follow_predictor(node: Node, old_id: str | None, new_id: str) -> str:
    if old_id:
        node.hang_up(endpoints.predictor_socket(old_id))
    node.hear_directly(endpoints.predictor_socket(new_id), SpeedEstimate)
    return new_id


def serve(settings: Settings) -> None:
    with Node("controller", settings) as node:
        commands = open_socket(node.context, zmq.PUB)
        commands.connect(endpoints.address(settings, endpoints.COMMANDS))
        node.hear_directly(endpoints.FRAMES, SensorFrame, LegInfo)
        node.report("waiting", "for the sensor")
        responder: Responder | None = None
        predictor_id: str | None = None
        for message in node.listen(Parameters):
            match message:
                case SensorFrame() if responder and responder.serves(message):
                    commands.send(node.stamp(responder.respond(message)))
                    node.take_charge(message.controller_id == node.boot_id)
                    if message.predictor_id and message.predictor_id != predictor_id:
                        predictor_id = follow_predictor(node, predictor_id, message.predictor_id)
                case SpeedEstimate() if responder:
                    responder.hear(message)
                case LegInfo() if not (responder and responder.suits(message)):
                    responder = fitted_to(message, node)
                case Parameters() if responder and message.wearer_id == node.wearer_id:
                    try:
                        responder.propose(message)
                    except InputError as error:
                        node.refuse(str(error))
