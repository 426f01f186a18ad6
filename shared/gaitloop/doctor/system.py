"""Checks of the running services, from what they say on the bus."""

import time
from collections import deque
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from redis import RedisError

from gaitloop.bus import endpoints
from gaitloop.bus.node import Node
from gaitloop.channels import CHANNELS
from gaitloop.control.preflight import PREFLIGHT_TICKS, problems
from gaitloop.doctor.finding import Finding
from gaitloop.live.watch import Watch
from gaitloop.messages.leg import Health, LegInfo, SensorFrame
from gaitloop.roster import SERVICES
from gaitloop.settings import Settings
from gaitloop.store.connection import connect

FAST_PATH = ("sensor", "controller")
SHORTEST_LISTEN_S, LONGEST_LISTEN_S = 2.0, 10.0


@dataclass(frozen=True)
class Heard:
    info: LegInfo | None
    frames: Sequence[SensorFrame]
    services: Sequence[Health]
    refused: int = 0


def listen(settings: Settings) -> Heard:
    watch, frames = Watch(), deque[SensorFrame](maxlen=PREFLIGHT_TICKS)
    with Node(None, settings) as node:
        node.hear_directly(endpoints.FRAMES, SensorFrame, LegInfo)  # Even with the broker down.
        start_s = time.monotonic()
        for message in node.listen(Health):
            watch.hear(message)
            if isinstance(message, SensorFrame):
                frames.append(message)
            filling = 0 < len(frames) < PREFLIGHT_TICKS
            if time.monotonic() - start_s > (LONGEST_LISTEN_S if filling else SHORTEST_LISTEN_S):
                break
        return Heard(watch.latest(LegInfo), frames, watch.services(), node.refused)


def check_system(heard: Heard, settings: Settings) -> Iterator[Finding]:
    if heard.refused:
        mend = "install the same gaitloop in every service, and restart them"
        yield Finding("FAIL", "versions", f"{heard.refused} messages could not be read: {mend}")
    if heard.info is None and not heard.services:
        mend = "start `gaitloop run` or compose, then ask again for signs, links and priority"
        yield Finding("warn", "services", f"nothing is running in {settings.run_dir}: {mend}")
        if settings.redis_url:
            yield _redis(settings)
        return
    yield from _services(heard)
    yield _redis(settings)
    if heard.info:
        yield from _leg(heard.info, heard.frames)
        yield from _priority(heard.services, heard.info.bears_a_person)


def _services(heard: Heard) -> Iterator[Finding]:
    if not heard.services:
        mend = "see its log, and start it again; the leg is controlled without it"
        yield Finding("FAIL", "broker", f"the sensor answers, but the broker does not: {mend}")
        return
    for name in SERVICES:
        reports = [health for health in heard.services if health.service == name]
        unwell = next((health for health in reports if health.state != "ok"), None)
        if reports and not unwell:
            yield Finding("ok", name, "running")
            continue
        if unwell:
            detail = f"{unwell.state} ({unwell.detail}): see its log"
        elif name == "cl-trainer":
            detail = "silent: start it, or check the cable to the GPU box and its keys"
        else:
            detail = "silent: see its log, and start it again"
        yield Finding("FAIL" if name in FAST_PATH else "warn", name, detail)


def _redis(settings: Settings) -> Finding:
    try:
        with connect(settings, timeout_s=2) as redis:
            redis.ping()
    except (RedisError, ValueError) as error:
        mend = "start it, or correct GAITLOOP_REDIS_URL; nothing is learned without it"
        return Finding("FAIL", "Redis", f"no answer ({error}): {mend}")
    return Finding("ok", "Redis", "answers")


def _leg(info: LegInfo, frames: Sequence[SensorFrame]) -> Iterator[Finding]:
    channels = [name for name in info.channels if name in CHANNELS]
    wrong = list(problems([frame.sample for frame in frames], info.wearer, channels))
    yield from (Finding("FAIL", "signs", problem) for problem in wrong)
    if not wrong:
        yield Finding("ok", "signs", f"signs and units agree, on {len(channels)} channels")
    if info.not_ready and info.not_ready not in wrong:
        yield Finding("FAIL", "leg", info.not_ready)
    elif info.fault:
        yield Finding("warn", "leg", f"stopped ({info.fault}): `gaitloop arm` when all is well")


def _priority(services: Sequence[Health], bears_a_person: bool) -> Iterator[Finding]:
    for health in services:
        if health.service not in FAST_PATH:
            continue
        detail = f"{health.service} has {health.scheduling}"
        if bears_a_person and "real-time" not in health.scheduling:
            mend = "set GAITLOOP_PRIORITY, with SYS_NICE and the rtprio limit (deploy/jetson.yaml)"
            yield Finding("warn", "priority", f"{detail}, so load can delay it: {mend}")
        else:
            yield Finding("ok", "priority", detail)
