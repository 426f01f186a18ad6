"""Inverse reinforcement learning: each phase's cost weights from how tuning went (Liu et al.)."""

from collections.abc import Sequence

import numpy as np
from scipy.optimize import minimize

from gaitloop.tuning.features import Array, phi

DISCOUNT = 0.99
HORIZON_UPDATES = 30
WEIGHT_FLOOR = 0.02
"""A weight of zero would let its feature drift out of tolerance for free."""


def feature_expectations(trajectories: Sequence[Array]) -> Array:
    """mu (eq. 15, sampled as in eq. 17), from trajectories of errors, each updates x 4 x 2."""
    sums = [
        np.tensordot(DISCOUNT ** np.arange(len(errors)), phi(errors), axes=1)
        for errors in (trajectory[:HORIZON_UPDATES] for trajectory in trajectories)
    ]
    return np.mean(sums, axis=0)


def max_margin(expectations: Array) -> tuple[Array, float]:
    """Eq. 20 for one phase: the weights, and the margin xi, given each policy's mu as a row.

    The desired behaviour makes no error, so mu* = 0, and it must cost less than every policy.
    A policy's cost is its value omega . mu (eq. 16 and 18); eq. 19 bounds the gap by |mu* - mu|.
    """
    scale = np.linalg.norm(expectations, axis=1).min()
    rows = expectations / scale
    solution = minimize(
        lambda unknowns: -unknowns[2],
        x0=np.array([0.5, 0.5, 0.0]),
        bounds=[(0, 1), (0, 1), (None, None)],
        constraints=[
            {"type": "ineq", "fun": lambda unknowns: rows @ unknowns[:2] - unknowns[2]},
            {"type": "ineq", "fun": lambda unknowns: 1 - unknowns[:2] @ unknowns[:2]},
        ],
        method="SLSQP",
        tol=1e-10,
    ).x
    return solution[:2], float(solution[2] * scale)


def infer_weights(expectations: Sequence[Array]) -> tuple[Array, Array]:
    """The 4 x 2 cost weights and the four margins, from every policy tried so far."""
    by_phase = np.stack(expectations, axis=1)
    weights, margins = zip(*map(max_margin, by_phase), strict=True)
    return np.maximum(weights, WEIGHT_FLOOR), np.array(margins)
