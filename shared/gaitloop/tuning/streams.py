"""Separate streams of random numbers: no seed of a trial draws a wearer that fitting saw."""

from enum import IntEnum

import numpy as np


class Stream(IntEnum):
    TRIAL = 0
    FITTING = 1
    NOMINAL = 2
    RECORDING = 3
    LEARNING = 4


def generator(stream: Stream, seed: int, index: int = 0) -> np.random.Generator:
    return np.random.default_rng(np.random.SeedSequence(seed, spawn_key=(index, stream)))
