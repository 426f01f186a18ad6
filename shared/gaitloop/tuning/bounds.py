"""The safety and tolerance bounds (Liu et al., Table I), and the convergence rule."""

from collections.abc import Sequence

import numpy as np

from gaitloop.tuning.features import Array

SAFETY = np.array([[10.5, 12.0], [7.5, 12.0], [9.0, 12.0], [6.0, 12.0]])
TOLERANCE = np.array([[1.5, 2.0]] * 4)
WINDOW_UPDATES = 10
UPDATES_IN_TOLERANCE = 8
MAX_UPDATES = 200


def is_safe(errors: Array) -> bool:
    return bool((np.abs(errors) <= SAFETY).all())


def in_tolerance(errors: Array) -> bool:
    return bool((np.abs(errors) <= TOLERANCE).all())


def has_converged(history: Sequence[Array]) -> bool:
    """In 8 of the last 10 updates, all eight features were in tolerance together."""
    return sum(map(in_tolerance, history[-WINDOW_UPDATES:])) >= UPDATES_IN_TOLERANCE
