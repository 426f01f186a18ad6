"""The hand-picked costs that bilevel tuning is compared with (Liu et al., III-C)."""

import numpy as np

from gaitloop.tuning.features import Array

MANUAL_RATIOS = (0.1, 0.18, 0.25, 0.43, 0.67, 1.0, 1.5, 1.86, 2.33, 3.0, 4.0, 5.67, 9.0, 19.0)
"""Peak weight over duration weight. The paper gives their number, their range and the best."""
PUBLISHED_BEST_RATIO = 4.0


def manual_weights(ratio: float) -> Array:
    """The same two weights, summing to one, in every phase."""
    return np.tile([ratio / (1 + ratio), 1 / (1 + ratio)], (4, 1))
