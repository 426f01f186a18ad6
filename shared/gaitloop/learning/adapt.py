"""Adaptation on a recording, by the same objects that run live, and exactly repeatable."""

import math
from collections import deque
from collections.abc import Callable, Iterable, Sequence
from contextlib import suppress
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from gaitloop.choices import DEFAULT_LAMBDA, Labels, Method
from gaitloop.errors import InputError
from gaitloop.learning.jobs import Job, Result
from gaitloop.learning.learner import Learner
from gaitloop.learning.memory import Controls
from gaitloop.messages.learning import RoundReport
from gaitloop.recordings.recording import Recording
from gaitloop.speed.estimator import SpeedEstimator
from gaitloop.speed.labeller import label_recording
from gaitloop.speed.model import SpeedModel
from gaitloop.speed.stride import Stride

ROUND_DELAY_S = 0.3
"""From a round's start to its model's use: what a live trainer is taken to need."""

Labelled = Sequence[tuple[float, Stride]]
"""Strides, each with the time at which its label was known."""


@dataclass(frozen=True)
class Adapted:
    time_s: NDArray[np.float64]
    speed_mps: NDArray[np.float64]
    """Filtered, and each from samples and labels up to its own time only."""
    speed_sd_mps: NDArray[np.float64]
    rounds: list[RoundReport]
    learner: Learner

    @property
    def model(self) -> SpeedModel:
        return self.learner.memory.model_for_file()


def adapt(
    recording: Recording,
    model: SpeedModel,
    method: Method = "default",
    labels: Labels = "imu",
    balance_lambda: float = DEFAULT_LAMBDA,
    frozen_speeds_mps: tuple[float, ...] = (),
    seed: int = 0,
    trainers: int = 1,
) -> Adapted:
    controls = Controls(
        method=method, balance_lambda=balance_lambda, frozen_speeds_mps=frozen_speeds_mps
    )
    learner = Learner.begin(model, controls, seed=seed)
    return walk(recording, learner, strides_for(recording, learner, labels), trainers)


def strides_for(recording: Recording, learner: Learner, labels: Labels) -> Labelled:
    learner.model.check_channels(recording.channels, recording.name)
    if not learner.learns:
        return []
    if labels == "reference" and recording.speed_ref_mps is None:
        raise InputError(f"{recording.name} has no speed_ref_mps to label with: use --labels imu")
    return label_recording(recording, labels, learner.model.channels)


def _train(job: Job) -> Result:
    from gaitloop.learning.finetune import train  # a frozen model need not wait for torch to load

    return train(job)


def walk(
    recording: Recording,
    learner: Learner,
    strides: Labelled,
    trainers: int = 1,
    train: Callable[[Job], Result] = _train,
    watch: Callable[..., Iterable] = lambda ticks: ticks,
) -> Adapted:
    """Go through a recording with a learner, which may have walked others before it."""
    estimator = SpeedEstimator(learner.model)
    coming, round_ends_s = deque(strides), math.inf
    estimates, reports = [], []
    for time_s, sample, _ in watch(recording.ticks()):
        if estimate := estimator.step(time_s, sample):
            estimates.append((time_s, estimate.speed_mps, estimate.speed_sd_mps))
            learner.hear_estimate(estimate.speed_mps, estimate.raw_speed_mps)
        if time_s < min(round_ends_s, coming[0][0] if coming else math.inf):
            continue
        if time_s >= round_ends_s:
            round_ends_s = math.inf
            if report := learner.end_round():
                reports.append(report)
        while coming and coming[0][0] <= time_s:
            label = learner.add_stride(coming.popleft()[1])
            if label.fuse:
                estimator.observe(label.start_s, label.end_s, label.speed_mps, label.speed_sd_mps)
        for job in learner.begin_round(trainers):
            round_ends_s = time_s + ROUND_DELAY_S
            with suppress(InputError):  # a candidate that diverged is simply not accepted
                learner.take(job, train(job))
        if learner.model is not estimator.model:
            estimator.swap(learner.model)
    if report := learner.end_round():
        reports.append(report)
    times, speeds, deviations = np.array(estimates).reshape(-1, 3).T
    return Adapted(times, speeds, deviations, reports, learner)
