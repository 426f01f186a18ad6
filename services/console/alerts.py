"""What is wrong, and what the operator should do about it."""

from collections.abc import Iterator, Mapping
from typing import Literal, TypedDict

from gaitloop.live.watch import Watch
from gaitloop.messages.leg import Health, LegInfo, SensorFrame

LEG_SILENT_S = 1.0
SERVICE_SILENT_S = 5.0
"""Longer than a restart or a busy moment, so that the page does not flicker."""

WITHOUT = {
    "predictor": "There is no speed estimate.",
    "recorder": "Nothing is being recorded.",
    "backward-estimator": "Strides are not labelled, and nothing is learned.",
    "cl-trainer": "The speed model is not being trained.",
    "irl-tuner": "The knee is not being tuned, and keeps its impedance.",
}
"""What is lost with each service whose silence does not show in the leg's own state."""


class Alert(TypedDict):
    level: Literal["fault", "warning", "notice"]
    title: str
    advice: str


def alerts(watch: Watch, services: list[Health], unheard_s: Mapping[str, float]) -> list[Alert]:
    """The gravest first."""
    found = [*_of_the_leg(watch), *_of_services(services, unheard_s)]
    return sorted(found, key=lambda alert: ("fault", "warning", "notice").index(alert["level"]))


def _sentence(text: str) -> str:
    return f"{text[:1].upper()}{text[1:].rstrip('.')}."


def _of_the_leg(watch: Watch) -> Iterator[Alert]:
    info, frame = watch.fresh(LegInfo), watch.latest(SensorFrame, LEG_SILENT_S)
    if info and info.finished:
        yield Alert(level="notice", title="The walk is over", advice="Its recordings are in Visit.")
    elif watch.latest(SensorFrame) is None and (info or watch.latest(LegInfo) is None):
        yield Alert(level="notice", title="Waiting for the leg", advice="See Services.")
    elif info is None or frame is None:
        advice = "Stop the treadmill and support the wearer. Stop on this page may not reach it."
        yield Alert(level="fault", title="No word from the leg", advice=advice)
    elif frame.fault:
        advice = f"Stop the treadmill too. {_sentence(frame.fault)}"
        if info.not_ready and info.not_ready not in frame.fault:
            advice += f" Not ready to arm: {info.not_ready}."
        yield Alert(level="fault", title="The leg is stopped", advice=advice)
    elif not frame.armed:
        advice = _sentence(info.not_ready or "press Arm when the wearer is ready")
        yield Alert(level="notice", title="The leg is not armed", advice=advice)
    elif frame.fallback:
        advice = "It is on its passive fallback. Stop the treadmill unless this clears at once."
        yield Alert(level="fault", title="No controller has the leg", advice=advice)


def _of_services(services: list[Health], unheard_s: Mapping[str, float]) -> Iterator[Alert]:
    # Even our own health comes back through the broker.
    if unheard_s["console"] > SERVICE_SILENT_S:
        advice = "Nothing is recorded, learned or tuned: end the walk. Stop and Arm do not need it."
        yield Alert(level="warning", title="The broker is silent", advice=advice)
        return
    for health in services:
        if health.state == "failing":
            title = f"The {health.service} is failing"
            yield Alert(level="warning", title=title, advice=_sentence(health.detail))
    silent = [name for name in WITHOUT if unheard_s[name] > SERVICE_SILENT_S]
    if silent:
        lost = " ".join(WITHOUT[name] for name in silent)
        advice = f"{lost} If this lasts, pause the trial and read the service's log."
        yield Alert(level="warning", title=f"Silent: {', '.join(silent)}", advice=advice)
