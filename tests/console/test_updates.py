"""What travels between the bus and a page."""

import asyncio
import threading
import time
from concurrent.futures import ThreadPoolExecutor

import pytest

from gaitloop.control.impedance import Impedance, LegImpedance
from gaitloop.errors import InputError
from gaitloop.messages.actions import Ack, Arm
from gaitloop.messages.learning import ModelReady
from gaitloop.messages.leg import SensorFrame
from gaitloop.messages.visit import ProtocolState
from gaitloop.settings import Settings
from gaitloop_services.console import actions
from gaitloop_services.console.feed import UNREAD_UPDATES, Feed
from gaitloop_services.console.picture import KEPT, Picture


def walk(picture, ticks, wearer_id="ada", **fields):
    for tick in ticks:
        frame = {"tick": tick, "time_s": tick / 100, "sample": {}, "wearer_id": wearer_id}
        picture.hear(SensorFrame(**(frame | fields)))
    return picture.snapshot(ProtocolState())


def test_a_page_that_stops_reading_is_sent_nothing_and_then_a_bounded_catch_up():
    picture, feed = Picture(), Feed()
    updates = [feed.update(walk(picture, range(10 * n, 10 * n + 10))) for n in range(1000)]
    assert [each["series"]["speeds"][0][0] for each in updates[:3]] == [0, 0.1, 0.2]
    assert not any(updates[UNREAD_UPDATES:])
    feed.read()
    speeds = feed.update(walk(picture, ()))["series"]["speeds"]
    assert (len(speeds), speeds[-1][0]) == (KEPT["speeds"], 99.9)


def test_a_new_wearers_page_holds_nothing_of_the_last_even_if_it_comes_late():
    picture, feed = Picture(), Feed()
    walk(picture, range(20))
    picture.hear(ModelReady(version=4, wearer_id="ada"))
    assert feed.update(walk(picture, ()))["series"]["models"]
    walk(picture, [21], "ben")
    picture.hear(ModelReady(version=5, wearer_id="ada"))
    update = feed.update(walk(picture, ()))
    assert update["whole"] and not update["series"]


def test_the_torque_shown_is_the_impedance_laws():
    sample = {"knee_angle_rad": 0.3, "knee_velocity_radps": 2.0}
    applied = LegImpedance(Impedance(100, 2, 0.1), Impedance(50, 1, 0))
    snapshot = walk(Picture(), [0], sample=sample, applied=applied)
    assert snapshot.series["torques"][0][1][1:3] == (100 * (0.1 - 0.3) - 2 * 2.0, None)


def test_an_arm_that_a_stop_overtakes_leaves_the_leg_stopped(monkeypatch):
    reached, stopped = [], threading.Event()

    def slow_to_arm(_settings, action, _timeout_s):
        if action.kind == "arm":
            stopped.wait()
        reached.append(action.kind)
        stopped.set()
        return Ack(request_id="", service="sensor", ok=True, detail="")

    async def both():
        courier = actions.Courier(Settings())
        await asyncio.gather(courier.send(Arm(), time.monotonic()), courier.stop())

    monkeypatch.setattr(actions, "ask", slow_to_arm)
    with ThreadPoolExecutor(1) as thread, pytest.raises(InputError, match="stays stopped"):
        thread.submit(asyncio.run, both()).result()
    assert reached == ["stop", "arm", "stop"]
