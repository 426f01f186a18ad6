import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from gaitloop.legs.simulated.gait import normal_curve_deg
from gaitloop.tuning import shipped
from gaitloop.tuning.bounds import TOLERANCE
from gaitloop.tuning.features import CycleCutter, KneeCycle, describe_error
from gaitloop.tuning.targets import LiveTarget, curve_peaks_deg

# Swing flexion, swing extension, stance flexion, stance extension.
PHASES = [2, 2, 3, 3, 3, 0, 1, 1, 1, 1]
DEGREES = [40, 60, 50, 2, 4, 15, 12, 3, 8, 30]
NORMAL_RAD = np.radians(normal_curve_deg("knee", np.linspace(0, 1, 101)))


def cut(phases):
    cutter = CycleCutter()
    return [cycle for phase in phases if (cycle := cutter.step(phase, 0.0))]


def test_features_are_each_phases_extremum_and_share():
    features = KneeCycle(np.radians(DEGREES), np.array(PHASES)).features()
    assert features == pytest.approx(np.array([[15, 10], [3, 40], [60, 20], [2, 30]]))


@pytest.mark.parametrize("phases", [[2, 3, 0, 0], [2, 0, 1, 1], [2, 3, 0, 1, 0]])
def test_a_stride_that_misses_or_repeats_a_phase_has_no_features(phases):
    assert KneeCycle(np.zeros(len(phases)), np.array(phases)).features() is None


def test_the_curve_begins_and_ends_at_heel_strike():
    curve = np.degrees(KneeCycle(np.radians(DEGREES), np.array(PHASES)).curve_rad())
    assert curve[[0, 10, 60, 100]] == pytest.approx([15, 12, 60, 15])


def test_a_stream_joined_in_mid_swing_gives_only_whole_cycles():
    cycles = cut(PHASES[1:] + PHASES * 3)
    assert [cycle.phases.tolist() for cycle in cycles] == [PHASES, PHASES]


def test_standing_is_no_stride():
    assert len(cut([1, *PHASES, *[0] * 500, *PHASES, 2])) == 1


def test_the_worst_feature_is_judged_against_its_own_bound():
    errors = np.array([[0, 2.4], [0, 0], [-2.1, 0], [0, 0]])
    assert describe_error(errors, TOLERANCE) == (
        "the swing flexion peak is 2.1 degrees below its target"
    )


@given(st.integers(0, 99))
def test_a_curves_peaks_are_found_wherever_it_begins(shift):
    cycle = np.roll(NORMAL_RAD[:-1], shift)
    peaks = curve_peaks_deg(np.append(cycle, cycle[0]))
    assert peaks == pytest.approx([17, 2.4, 58.3, 2.3], abs=0.4)


def test_the_normative_target_bends_the_knee_less_when_slow():
    target = LiveTarget(shipped.speed_targets())
    assert target.at(1.1)[:, 0] == pytest.approx([17, 2.4, 58.3, 2.3])
    assert target.at(0.4)[0, 0] < 15
    assert target.at(0.63)[:, 1].sum() == pytest.approx(100)
    assert curve_peaks_deg(target.curve_rad(target.at(0.4))) == pytest.approx(
        target.at(0.4)[:, 0], abs=1
    )


def test_a_curve_sets_the_peaks_and_leaves_the_durations():
    target = LiveTarget(shipped.speed_targets(), 0.9 * NORMAL_RAD).at(1.1)
    assert target[:, 0] == pytest.approx([15.3, 2.2, 52.5, 2.1], abs=0.4)
    assert target[:, 1] == pytest.approx(shipped.speed_targets().at(1.1)[:, 1])
