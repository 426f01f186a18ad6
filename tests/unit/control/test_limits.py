import math

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from gaitloop.control.impedance import Impedance, LegImpedance
from gaitloop.control.limits import LIMITS, Limiter, thermal_derating

ROUNDING = 1e-6
anything = st.floats() | st.floats(-2, 2) | st.floats(0, 2000)
laws = st.builds(Impedance, anything, anything, anything)
ticks = st.tuples(st.builds(LegImpedance, laws, laws), anything, anything, anything)


def state(angle_rad, velocity_radps=0.0):
    return {
        f"{joint}_{name}": value
        for joint in ("knee", "ankle")
        for name, value in (("angle_rad", angle_rad), ("velocity_radps", velocity_radps))
    }


def settled(command, angle_deg, derating=1.0):
    limiter = Limiter("osl")
    return [limiter.step(command, state(math.radians(angle_deg)), derating) for _ in range(20)][-1]


@settings(max_examples=300)
@given(st.sampled_from(sorted(LIMITS)), st.lists(ticks, max_size=8))
def test_under_any_input_commands_stay_within_the_limits(hardware, inputs):
    limiter = Limiter(hardware)
    for command, angle, velocity, derating in inputs:
        before, after = limiter.last, limiter.step(command, state(angle, velocity), derating)
        for joint in ("knee", "ankle"):
            law, limits = getattr(after, joint), getattr(LIMITS[hardware], joint)
            assert 0 <= law.stiffness_nm_per_rad <= limits.stiffness_nm_per_rad + ROUNDING
            assert 0 <= law.damping_nms_per_rad <= limits.damping_nms_per_rad + ROUNDING
            assert (
                limits.lowest_rad - ROUNDING <= law.equilibrium_rad <= limits.highest_rad + ROUNDING
            )
            if abs(angle) < 2.3 and abs(velocity) < 25:
                torque_nm = law.torque_nm(angle, velocity)
                was_nm = getattr(before, joint).torque_nm(angle, velocity)
                assert abs(torque_nm) <= limits.torque_nm + ROUNDING
                # Only falling back within the torque limit may be faster than the rate limit.
                if -limits.torque_nm <= was_nm <= limits.torque_nm / 4:
                    assert abs(torque_nm - was_nm) <= limits.torque_rate_nmps / 100 + ROUNDING


def test_a_command_within_the_limits_passes_unchanged():
    command = LegImpedance(Impedance(40, 0.1, 1.0), Impedance(20, 0.1, -0.1))
    assert settled(command, angle_deg=10) == command


@pytest.mark.parametrize("stiffness", [math.nan, math.inf, -50])
def test_a_meaningless_command_leaves_the_last_in_force(stiffness):
    nonsense = Impedance(stiffness, 1, 0.5)
    assert settled(LegImpedance(nonsense, nonsense), angle_deg=5) == Limiter("osl").last


def test_a_wild_encoder_does_not_soften_the_knee():
    limiter = Limiter("osl")
    support = limiter.last
    assert limiter.step(support, state(1e6, -1e6)) == support


def test_derating_takes_push_off_and_flexion_and_keeps_support():
    stance = LegImpedance(Impedance(200, 1, 0), Impedance(80, 0, math.radians(-20)))
    hot = settled(stance, angle_deg=25, derating=0)
    assert hot.knee == stance.knee
    assert hot.ankle == Impedance(80, 0, 0)
    swing = LegImpedance(Impedance(40, 0, 1), stance.ankle)
    assert settled(swing, angle_deg=0, derating=0).knee.torque_nm(0, 0) == pytest.approx(25)


@pytest.mark.parametrize(
    ("temperatures_c", "factor"),
    [
        ({}, 1),
        ({"knee_winding": 70, "knee_case": math.nan}, 1),
        ({"knee_winding": 87.5, "ankle_case": 63}, 0.5),
        ({"ankle_case": 75}, 0),
        ({"knee_winding": 300}, 0),
    ],
)
def test_the_hottest_part_sets_the_derating(temperatures_c, factor):
    assert thermal_derating(temperatures_c) == pytest.approx(factor)
