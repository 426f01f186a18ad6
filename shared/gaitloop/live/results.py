"""What a run leaves in its folder."""

import shutil
import time
from array import array
from collections import Counter
from typing import Any

import numpy as np

from gaitloop.channels import TICK_S
from gaitloop.errors import InputError
from gaitloop.learning.scoring import score
from gaitloop.live.outcome import LEARNING_FACTS, write_outcome
from gaitloop.live.watch import Watch
from gaitloop.messages.base import Message
from gaitloop.messages.learning import LearningState
from gaitloop.messages.leg import ImpedanceCommand, LegInfo, SensorFrame
from gaitloop.messages.tuning import TuningState
from gaitloop.messages.visit import TrialState
from gaitloop.settings import Settings
from gaitloop.store.models import starting_model

GUEST_PROFILE = "guest-profile"
_FILES = ("estimates.csv", "summary.json", "speed.png", "model.safetensors", GUEST_PROFILE)
_SUMMARISED: dict[type[Message], set[str]] = {
    LearningState: LEARNING_FACTS,
    TrialState: {"frames_lost"},
}


def set_aside_earlier_results(settings: Settings) -> None:
    earlier = settings.out_dir / f"earlier-{time.strftime('%Y%m%d-%H%M%S')}"
    present = [path for name in _FILES if (path := settings.out_dir / name).exists()]
    for path in present:
        if settings.model and settings.model.resolve().is_relative_to(path.resolve()):
            raise InputError(f"--out would replace {settings.model}: choose another folder")
    for path in present:
        earlier.mkdir(exist_ok=True)
        shutil.move(path, earlier)


class Results:
    """Gathers the estimate as the controller had it, over every boot of the sensor."""

    def __init__(self) -> None:
        self._estimates, self._references = array("d"), array("d")
        self._infos: dict[str, LegInfo] = {}
        self._frame: SensorFrame | None = None
        self._shift_s = 0.0

    def hear(self, message: Message | None) -> None:
        match message:
            case ImpedanceCommand(estimate_mps=float(speed_mps)):
                self._estimates.extend((message.time_s + self._shift_s, speed_mps))
            case SensorFrame():
                if self._frame and self._frame.boot_id != message.boot_id:
                    self._shift_s += self._frame.time_s + TICK_S - message.time_s
                self._frame = message
                if message.speed_ref_mps is not None:
                    self._references.extend((message.time_s + self._shift_s, message.speed_ref_mps))
            case LegInfo():
                self._infos[message.boot_id] = message

    def write(self, settings: Settings, watch: Watch) -> dict[str, Any] | None:
        """Gives the summary; None if the walk never began."""
        counts: Counter[str] = Counter(sensor_restarts=len(self._infos) - 1)
        for info in self._infos.values():
            counts.update(info.counts)
        if not counts["frames"]:
            return None
        facts: dict[str, Any] = {"source": info.source, "wearer": info.wearer.id}
        for topic, fields in _SUMMARISED.items():
            if latest := watch.latest(topic):
                facts |= latest.model_dump(include=fields)
        if tuning := watch.latest(TuningState):
            facts |= {"tuning": tuning.state, "tuning_updates": tuning.updates}
        time_s, speed_mps = np.array(self._estimates).reshape(-1, 2).T
        reference_time_s, reference_mps = np.array(self._references).reshape(-1, 2).T
        scored = score(time_s, speed_mps, reference_time_s, reference_mps)
        summary = write_outcome(settings.out_dir, scored, facts | counts | info.timing)
        starting_model(settings, info.wearer.id)[0].save(settings.out_dir / "model.safetensors")
        return summary
