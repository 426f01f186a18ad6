"""One wearer on one leg. Dropping it leaves nothing of them in the service."""

import time
from collections.abc import Callable
from pathlib import Path

import numpy as np
from redis import Redis, RedisError

from gaitloop.bus.node import Node
from gaitloop.choices import Split
from gaitloop.errors import InputError
from gaitloop.every import Every
from gaitloop.messages.actions import Action, RestartLearning, RollBackModel, SetLearning
from gaitloop.messages.learning import ModelReady
from gaitloop.messages.leg import LegInfo, SensorFrame
from gaitloop.speed.labeller import StrideLabeller
from gaitloop.speed.model import SHIPPED_MODEL, SpeedModel
from gaitloop.speed.streaming import predict
from gaitloop.speed.stride import HISTORY

from .dispatcher import Dispatcher
from .keeper import Keeper

REDIS_REST_S = 1.0
"""After a failure, since each try of a frozen Redis holds the frames up for a time-out."""


class Visit:
    def __init__(
        self, node: Node, split: Split, client: Redis, dispatcher: Dispatcher, leg: LegInfo
    ) -> None:
        self._node, self._dispatcher, self._leg = node, dispatcher, leg
        self._keeper = Keeper(node.settings, split, client, leg)
        self.learner = self._keeper.learner
        self._labeller = self._new_labeller()
        # In mid-walk, numba's first call would hold everything up.
        model = self.learner.model
        predict(model, np.zeros((HISTORY + 1, len(model.channels)), np.float32))
        self._announced: int | None = None
        self._problems: dict[str, str] = {}
        self._redis_rests_until_s = 0.0
        self._poll, self._heartbeat = Every(0.01), Every(1.0)

    def goes_on_with(self, leg: LegInfo) -> bool:
        return (leg.wearer.id, leg.channels) == (self._leg.wearer.id, self._leg.channels)

    def hear_leg(self, leg: LegInfo) -> None:
        restarted, self._leg = leg.boot_id != self._leg.boot_id, leg
        if restarted:
            self._labeller = self._new_labeller()
            self._changed()

    def hear_frame(self, frame: SensorFrame) -> None:
        if self._labeller and (frame.wearer_id, frame.boot_id) == (
            self._wearer_id,
            self._leg.boot_id,
        ):
            stride = self._labeller.step(frame.time_s, frame.sample, frame.speed_ref_mps)
            if stride:
                self._node.publish(self.learner.add_stride(stride))
                self._changed()

    def work(self) -> None:
        if self._node.wearer_id != self._wearer_id:
            return  # the leg has a new wearer, whose name would go on whatever we published
        if self._poll.due():
            self._use_redis(self._advance_round)
        if self._heartbeat.due():
            self.save()

    def save(self) -> None:
        """A store that fails is tried again later; memory holds everything meanwhile."""
        self._problems.pop("disk", None)
        try:
            self._keeper.save_to_disk()
        except OSError as error:
            self._problems["disk"] = f"cannot save the profile: {error.strerror}"
        self._use_redis(self._keeper.save_to_redis)
        if self._node.wearer_id == self._wearer_id:
            self._announce()

    def carry_out(self, action: Action) -> str:
        learner, before = self.learner, self.learner.memory.controls
        match action:
            case SetLearning():
                learner.control(**action.model_dump(exclude={"kind"}, exclude_none=True))
                done = learner.memory.controls.describe()
            case RollBackModel():
                learner.roll_back(action.version)
                done = f"{learner.memory.versions.reason}, now as model {learner.version}"
            case RestartLearning():
                path = Path(action.model or self._node.settings.model or SHIPPED_MODEL)
                model = SpeedModel.load(path)
                model.check_channels(self._leg.channels, self._leg.source)
                learner.restart(model)
                done = f"learning begins again from {path.name}, as model {learner.version}"
        if isinstance(action, RestartLearning) or learner.learns != bool(self._labeller):
            try:
                self._labeller = self._new_labeller()
            except InputError:
                learner.control(**before.model_dump())
                raise
        self._changed()
        return done

    @property
    def _wearer_id(self) -> str:
        return self._leg.wearer.id

    def _new_labeller(self) -> StrideLabeller | None:
        if not self.learner.learns:
            return None
        labels = self._node.settings.labels
        return StrideLabeller(self._leg.channels, labels, self.learner.model.channels)

    def _changed(self) -> None:
        self._keeper.changed(self._leg.boot_id)
        self.save()

    def _advance_round(self) -> None:
        if self._dispatcher.advance(self.learner) and (report := self.learner.end_round()):
            self._changed()
            self._node.publish(report)

    def _announce(self) -> None:
        self._node.publish(self.learner.state(self._node.settings.labels))
        if self._announced != self.learner.version and "Redis" not in self._problems:
            self._announced = self.learner.version
            reason = self.learner.memory.versions.reason
            self._node.publish(ModelReady(version=self._announced, reason=reason))
        if self._problems:
            self._node.report("failing", "; ".join(self._problems.values()))
        else:
            idle = self.learner.learns and not self._dispatcher.trainers()
            self._node.report("ok", "no trainer is answering" if idle else "")

    def _use_redis(self, use: Callable[[], None]) -> None:
        if time.monotonic() < self._redis_rests_until_s:
            return
        self._problems.pop("Redis", None)
        try:
            use()
        except RedisError as error:
            self._problems["Redis"] = f"cannot use Redis: {error}"
            self._redis_rests_until_s = time.monotonic() + REDIS_REST_S
