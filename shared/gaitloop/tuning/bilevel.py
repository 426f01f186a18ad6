"""Liu et al.'s Algorithm 1: IRL sets the cost, dHDP learns a policy for it, and round again."""

from collections.abc import Callable
from copy import deepcopy
from dataclasses import dataclass

import numpy as np

from gaitloop.tuning.dhdp import DhdpTuner, Policy, Transitions
from gaitloop.tuning.features import Array
from gaitloop.tuning.irl import feature_expectations, infer_weights
from gaitloop.tuning.trial import Trial
from gaitloop.tuning.tuner import Tuner

SAMPLED_TRAJECTORIES = 10
LEAST_POLICIES, MOST_POLICIES = 3, 6
FIXED_COST_ROUNDS = 3
LEVELLED_OFF = 0.95
"""The loop ends when a new policy leaves more than this share of the margin."""

Walk = Callable[[Tuner, int], Trial]
"""Runs a tuner from the numbered start. Learning uses a start that evaluation does not."""


@dataclass(frozen=True)
class Iteration:
    policy: Policy
    trials: list[Trial]
    expectations: Array


def _improve(policy: Policy, recorded: Transitions, walk: Walk, rng: np.random.Generator) -> None:
    """Lines 7-16, after a replay of the recorded strides under the policy's cost."""
    policy.replay(recorded, rng)
    walk(DhdpTuner(policy, learning=True), SAMPLED_TRAJECTORIES)


def _evaluate(policy: Policy, walk: Walk) -> Iteration:
    """Lines 17-30."""
    tuners = (DhdpTuner(policy, learning=False) for _ in range(SAMPLED_TRAJECTORIES))
    trials = [walk(tuner, start) for start, tuner in enumerate(tuners)]
    expectations = feature_expectations([np.array(trial.history) for trial in trials])
    return Iteration(deepcopy(policy), trials, expectations)


def bilevel(recorded: Transitions, walk: Walk, rng: np.random.Generator) -> list[Iteration]:
    """Every policy in turn, from the random first one to the final one."""
    policy = Policy.random(np.ones((4, 2)), rng)
    iterations, last_margin = [_evaluate(policy, walk)], np.inf
    while len(iterations) < MOST_POLICIES:
        weights, margins = infer_weights([each.expectations for each in iterations])
        margin = float(np.linalg.norm(margins))
        if len(iterations) >= LEAST_POLICIES and margin > LEVELLED_OFF * last_margin:
            break
        policy.cost_weights, last_margin = weights, margin
        _improve(policy, recorded, walk, rng)
        iterations.append(_evaluate(policy, walk))
    return iterations


def fixed_cost(
    weights: Array, recorded: Transitions, walk: Walk, rng: np.random.Generator
) -> list[Iteration]:
    """The baseline: a fixed number of the same rounds, on a cost that never changes."""
    policy, iterations = Policy.random(weights, rng), []
    for _ in range(FIXED_COST_ROUNDS):
        _improve(policy, recorded, walk, rng)
        iterations.append(_evaluate(policy, walk))
    return iterations
