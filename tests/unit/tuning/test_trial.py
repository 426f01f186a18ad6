import numpy as np
import pytest

from gaitloop.control.impedance import LegOffsets
from gaitloop.control.offsets import check_offsets
from gaitloop.tuning.methods.none import NoTuner
from gaitloop.tuning.trial import Trial
from gaitloop.tuning.tuner import Tuner, to_offsets, to_setting

START = np.zeros((4, 3))
GOOD = np.zeros((4, 2))


def off_by(error, phase=0, kind=0):
    errors = GOOD.copy()
    errors[phase, kind] = error
    return errors


class Climber(Tuner):
    def __init__(self, step=0.1):
        self.step = step

    def next_setting(self, setting, errors):
        return setting + self.step


def observed(strides, tuner=None):
    trial = Trial(tuner or NoTuner(), START)
    for errors in strides:
        trial.observe(errors)
    return trial


def test_eight_of_the_last_ten_updates_converge():
    assert not observed([GOOD] * 7).converged
    assert observed([GOOD] * 8).converged
    assert observed([GOOD] * 4 + [off_by(1.6)] * 2 + [GOOD] * 4).converged
    assert not observed([GOOD] * 4 + [off_by(1.6)] * 3 + [GOOD] * 4).converged


def test_the_four_phases_must_be_in_tolerance_together():
    each_fails_once = [off_by(2.1, phase, kind=1) for phase in range(4)]
    assert not observed(each_fails_once + [GOOD] * 6).converged


@pytest.mark.parametrize(("phase", "bound"), [(0, 10.5), (1, 7.5), (2, 9), (3, 6)])
def test_passing_table_is_bound_resets_the_setting(phase, bound):
    assert observed([GOOD, off_by(-bound, phase)], Climber()).violations == 0
    trial = observed([GOOD, off_by(-bound - 0.1, phase)], Climber())
    assert (trial.violations, trial.updates) == (1, 2)
    assert (trial.setting == START).all()


def test_a_stumble_resets_the_setting_and_is_never_in_tolerance():
    trial = observed([GOOD] * 7 + [None], Climber())
    assert (trial.violations, trial.converged) == (1, False)
    assert (trial.setting == START).all()


def test_an_update_may_average_strides_but_each_must_be_safe():
    tuner = Climber()
    tuner.strides_per_update = 2
    trial = observed([off_by(3), off_by(-1)], tuner)
    assert (trial.strides, trial.updates, trial.history[0][0, 0]) == (2, 1, 1)
    assert observed([off_by(11), off_by(-11)], tuner).violations == 2


def test_the_best_setting_is_the_one_nearest_to_tolerance():
    trial = observed([off_by(5), off_by(2), off_by(3), off_by(20)], Climber())
    assert trial.best_safe_setting() == pytest.approx(START + 0.1)
    assert trial.last_safe_setting() == pytest.approx(START + 0.2)


def test_no_proposal_leaves_the_controllers_bounds():
    offsets = to_offsets(observed([off_by(3)], Climber(50)).setting)
    check_offsets(LegOffsets(knee=offsets))
    assert to_setting(offsets).min() >= 1
