"""What the page shows: the latest of the bus, and a bounded past."""

import time
from collections import deque
from itertools import count
from typing import Any, NamedTuple

from gaitloop.channels import LOAD, TICK_S
from gaitloop.live.watch import Watch
from gaitloop.messages.actions import Ack, Request
from gaitloop.messages.base import HEADER, Message
from gaitloop.messages.learning import LearningState, ModelReady, RoundReport, StrideLabel
from gaitloop.messages.leg import Health, LegInfo, SensorFrame, SpeedEstimate
from gaitloop.messages.topics import TOPICS, fresh_s
from gaitloop.messages.tuning import KneeStride, Parameters, TuningState
from gaitloop.messages.visit import ProtocolState, TrialState
from gaitloop.roster import SERVICES

from .alerts import LEG_SILENT_S, alerts

FRESH_S: dict[type[Message], float] = {
    **{m: fresh_s(m) for m in (LegInfo, LearningState, TuningState, KneeStride, TrialState)},
    # For the eye, not for control: a slow stride takes longer than its label may be acted on.
    StrideLabel: 4.0,
    SpeedEstimate: LEG_SILENT_S,
    Parameters: fresh_s(TuningState),
}
KEPT = {"speeds": 600, "torques": 250, "strides": 100, "rounds": 120, "models": 64, "events": 200}
"""Rows of each series, here and in the page."""
_TICKS_A_SPEED, _TICKS_A_TORQUE = 10, 2
_THIGH_MEMORY_S = 2.0


class Snapshot(NamedTuple):
    """Never changed once made, so the web server's thread can read it."""

    epoch: int
    """Rises when the past is dropped."""
    latest: dict[str, Any]
    series: dict[str, tuple[tuple[int, Any], ...]]
    """Rows, each under a number that only rises."""


class Picture:
    def __init__(self) -> None:
        self.watch = Watch()
        self._health = Watch()
        self._heard_s = dict.fromkeys(SERVICES, time.monotonic())
        self._numbers, self._epoch = count(), 0
        self._series: dict[str, deque[tuple[int, Any]]] = {
            name: deque(maxlen=rows) for name, rows in KEPT.items()
        }
        self._wearer_id = self._sensor_id = ""
        self._thigh_rad = 0.0
        self._requests: deque[Request] = deque(maxlen=32)
        self._acked: deque[str] = deque(maxlen=32)

    def hear(self, message: Message) -> None:
        if isinstance(message, SensorFrame | LegInfo):
            self._follow(message)
        match message:
            case Health():
                self._health.hear(message)
                self._heard_s[message.service] = time.monotonic()
            case Request():
                self._requests.append(message)
            case Ack():
                self._log(message)
            case _ if message.wearer_id == self._wearer_id:
                self.watch.hear(message)
                self._remember(message)

    def snapshot(self, protocol: ProtocolState) -> Snapshot:
        watch, services = self.watch, self._health.services()
        frame, now_s = watch.latest(SensorFrame), time.monotonic()
        unheard_s = {service: now_s - heard_s for service, heard_s in self._heard_s.items()}
        stale = [TOPICS[model].name for model, s in FRESH_S.items() if not watch.latest(model, s)]
        latest = {
            "clock_s": now_s,
            "frame": frame and self._pose(frame),
            **{TOPICS[model].name: _plain(watch.latest(model)) for model in FRESH_S},
            "protocol": _plain(protocol),
            "services": [_plain(health) for health in services],
            "stale": stale if watch.latest(SensorFrame, LEG_SILENT_S) else ["frame", *stale],
            "alerts": alerts(watch, services, unheard_s),
        }
        series = {name: tuple(rows) for name, rows in self._series.items()}
        return Snapshot(self._epoch, latest, series)

    def _follow(self, message: SensorFrame | LegInfo) -> None:
        if message.wearer_id != self._wearer_id:
            self.watch, dropped = Watch(), tuple(KEPT)
        elif message.boot_id != self._sensor_id:
            dropped = ("speeds", "torques", "strides")  # The leg's clock has begun again.
        else:
            return
        self._wearer_id, self._sensor_id = message.wearer_id, message.boot_id
        self._epoch += 1
        for name in dropped:
            self._series[name].clear()

    def _add(self, series: str, row: object) -> None:
        self._series[series].append((next(self._numbers), row))

    def _remember(self, message: Message) -> None:
        match message:
            case SensorFrame():
                self._trace(message)
            case StrideLabel():
                self._add("strides", (message.start_s, message.end_s, message.speed_mps))
            case RoundReport():
                self._add("rounds", _plain(message))
            case ModelReady():
                self._add("models", _plain(message) | {"at_s": time.time()})

    def _trace(self, frame: SensorFrame) -> None:
        # Only for the drawing: the thigh's swing about its mean, as nothing measures its angle.
        turn_radps = -frame.sample.get("thigh_gyr_y_radps", 0.0)
        self._thigh_rad += (turn_radps - self._thigh_rad / _THIGH_MEMORY_S) * TICK_S
        if frame.tick % _TICKS_A_SPEED == 0:
            estimate = self.watch.latest(SpeedEstimate, LEG_SILENT_S)
            speeds = (estimate.speed_mps, estimate.speed_sd_mps) if estimate else (None, None)
            self._add("speeds", _rounded(frame.time_s, frame.speed_ref_mps, *speeds))
        if frame.tick % _TICKS_A_TORQUE == 0:
            torques = (_torque_nm(frame, "knee"), _torque_nm(frame, "ankle"))
            self._add("torques", _rounded(frame.time_s, *torques, frame.phase))

    def _pose(self, frame: SensorFrame) -> dict[str, Any]:
        shown = {"time_s", "speed_ref_mps", "armed", "fault", "fallback", "phase", "assist"}
        return frame.model_dump(mode="json", include=shown) | {
            "thigh_rad": self._thigh_rad,
            "knee_rad": frame.sample.get("knee_angle_rad"),
            "ankle_rad": frame.sample.get("ankle_angle_rad"),
            "load_n": frame.sample.get(LOAD),
        }

    def _log(self, ack: Ack) -> None:
        if ack.request_id in self._acked:
            return
        self._acked.append(ack.request_id)
        asked = next((each for each in self._requests if each.request_id == ack.request_id), None)
        action = asked.action.model_dump(mode="json") if asked else {}
        self._add("events", ack.model_dump(exclude=HEADER) | {"at_s": time.time(), **action})


def _plain(message: Message | None) -> Any:
    return message and message.model_dump(mode="json", exclude=HEADER)


def _rounded(*values: float | None) -> tuple[float | None, ...]:
    return tuple(None if value is None else round(value, 3) for value in values)


def _torque_nm(frame: SensorFrame, joint: str) -> float | None:
    """As commanded: the impedance in force, at the measured angle and velocity."""
    motion = [frame.sample.get(f"{joint}_{name}") for name in ("angle_rad", "velocity_radps")]
    if frame.applied is None or None in motion:
        return None
    return float(getattr(frame.applied, joint).torque_nm(*motion))
