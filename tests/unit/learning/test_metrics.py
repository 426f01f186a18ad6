import pytest
from pytest import approx

from gaitloop.learning.bins import Bins
from gaitloop.learning.calibration import Calibration, Curve, Goal
from gaitloop.learning.metrics import Scoreboard
from gaitloop.learning.mimo import sgd_mimo
from gaitloop.learning.rounds import label_shift
from tests.unit.learning.kit import stride


def test_the_five_metrics_match_a_worked_example():
    errors = [[0.10], [0.14, 0.06], [0.12, 0.09, 0.03]]  # e(k, j)
    references, round_errors = [0.5, 0.08, 0.09], [0.2, 0.1, 0.04]
    board, scores = Scoreboard(), []
    for row, reference, round_error in zip(errors, references, round_errors, strict=True):
        board.add_task([], row[-1], reference)
        scores.append(board.score(row, round_error, balance_lambda=0.5))
    assert [score.ae for score in scores] == approx([0.10, 0.10, 0.08])
    assert [score.aie for score in scores] == approx([0.10, 0.10, 0.28 / 3])
    assert [score.fm for score in scores] == approx([None, 0.04, (0.02 + 0.03) / 2])
    assert [score.fwt for score in scores] == approx([None, -0.02, (-0.02 - 0.06) / 2])
    assert [score.rwie for score in scores] == approx([0.2, 0.2 / 2, (0.05 + 0.05 + 0.04) / 3])


def test_forgetting_is_measured_from_a_tasks_best_round():
    board = Scoreboard()
    board.add_task([], 0.10, 0)
    board.score([0.10], 0, 0.5)
    board.add_task([], 0.05, 0)
    assert board.score([0.04, 0.05], 0, 0.5).fm == approx(-0.06)
    assert board.score([0.07, 0.05], 0, 0.5).fm == approx(0.03)


def test_label_shift_is_the_total_variation():
    bins = Bins()
    for speed in (0.3, 0.3, 0.3, 0.5):
        bins.add(stride(speed))
    assert label_shift([stride(0.5)], bins) == approx(0.75)


CALIBRATION = Calibration(
    f_replay=Curve(intercept=0, slope=-0.002),
    g_replay=Curve(intercept=0, slope=0.004),
    f_lr=Curve(intercept=0, slope=-0.01),
    g_lr=Curve(intercept=0, slope=0.005),
    goals={0.2: Goal(fm=0.008, fwt=-0.04), 0.6: Goal(fm=0.004, fwt=-0.02)},
)


def test_one_step_of_sgd_mimo_matches_a_worked_example():
    # Too much forgetting and too little transfer. With eta and both cross weights at 1/4:
    # replay 6 + (6 + 4) * (0.25 - 0.25 / 4); rate 1e-3 * (1 + 0.1 - 0.1 / 4).
    assert sgd_mimo(6, 1e-3, -0.002, -0.004, CALIBRATION, 64) == approx((7.875, 1.075e-3))


@pytest.mark.parametrize(("sign", "limits"), [(-1, (20, 1e-2)), (1, (0, 1e-5))])
def test_an_unreachable_goal_ends_at_the_limits(sign, limits):
    state = (5, 1e-4)
    for _ in range(50):
        state = sgd_mimo(*state, sign, sign, CALIBRATION, coreset_strides=20)
    assert state == limits


def test_sgd_mimo_reaches_its_goals_on_a_plant_that_follows_the_curves():
    def plant(replay, rate):
        fm = CALIBRATION.f_replay(replay + 4) + CALIBRATION.g_lr(rate) / 4
        return fm, CALIBRATION.f_lr(rate) + CALIBRATION.g_replay(replay + 4) / 4

    goal, state = plant(20, 2e-3), (0, 1e-4)
    for _ in range(200):
        fm, fwt = plant(*state)
        state = sgd_mimo(*state, goal[0] - fm, goal[1] - fwt, CALIBRATION, 64)
    assert state == approx((20, 2e-3), rel=1e-3)


def test_goals_are_interpolated_between_lambdas():
    goal = CALIBRATION.goal(0.5)
    assert (goal.fm, goal.fwt) == approx((0.005, -0.025))
