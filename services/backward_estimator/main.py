"""Labels strides, and is the one writer of what is learned from them."""

from pydantic_settings import BaseSettings, SettingsConfigDict

from gaitloop.bus.sole import SoleNode
from gaitloop.choices import Split
from gaitloop.errors import InputError
from gaitloop.every import Every
from gaitloop.messages.actions import Action, Request
from gaitloop.messages.leg import Health, LegInfo, SensorFrame, SpeedEstimate
from gaitloop.settings import Settings
from gaitloop.store.connection import connect
from gaitloop.store.learning_jobs import JobQueue

from .dispatcher import Dispatcher
from .visit import Visit


class LearningSettings(BaseSettings):
    model_config = SettingsConfigDict(env_prefix="GAITLOOP_LEARNING_", env_ignore_empty=True)

    split: Split = "80-20"


def serve(settings: Settings) -> None:
    split, client = LearningSettings().split, connect(settings)
    with SoleNode("backward-estimator", settings) as node:
        dispatcher = Dispatcher(JobQueue(client), node.refuse)
        visit: Visit | None = None
        why_not, retry = "the leg has not been heard yet", Every(2.0)
        node.report("waiting", why_not)

        def carry_out(action: Action) -> str:
            if visit is None:
                raise InputError(why_not)
            return visit.carry_out(action)

        for message in node.listen(SensorFrame, LegInfo, SpeedEstimate, Health, Request):
            match message:
                case LegInfo() if visit and visit.goes_on_with(message):
                    visit.hear_leg(message)
                case LegInfo() if visit or retry.due():
                    if visit:
                        visit.save()
                    try:
                        visit = Visit(node, split, client, dispatcher, message)
                    except (InputError, OSError) as error:
                        visit, why_not = None, str(error)
                        node.report("failing", why_not)
                case SensorFrame() if visit:
                    visit.hear_frame(message)
                case SpeedEstimate() if visit and message.raw_speed_mps is not None:
                    visit.learner.hear_estimate(message.speed_mps, message.raw_speed_mps)
                case Health():
                    dispatcher.hear(message)
                case Request():
                    node.answer(message, carry_out)
            if visit:
                visit.work()
        if visit:
            visit.save()
