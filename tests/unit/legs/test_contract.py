"""What the sensor service may rely on, whichever leg it has."""

import math

import numpy as np
import pytest

from gaitloop.channels import CHANNELS, INTACT_KNEE, TICK_S
from gaitloop.control.limits import LIMITS, thermal_derating
from gaitloop.control.schedule import SCHEDULES
from gaitloop.errors import InputError
from gaitloop.legs.opening import open_leg
from gaitloop.legs.replayed import ReplayedLeg
from gaitloop.profile import Wearer
from gaitloop.recordings.recording import Recording
from tests.unit.legs.fake_osl import Bench, wired

WEARER = Wearer(id="ana", mass_kg=70, height_m=1.7)


@pytest.fixture(params=["sim", "replayed", "osl"])
def leg(request, tmp_path):
    if request.param == "osl":
        bench = Bench()
        with wired(bench, tmp_path):
            leg = open_leg("osl", WEARER)
            bench.home(leg)
            yield leg
    elif request.param == "sim":
        pytest.importorskip("mujoco", reason="the real leg's environment has no simulator")
        yield (leg := open_leg("sim", WEARER))
    else:
        values = np.ones((300, len(CHANNELS)), np.float32)
        yield (leg := ReplayedLeg(Recording("", np.arange(300) / 100, CHANNELS, values), WEARER))
    leg.close()


def test_each_reading_holds_the_channels_that_it_names_on_a_clock_of_whole_ticks(leg):
    readings = []
    for _ in range(50):
        readings.append(leg.read())
        leg.apply(SCHEDULES[leg.hardware].standing(1.0))
    assert set(leg.channels) <= {*CHANNELS, INTACT_KNEE}
    for reading in readings:
        assert tuple(reading.sample) == leg.channels
        assert all(
            type(value) is float and math.isfinite(value) for value in reading.sample.values()
        )
        assert thermal_derating(reading.temperatures_c) == 1
    ticks = np.diff([reading.time_s for reading in readings]) / TICK_S
    assert ticks == pytest.approx(np.maximum(1, ticks.round()))


def test_it_has_gains_and_limits_and_is_ready(leg):
    assert leg.hardware in SCHEDULES.keys() & LIMITS.keys()
    assert leg.bears_a_person == (leg.hardware == "osl")
    assert leg.why_not_ready() is None
    assert not any(leg.outcome().values())


def test_it_takes_another_wearer_and_its_clock_runs_on(leg):
    assert leg.wearer == WEARER
    before = leg.read()
    leg.fit(other := Wearer(id="ben", mass_kg=90, height_m=1.8, side="left"))
    assert leg.wearer == other
    assert leg.read().time_s > before.time_s


def test_it_keeps_reading_armed_or_not(leg):
    for armed in (True, False, True):
        leg.set_armed(armed)
        leg.interrupt()
        assert leg.read().sample


def test_it_refuses_a_belt_speed_that_it_cannot_give(leg):
    with pytest.raises(InputError):
        leg.drive_belt(9)


def test_it_may_be_closed_twice(leg):
    leg.close()
    leg.close()
    assert not any(leg.outcome().values())
