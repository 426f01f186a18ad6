"""The default method: screen the labels, fuse them, fine-tune with warps and replay, recentre."""

from dataclasses import replace

import numpy as np
from pydantic import Field

from gaitloop.learning.augment import warp_stride
from gaitloop.learning.bins import Bins, bin_of
from gaitloop.learning.coreset import split_seeds
from gaitloop.learning.jobs import Plan
from gaitloop.learning.methods.base import Adaptation, Experience, Outcome, Update
from gaitloop.learning.packing import PackedModel, PackedStride
from gaitloop.learning.screening import JUDGED_STRIDES, Screen
from gaitloop.speed.model import SpeedModel
from gaitloop.speed.streaming import predict
from gaitloop.speed.stride import Stride

CANDIDATES = ((1.5e-3, 0.25), (5e-4, 0.25), (3e-3, 0.25), (1.5e-3, 0.5), (1e-3, 0.1), (3e-3, 0.5))
"""Learning rate and the share of replay. One trainer takes the first, two the first two, ..."""
STEPS, STRIDES = 16, 64
WARPED_SHARE, LOG_TEMPO = 0.7, 0.15
"""Warps teach the speeds on either side of those walked, so one speed does not flatten the rest."""
UNDONE_STRIDES = 2 * JUDGED_STRIDES
"""A rollback goes back this far, since nonsense takes some strides to show."""
LEAST_ERROR_SD_MPS = 0.04
FAMILIAR_STRIDES, RESTING_SHARE = 60, 0.1
"""At a speed walked this often, and estimated well, only this share of rounds is trained."""


class Default(Adaptation):
    fuses_labels = True

    screen: Screen = Field(default_factory=Screen)
    recent: list[tuple[PackedStride, PackedModel]] = Field(default_factory=list)
    """The latest strides, each with the model from before it."""
    misses_mps: list[float] = Field(default_factory=list)
    """Of the latest believed labels, each taken before the model could learn from it."""

    def admits(self, stride: Stride, experience: Experience) -> bool:
        model = experience.model
        miss_mps = miss(model, stride)
        believed = self.screen.believes(miss_mps, stride.speed_sd_mps, model.error_sd_mps)
        if believed:
            self.misses_mps = [*self.misses_mps, miss_mps][-UNDONE_STRIDES:]
        if not self.screen.in_nonsense:
            self.recent = [*self.recent, (stride, model)][-UNDONE_STRIDES:]
        return believed

    def after_stride(self, stride: Stride, admitted: bool, experience: Experience) -> Update | None:
        if not (self.screen.in_nonsense and self.recent):
            return None
        undone, self.recent = self.recent, []
        suspects = {stride for stride, _ in undone}
        for held in experience.bins.by_speed.values():
            held.entries = [entry for entry in held.entries if entry.stride not in suspects]
        return Update(undone[0][1], "rolled back: the labels made no sense", cancels_round=True)

    def plans(self, experience: Experience, trainers: int) -> list[Plan]:
        rng = np.random.default_rng(experience.seed)
        if self._has_nothing_new(experience.bins) and rng.random() > RESTING_SHARE:
            return []
        own = _draw(experience.bins.training, STRIDES, rng)
        for index in range(round(WARPED_SHARE * STRIDES)):
            own[index] = warp_stride(own[index], np.exp(rng.uniform(-LOG_TEMPO, LOG_TEMPO)))
        # Other wearers at all speeds. The coreset would not do: a long walk floods it.
        anchors, _ = split_seeds(experience.pretrained)
        plans = []
        for rate, share in CANDIDATES[:trainers]:
            replay = _draw(anchors, round(share * STRIDES), rng)
            strides = _draw(own, STRIDES - len(replay), rng)
            plans.append(Plan(strides=strides, replay=replay, learning_rate=rate, steps=STEPS))
        return plans

    def after_round(self, outcome: Outcome, experience: Experience) -> Update | None:
        """A few noisy steps leave the output a little off centre, which is solved for exactly."""
        model, bins = experience.model, experience.bins
        if not (strides := bins.training + bins.validation):
            return None
        offset = np.float32(np.mean([miss(model, stride) for stride in strides]))
        weights = {**model.weights, "head.bias": model.weights["head.bias"] + offset}
        squares = [experience.pretrained.error_sd_mps**2] * 3 + [m**2 for m in self.misses_mps]
        error_sd_mps = max(float(np.sqrt(np.mean(squares))), LEAST_ERROR_SD_MPS)
        return Update(replace(model, weights=weights, error_sd_mps=error_sd_mps), "recentred")

    def _has_nothing_new(self, bins: Bins) -> bool:
        latest = [bins.by_speed.get(bin_of(stride.speed_mps)) for stride, _ in self.recent[-3:]]
        familiar = any(held and held.seen > FAMILIAR_STRIDES for held in latest)
        return familiar and abs(float(np.mean(self.misses_mps[-3:]))) < LEAST_ERROR_SD_MPS


def miss(model: SpeedModel, stride: Stride) -> float:
    return stride.speed_mps - float(predict(model, stride.samples).mean())


def _draw(strides: list[Stride], count: int, rng: np.random.Generator) -> list[Stride]:
    """Each as often as the others, give or take one."""
    if not strides:
        return []
    return [strides[index] for index in np.resize(rng.permutation(len(strides)), count).tolist()]


METHOD = Default
