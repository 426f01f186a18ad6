"""Training a wearer-independent model on a cohort."""

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace

import numpy as np
import torch
from torch import Tensor

from gaitloop.choices import Recipe
from gaitloop.errors import InputError
from gaitloop.learning.augment import Warper
from gaitloop.learning.bins import BIN_WIDTH_MPS
from gaitloop.learning.walks import Walk, common_channels, seed_strides, walks_of
from gaitloop.recordings.recording import Recording
from gaitloop.speed.features import features
from gaitloop.speed.model import SpeedModel
from gaitloop.speed.network import PAPER_WIDTH, SpeedNetwork
from gaitloop.speed.stride import HISTORY

CROPS, CROP_ROWS, TRAINING_HOP = 16, 192, 8
"""A step reads this many stretches of walking, and every eighth window of each."""
SETTLING_ROWS = 48
"""Read before a crop, for the features' running means."""
LEAST_STEPS, ROWS_A_STEP = 2000, 300
RARE_ROWS = 1000
"""A speed with fewer rows than this is drawn no more often than one with as many."""


def squared_error(errors: Tensor) -> Tensor:
    return errors.square().mean()


def lasting_error(errors: Tensor) -> Tensor:
    """An error that lasts through a crop counts twice, since no filter removes it."""
    return errors.abs().mean() + errors.mean(dim=1).abs().mean()


@dataclass(frozen=True)
class Training:
    width: int
    learning_rate: float
    loss: Callable[[Tensor], Tensor]
    error_sd_mps: float
    """What such a model typically errs by on a new wearer."""
    weight_decay: float = 0.0
    log_tempo: float = 0.0
    log_size: float = 0.0
    """Each crop is warped by up to this much, either way."""
    balance: float = 0.0
    """0 draws speeds as often as they were walked; 1 draws them all alike."""


RECIPES: dict[Recipe, Training] = {
    "default": Training(16, 6e-3, lasting_error, 0.07, 0.05, 0.4, 0.1, 0.5),
    "paper": Training(PAPER_WIDTH, 3e-3, squared_error, 0.15),
}


def pretrain(
    cohort: Mapping[str, Sequence[Recording]],
    recipe: Recipe = "default",
    seed: int = 0,
    withheld_mps: Sequence[float] = (),
    watch: Callable[[range], Iterable[int]] = iter,
    steps: int | None = None,
) -> SpeedModel:
    """`steps` is for trying things out: by default it grows with the cohort."""
    recordings = [
        replace(recording, name=f"{wearer}/{recording.name}")
        for wearer, trials in cohort.items()
        for recording in trials
    ]
    channels = common_channels(recordings)
    walks = [walk for each in recordings for walk in walks_of(each, channels, withheld_mps)]
    if not any((walk.speed_mps > 0).any() for walk in walks):
        raise InputError("no recording holds walking with a reference speed or labelled strides")
    rng = np.random.default_rng(seed)
    torch.manual_seed(seed)
    torch.set_num_threads(1)  # the network is too small to share out, and this repeats exactly

    training = RECIPES[recipe]
    read = np.concatenate([features(recipe, channels, walk.samples) for walk in walks])
    untrained = SpeedNetwork(read.shape[1], training.width)
    speeds = np.concatenate([walk.speed_mps for walk in walks])
    torch.nn.init.constant_(untrained.head.bias, float(np.nanmean(speeds)))
    model = SpeedModel(
        channels,
        recipe,
        mean=read.mean(axis=0, dtype=np.float64).astype(np.float32),
        scale=read.std(axis=0, dtype=np.float64).astype(np.float32) + 1e-3,
        weights=untrained.arrays(),
        error_sd_mps=training.error_sd_mps,
        provenance={"wearers": sorted(cohort), "seed": seed, "withheld_mps": sorted(withheld_mps)},
        seed_strides=seed_strides(recordings, channels, withheld_mps, rng),
    )

    steps = steps or max(LEAST_STEPS, len(speeds) // ROWS_A_STEP)
    network = SpeedNetwork.from_model(model).train()
    adam = torch.optim.AdamW(network.parameters(), weight_decay=training.weight_decay, fused=True)
    rates = torch.optim.lr_scheduler.OneCycleLR(adam, training.learning_rate, steps, pct_start=0.1)
    batches = _batches(model, walks, training, rng)
    for _ in watch(range(steps)):
        inputs, target = next(batches)
        errors = network(inputs, TRAINING_HOP) - target
        adam.zero_grad()
        training.loss(errors.where(target.isfinite(), 0)).backward()
        adam.step()
        rates.step()
    return network.to_model(model)


def _batches(
    model: SpeedModel, walks: list[Walk], training: Training, rng: np.random.Generator
) -> Iterator[tuple[Tensor, Tensor]]:
    """The network's inputs and each window's speed, for crops drawn without end."""
    warpers = [Warper(model.channels, walk.samples) for walk in walks]
    starts = np.cumsum([0] + [len(walk.samples) for walk in walks])
    odds = np.cumsum(_odds(np.concatenate([walk.speed_mps for walk in walks]), training.balance))
    offsets = np.arange(-SETTLING_ROWS - HISTORY, CROP_ROWS) - CROP_ROWS // 2
    while True:
        inputs, targets = [], []
        for centre in np.searchsorted(odds, rng.uniform(0, odds[-1], CROPS)):
            index = np.searchsorted(starts, centre, "right") - 1
            speeds = walks[index].speed_mps
            tempo, size = np.exp(rng.uniform(-1, 1, 2) * (training.log_tempo, training.log_size))
            rows = centre - starts[index] + tempo * offsets
            inside = rows.clip(0, len(speeds) - 1)
            inputs.append(model.inputs(warpers[index].at(inside, tempo, size))[SETTLING_ROWS:])
            target = np.where(rows == inside, speeds[inside.astype(int)] * tempo * size, np.nan)
            targets.append(target[SETTLING_ROWS + HISTORY :: TRAINING_HOP])
        yield torch.from_numpy(np.stack(inputs)), torch.from_numpy(np.stack(targets)).float()


def _odds(speeds: np.ndarray, balance: float) -> np.ndarray:
    """How likely each row is to be a crop's centre."""
    known = np.isfinite(speeds)
    bins = np.round(np.abs(speeds[known]) / BIN_WIDTH_MPS).astype(int)
    odds = np.zeros(len(speeds))
    odds[known] = np.maximum(np.bincount(bins)[bins], RARE_ROWS) ** -balance
    return odds
