"""What the network reads, from a leg's channels."""

import numpy as np
from numpy.typing import NDArray

from gaitloop.choices import Recipe


def feature_count(recipe: Recipe, channels: tuple[str, ...]) -> int:
    return len(channels)


def features(
    recipe: Recipe, channels: tuple[str, ...], samples: NDArray[np.float32]
) -> NDArray[np.float32]:
    return samples
