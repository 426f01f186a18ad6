"""Small models and strides whose errors can be worked out by hand."""

import numpy as np

from gaitloop.channels import imu_channels
from gaitloop.learning.jobs import Result
from gaitloop.learning.learner import Learner
from gaitloop.learning.memory import Controls
from gaitloop.speed.model import SpeedModel, weight_shapes
from gaitloop.speed.stride import HISTORY, Stride

CHANNELS = imu_channels("shank") + imu_channels("foot")


def constant_weights(speed_mps, channels=CHANNELS):
    shapes = weight_shapes(len(channels), 10)
    weights = {name: np.zeros(shape, np.float32) for name, shape in shapes.items()}
    return weights | {"head.bias": np.array([speed_mps], np.float32)}


def constant_model(speed_mps, channels=CHANNELS, **fields):
    """Says one speed, whatever it is shown."""
    zeros = np.zeros(len(channels), np.float32)
    weights = constant_weights(speed_mps, channels)
    return SpeedModel(channels, "paper", zeros, zeros + 1, weights, **fields)


def speed_said(model):
    return round(float(model.weights["head.bias"][0]), 4)


def stride(speed_mps, start_s=0.0, rows=40):
    samples = np.full((HISTORY + rows, len(CHANNELS)), speed_mps, np.float32)
    return Stride(start_s, start_s + 1, speed_mps, 0.01, CHANNELS, samples)


def learner(method="conventional", says=0.5, adaptation=None, **controls):
    return Learner.begin(constant_model(says), Controls(method=method, **controls), adaptation)


def walk_round(learner, speed_mps, trainers=1):
    for _ in range(3):
        learner.add_stride(stride(speed_mps, learner.memory.strides))
    return learner.begin_round(trainers)


def says(speed_mps):
    return Result(weights=constant_weights(speed_mps))


def whole_round(learner, speed_mps, candidate_says, reference_says=0.5):
    candidate, *reference = walk_round(learner, speed_mps)
    learner.take(candidate, says(candidate_says))
    for job in reference:
        learner.take(job, says(reference_says))
    return learner.end_round()
