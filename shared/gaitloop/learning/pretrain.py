"""Training a wearer-independent model on a cohort."""

from collections.abc import Callable, Iterable, Mapping, Sequence

import numpy as np
import torch

from gaitloop.choices import Recipe
from gaitloop.errors import InputError
from gaitloop.learning.walks import common_channels, seed_strides, walks_of
from gaitloop.recordings.recording import Recording
from gaitloop.speed.features import features
from gaitloop.speed.model import SpeedModel
from gaitloop.speed.network import SpeedNetwork
from gaitloop.speed.stride import HISTORY

CROPS, CROP_ROWS, TRAINING_HOP = 16, 192, 8


def pretrain(
    cohort: Mapping[str, Sequence[Recording]],
    recipe: Recipe = "default",
    seed: int = 0,
    withheld_mps: Sequence[float] = (),
    watch: Callable[[range], Iterable[int]] = iter,
    steps: int = 2000,
    rate: float = 3e-3,
) -> SpeedModel:
    recordings = [recording for trials in cohort.values() for recording in trials]
    channels = common_channels(recordings)
    walks = [walk for each in recordings for walk in walks_of(each, channels, withheld_mps)]
    if not walks:
        raise InputError("no recording holds walking with a reference speed or labelled strides")
    rng = np.random.default_rng(seed)
    torch.manual_seed(seed)
    torch.set_num_threads(1)
    inputs = np.concatenate([features(recipe, channels, walk.samples) for walk in walks])
    speeds = np.concatenate([walk.speed_mps for walk in walks])
    mean, scale = (
        inputs.mean(0, np.float64).astype("f"),
        inputs.std(0, np.float64).astype("f") + 1e-3,
    )
    inputs = (inputs - mean) / scale
    network = SpeedNetwork(len(mean))
    torch.nn.init.constant_(network.head.bias, float(np.nanmean(speeds)))
    adam = torch.optim.Adam(network.parameters(), fused=True)
    rates = torch.optim.lr_scheduler.OneCycleLR(adam, rate, total_steps=steps, pct_start=0.1)
    known = np.flatnonzero(np.isfinite(speeds))
    for _ in watch(range(steps)):
        rows = rng.choice(known, (CROPS, 1)) + np.arange(-HISTORY, CROP_ROWS) - CROP_ROWS // 2
        rows = rows.clip(0, len(speeds) - 1)
        target = torch.from_numpy(speeds[rows[:, HISTORY::TRAINING_HOP]])
        errors = (network(torch.from_numpy(inputs[rows]), TRAINING_HOP) - target)[target.isfinite()]
        adam.zero_grad()
        errors.square().mean().backward()
        adam.step()
        rates.step()
    return SpeedModel(
        channels,
        "paper",
        mean,
        scale,
        {k: v.numpy().copy() for k, v in network.state_dict().items()},
        provenance={"wearers": sorted(cohort), "seed": seed},
        seed_strides=seed_strides(recordings, channels, withheld_mps, rng),
    )
