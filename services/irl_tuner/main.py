from pathlib import Path

from pydantic_settings import BaseSettings, SettingsConfigDict

from gaitloop.bus.node import Node
from gaitloop.bus.sole import SoleNode
from gaitloop.errors import InputError
from gaitloop.every import Every
from gaitloop.messages.actions import Request, TuningAction
from gaitloop.messages.leg import ImpedanceCommand, LegInfo, SensorFrame
from gaitloop.messages.tuning import Parameters
from gaitloop.profile import Wearer
from gaitloop.recordings.curves import read_knee_curve
from gaitloop.settings import Settings
from gaitloop.store.connection import connect
from gaitloop.store.state import StateStore
from gaitloop.tuning import shipped
from gaitloop.tuning.session import TuningSession
from gaitloop.tuning.targets import LiveTarget

from .keeper import Keeper

REDIS_PATIENCE_S = 0.1
"""A frozen Redis costs this much once a second; the frames wait in their queue meanwhile."""


class TunerSettings(BaseSettings):
    model_config = SettingsConfigDict(env_prefix="GAITLOOP_TUNER_", env_ignore_empty=True)

    autostart: bool = True
    """On the simulated leg only."""
    target: str = "normative"
    """`normative`, `intact`, or the path of a knee curve."""


def choose_target(name: str, wearer: Wearer) -> LiveTarget:
    if name in ("normative", "intact"):
        return LiveTarget(shipped.speed_targets(), intact=name == "intact")
    if not Path(name).is_file():
        raise InputError(f"GAITLOOP_TUNER_TARGET: give normative, intact or a file, not {name}")
    return LiveTarget(shipped.speed_targets(), read_knee_curve(Path(name), side=wearer.side))


class Tuning:
    """Whichever wearer's session is open, with its parameters stored and announced."""

    def __init__(self, node: Node, keeper: Keeper) -> None:
        self.session: TuningSession | None = None
        self._node, self._keeper, self._settings = node, keeper, TunerSettings()
        self._problem = "the tuner does not know the leg yet: ask again in a second"
        self._saved = Parameters()

    def follow(self, leg: LegInfo) -> None:
        if self.session and self.session.serves(leg):
            return
        self.close()
        target = choose_target(self._settings.target, leg.wearer)
        try:
            self._saved = self._keeper.load(leg.wearer.id, leg.hardware)
        except InputError as error:
            self._problem = str(error)
            self._node.report("failing", self._problem)
            return
        self.session = TuningSession(leg, self._saved, target, self._settings.autostart)
        self.announce()

    def carry_out(self, action: TuningAction) -> str:
        if not self.session:
            raise InputError(self._problem)
        answer = self.session.carry_out(action)
        self.announce()
        return answer

    def announce_any_change(self) -> None:
        if self.session and self.session.ledger.parameters is not self._saved:
            self.announce()

    def announce(self) -> None:
        """The profile comes first, since that is what a restarting controller reads."""
        if not (session := self.session):
            return
        wearer_id, parameters = session.leg.wearer.id, session.ledger.parameters
        if parameters is self._saved:
            self._keeper.retry()
        else:
            self._keeper.save(wearer_id, parameters)
        self._saved = parameters
        if wearer_id == self._node.wearer_id:
            self._node.publish(parameters.model_copy())
            self._node.publish(session.state())
        if (newest := self._keeper.reconcile(wearer_id, parameters)) is not parameters:
            session.adopt(newest)
        self._node.report(
            "failing" if self._keeper.disk_problem else "ok", self._keeper.disk_problem
        )

    def close(self) -> None:
        if self.session:
            self.session.close()
            self.announce_any_change()
        self.session = None


def serve(settings: Settings) -> None:
    with SoleNode("irl-tuner", settings) as node:
        node.report("waiting", "for the sensor")
        store = StateStore(connect(settings, REDIS_PATIENCE_S))
        tuning, each_second = Tuning(node, Keeper(settings.profiles_dir, store)), Every(1.0)
        for message in node.listen(SensorFrame, ImpedanceCommand, LegInfo, Request):
            session = tuning.session
            match message:
                case SensorFrame() if session and message.wearer_id == session.leg.wearer.id:
                    if stride := session.step(message):
                        node.publish(stride)
                        node.publish(session.state())
                case ImpedanceCommand() if session:
                    session.watch.hear(message)
                case LegInfo():
                    tuning.follow(message)
                case Request() if node.wearer_id:
                    node.answer(message, tuning.carry_out)
            tuning.announce_any_change()
            if each_second.due():
                tuning.announce()
        tuning.close()
