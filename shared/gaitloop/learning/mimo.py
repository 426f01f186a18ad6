"""SGD-MIMO: one step of replay and learning rate toward the goals (Johnson et al., eq. 11-18)."""

import numpy as np

from gaitloop.learning.calibration import LEARNING_RATE_RANGE, REPLAY_OFFSET, Calibration, Curve

ETA = 0.25
CROSS_WEIGHT = 0.25
"""w1 and w2 of eq. 13-14."""
LARGEST_STEP = 0.5
"""As a share of the value being moved: a nearly flat curve has a nearly vertical inverse."""


def term(loss: float, curve: Curve, x: float) -> float:
    """eta * L * d(curve^-1)/d(metric), taken at x: the form of each of eq. 15-18."""
    share = ETA * loss / curve.slope if curve.slope else 0.0
    return x * float(np.clip(share, -LARGEST_STEP, LARGEST_STEP))


def sgd_mimo(
    replay: float,
    learning_rate: float,
    fm_loss: float,
    fwt_loss: float,
    calibration: Calibration,
    coreset_strides: int,
) -> tuple[float, float]:
    """The next replay and learning rate. Each loss is its goal less its metric, sign and all."""
    f_stability = term(fm_loss, calibration.f_replay, replay + REPLAY_OFFSET)  # eq. 15
    g_stability = term(fwt_loss, calibration.g_replay, replay + REPLAY_OFFSET)  # eq. 16
    f_plasticity = term(fwt_loss, calibration.f_lr, learning_rate)  # eq. 17
    g_plasticity = term(fm_loss, calibration.g_lr, learning_rate)  # eq. 18
    c_stability = f_stability + CROSS_WEIGHT * g_stability + replay  # eq. 13
    c_plasticity = f_plasticity + CROSS_WEIGHT * g_plasticity + learning_rate  # eq. 14
    return (
        float(np.clip(c_stability, 0, coreset_strides)),
        float(np.clip(c_plasticity, LEARNING_RATE_RANGE[0], calibration.highest_rate)),
    )
