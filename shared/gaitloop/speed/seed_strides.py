"""A model's seed strides as two plain arrays, for its safetensors file."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from gaitloop.errors import InputError
from gaitloop.speed.stride import HISTORY, Stride

Arrays = dict[str, NDArray[Any]]


def pack_strides(strides: Sequence[Stride]) -> Arrays:
    facts = [(s.start_s, s.end_s, s.speed_mps, s.speed_sd_mps, len(s.samples)) for s in strides]
    samples = [stride.samples for stride in strides] or [np.empty((0, 0), np.float32)]
    return {
        "seed_strides.facts": np.array(facts, np.float64).reshape(-1, 5),
        # Most of the file, and half precision is finer than the sensors' noise.
        "seed_strides.samples": np.concatenate(samples, dtype=np.float16),
    }


def unpack_strides(arrays: Mapping[str, NDArray[Any]], channels: tuple[str, ...]) -> list[Stride]:
    facts, samples = arrays["seed_strides.facts"], arrays["seed_strides.samples"]
    if not len(facts):
        return []
    if not (
        facts.shape[1:] == (5,)
        and np.isfinite(facts).all()
        and np.isfinite(samples).all()
        and facts[:, 4].min() > HISTORY
        and samples.shape == (facts[:, 4].sum(), len(channels))
    ):
        raise InputError("its strides are damaged")
    pieces = np.split(samples.astype(np.float32), np.cumsum(facts[:-1, 4]).astype(int))
    return [
        Stride(start_s, end_s, speed_mps, speed_sd_mps, channels, piece)
        for (start_s, end_s, speed_mps, speed_sd_mps, _), piece in zip(
            facts.tolist(), pieces, strict=True
        )
    ]
