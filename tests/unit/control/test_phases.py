import pytest

from gaitloop.control.impedance import Phase
from gaitloop.control.phases import PhaseMachine, PhaseSettings

STF, STE, SWF, SWE = Phase


def hold(machine, ticks, load, knee_rad=0.1, knee_radps=0.0):
    return [machine.step(load, knee_rad, knee_radps) for _ in range(ticks)][-1]


def test_a_stride_passes_through_the_four_phases():
    machine = PhaseMachine(phase=SWE)
    assert hold(machine, 20, load=0) == SWE
    assert hold(machine, 10, load=0.6, knee_radps=1) == STF
    assert hold(machine, 40, load=1.0, knee_radps=-0.5) == STE
    assert hold(machine, 15, load=0.0, knee_rad=0.8, knee_radps=3) == SWF
    assert hold(machine, 1, load=0.0, knee_rad=1.0, knee_radps=-0.1) == SWE


def test_a_dip_in_load_after_a_hard_heel_strike_starts_no_swing():
    machine = PhaseMachine(phase=SWE)
    hold(machine, 20, load=0)
    hold(machine, 8, load=1.2, knee_radps=-0.5)
    assert hold(machine, 50, load=0) == STE


def test_weight_on_the_leg_ends_swing_flexion():
    assert hold(PhaseMachine(phase=SWF), 8, load=0.2, knee_radps=1) == STF


def test_a_wearer_on_the_handrails_swings_once_the_threshold_is_lowered(monkeypatch):
    monkeypatch.setenv("GAITLOOP_PHASE_FULL_LOAD", "0.5")
    machines = PhaseMachine(phase=STF), PhaseMachine(PhaseSettings(), STF)
    for machine in machines:
        hold(machine, 50, load=0.6, knee_radps=-0.5)
    assert [hold(machine, 2, load=0.1) for machine in machines] == [STE, SWF]


def test_joining_in_stance_it_is_in_step_only_from_the_next_heel_strike():
    machine = PhaseMachine()
    hold(machine, 60, load=1.0)
    hold(machine, 40, load=0.0, knee_radps=3)
    assert not machine.in_step
    assert hold(machine, 1, load=0.3) == STF
    assert machine.in_step


@pytest.mark.parametrize("load", [0.0, 0.5])
def test_joining_a_still_leg_takes_under_half_a_second(load):
    machine = PhaseMachine()
    hold(machine, 45, load)
    assert machine.in_step


def test_a_long_stance_is_standing_and_lifting_the_leg_then_does_not_flex_the_knee():
    machine = PhaseMachine(phase=STF)
    hold(machine, 30, load=1.0, knee_radps=-0.1)
    hold(machine, 300, load=0.5)
    assert machine.standing
    assert SWF not in [hold(machine, 1, load=0.0) for _ in range(200)]


def test_a_foot_that_comes_to_rest_without_weight_on_it_gets_a_firm_knee():
    machine = PhaseMachine(phase=SWE)
    assert hold(machine, 130, load=0.08) == STF
    assert machine.standing


@pytest.mark.parametrize(("angles_rad", "phase"), [((0.8, 0.4, 0.5), STF), ((0.8, 0.0, 0.3), SWE)])
def test_a_caught_toe_gets_stance_support_and_a_rebound_does_not(angles_rad, phase):
    machine = PhaseMachine(phase=SWE)
    assert [hold(machine, 10, 0.05, angle_rad) for angle_rad in angles_rad] == [SWE, SWE, phase]
