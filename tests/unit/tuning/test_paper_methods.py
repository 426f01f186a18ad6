"""dHDP, IRL and the bilevel loop, on a made-up linear knee whose answers are known."""

from copy import deepcopy

import numpy as np
import pytest

from gaitloop.tuning import dhdp
from gaitloop.tuning.bilevel import bilevel
from gaitloop.tuning.dhdp import DhdpTuner, Policy, Transitions
from gaitloop.tuning.irl import feature_expectations, infer_weights, max_margin
from gaitloop.tuning.manual import MANUAL_RATIOS, manual_weights
from gaitloop.tuning.trial import Trial

JACOBIAN = np.array([[3.0, 0.5], [-8.0, -1.0], [8.0, 1.5]])


def test_feature_expectations_are_discounted_sums_of_squares():
    one, other = np.full((2, 4, 2), 2.0), np.full((1, 4, 2), 1.0)
    assert feature_expectations([one, other]) == pytest.approx(np.full((4, 2), (4 * 1.99 + 1) / 2))


@pytest.mark.parametrize(
    ("expectations", "weights", "margin"),
    [
        ([[30, 40]], [0.6, 0.8], 50),
        ([[30, 40], [300, 100]], [0.6, 0.8], 50),
        ([[2, 0], [0, 2]], [0.5**0.5, 0.5**0.5], 2**0.5),
    ],
)
def test_the_margin_is_the_distance_to_the_nearest_mix_of_policies(expectations, weights, margin):
    found = max_margin(np.array(expectations, float))
    assert found[0] == pytest.approx(weights, abs=1e-4)
    assert found[1] == pytest.approx(margin, rel=1e-5)


def test_no_weight_falls_to_zero():
    weights, _ = infer_weights([np.tile([9.0, 0.0], (4, 1))])
    assert weights == pytest.approx(np.tile([1, 0.02], (4, 1)), abs=1e-4)


def test_the_manual_costs_are_the_papers_fourteen():
    assert (len(MANUAL_RATIOS), min(MANUAL_RATIOS), max(MANUAL_RATIOS)) == (14, 0.1, 19)
    assert manual_weights(4) == pytest.approx(np.tile([0.8, 0.2], (4, 1)))


def test_the_critic_as_printed_is_odd_so_it_cannot_be_a_cost():
    rng = np.random.default_rng(0)
    policy = Policy.random(manual_weights(4), rng)
    policy.critic_hidden_bias[:] = policy.critic_output_bias[:] = 0
    states, actions = rng.normal(size=(4, 5, 2)), rng.normal(size=(4, 5, 3))
    assert policy.critic(-states, -actions)[0] == pytest.approx(-policy.critic(states, actions)[0])


def test_learning_follows_the_gradients_that_finite_differences_give():
    rng = np.random.default_rng(1)
    before = Policy.random(manual_weights(4), rng)
    states, actions, next_states = (rng.normal(size=(4, 3, n)) for n in (2, 3, 2))
    after = deepcopy(before)
    after.learn(states, actions, next_states)
    later = before.critic(next_states, before.actor(next_states)[0])[0]
    wanted = before.cost(states) + dhdp.DISCOUNT * later

    def bellman(policy):
        return ((policy.critic(states, actions)[0] - wanted) ** 2).sum() / 2

    def value(policy):
        chosen = policy.actor(states)[0]
        return after.critic(states, chosen)[0].sum() + dhdp.ACTION_PENALTY * (chosen**2).sum()

    for name in vars(before).keys() - {"cost_weights"}:
        loss, rate = (value, dhdp.ACTOR_RATE) if "actor" in name else (bellman, dhdp.CRITIC_RATE)
        nudged, direction = deepcopy(before), rng.normal(size=getattr(before, name).shape)
        getattr(nudged, name)[:] += 1e-7 * direction
        step = ((getattr(after, name) - getattr(before, name)) * direction).sum()
        assert step == pytest.approx(-rate * (loss(nudged) - loss(before)) / 1e-7, rel=1e-3), name


def test_the_bilevel_loop_turns_a_random_policy_into_one_that_converges():
    rng = np.random.default_rng(2)
    errors, steps = (
        rng.uniform(-0.3, 0.3, (1200, 4, 3)) @ JACOBIAN,
        rng.uniform(-0.15, 0.15, (1200, 4, 3)),
    )
    recorded = Transitions.of(errors, steps, errors + steps @ JACOBIAN)

    def walk(tuner, number):
        signs = np.random.default_rng(number).choice([-1, 1], (4, 1))
        trial = Trial(tuner, signs * np.array([0.1, -0.2, 0.2]))
        while not trial.converged and trial.updates < 40:
            trial.observe(trial.setting @ JACOBIAN)
        return trial

    first, *_, last = bilevel(recorded, walk, rng)
    assert not any(trial.converged for trial in first.trials)
    assert all(trial.converged for trial in last.trials)
    assert (last.policy.cost_weights[:, 0] > last.policy.cost_weights[:, 1]).all()
    frozen = deepcopy(last.policy)
    walk(DhdpTuner(last.policy, learning=False), 0)
    assert (frozen.critic_hidden == last.policy.critic_hidden).all()
