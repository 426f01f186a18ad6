import math

import pytest

from gaitloop.channels import ENCODERS, LOAD
from gaitloop.control.fallback import Fallback
from gaitloop.control.impedance import Phase
from gaitloop.control.schedule import scheduled_impedance
from gaitloop.profile import Wearer
from tests.unit.control.walker import Walker

WEARER = Wearer(id="ana", mass_kg=70, height_m=1.7)


def sample(load):
    return {LOAD: load * 70 * 9.81, "knee_angle_rad": 0.2, "knee_velocity_radps": -0.5}


def swinging_fallback():
    fallback = Fallback("osl", WEARER)
    for load in [0] * 20 + [1] * 50 + [0] * 3:
        impedance = fallback.step(sample(load))
    return fallback, impedance


def test_it_swings_an_unloaded_knee_and_holds_a_loaded_one():
    fallback, swinging = swinging_fallback()
    assert swinging.knee.torque_nm(math.radians(40), 0) > 0
    assert fallback.step(sample(0.5)).knee.torque_nm(math.radians(40), 0) < -50


def test_it_rides_out_a_missing_load_and_supports_if_that_lasts():
    fallback, swinging = swinging_fallback()
    knees = [fallback.step({}).knee for _ in range(3)]
    assert knees == [swinging.knee, swinging.knee, fallback.support.knee]


def test_a_load_of_the_wrong_sign_is_not_taken_for_an_unloaded_leg():
    fallback, _ = swinging_fallback()
    assert [fallback.step(sample(-0.8)) for _ in range(3)][-1] == fallback.support


def test_a_swing_that_loses_the_load_is_finished_before_the_knee_locks():
    fallback, _ = swinging_fallback()
    bent = {"knee_angle_rad": 0.9, "knee_velocity_radps": -1.0}
    assert fallback.support not in [fallback.step(bent) for _ in range(20)]
    assert fallback.step(bent | {"knee_angle_rad": 0.2}) == fallback.support


@pytest.mark.parametrize("hardware", ["sim", "osl"])
@pytest.mark.parametrize("phase", Phase)
def test_weight_on_the_leg_overrules_a_swing_whatever_phase_is_claimed(hardware, phase):
    fallback = Fallback(hardware, WEARER)
    command = scheduled_impedance(hardware, WEARER, phase, 1.4)
    assert fallback.needs_support(sample(0.5), command, phase) == (phase >= Phase.SWING_FLEXION)
    assert not fallback.needs_support(sample(0.1), command, phase)
    if phase == Phase.SWING_FLEXION:
        assert fallback.needs_support(sample(0.5), command, Phase.STANCE_FLEXION)


@pytest.mark.parametrize("speed_mps", [0.3, 0.8, 1.4])
@pytest.mark.parametrize("ticks", [3, 400])
def test_the_wearer_walks_through_a_lapse_of_the_controller_in_any_phase(speed_mps, ticks):
    walker = Walker("lapse", speed_mps)
    for phase in Phase:
        walker.walk_into(phase)
        walker.lapse(ticks)
    walker.walk_into(Phase.STANCE_FLEXION)
    assert walker.leg.outcome() == {"falls": 0, "buckles": 0}


@pytest.mark.parametrize(
    ("speed_mps", "without"), [(0.3, ()), (1.4, ()), (0.6, (LOAD,)), (0.6, ENCODERS)]
)
def test_latched_in_any_phase_the_wearer_halts_and_walks_on_when_armed(speed_mps, without):
    walker = Walker("latch", speed_mps)
    for phase in Phase:
        walker.walk_into(phase)
        last = walker.latch(without)
        assert last.speed_ref_mps == 0
        assert abs(last.sample["knee_velocity_radps"]) < 0.2
    assert walker.leg.outcome() == {"falls": 0, "buckles": 0}
