"""Training one job. The only part of adaptation that needs torch, and it keeps no state."""

import math
import timeit
from collections.abc import Iterator

import numpy as np
import torch
from torch import Tensor
from torch.nn.utils import parameters_to_vector, vector_to_parameters

from gaitloop.channels import CHANNELS
from gaitloop.learning.jobs import Job, Plan, Result
from gaitloop.speed.model import HOP, SpeedModel, weight_shapes
from gaitloop.speed.network import PAPER_WIDTH, SpeedNetwork
from gaitloop.speed.stride import HISTORY, Stride

EPOCHS, BATCH_WINDOWS = 2, 32
"""Johnson et al., Table I."""
STRIDES_A_STEP = 2
TRAINING_HOP = 8
"""Windows 20 ms apart are nearly the same window, so a step reads one in four."""
ADAM_BETAS = (0.5, 0.999)
"""Over a sixth as many steps, this momentum remembers as much data as the usual 0.9."""
LONGEST_MERGED_STEP = 1e-3
"""Steps are merged only up to this rate: beyond it, a few long ones end far worse than many."""


def train(job: Job, device: str = "cpu") -> Result:
    """Minimise the squared error over the plan's strides and its replay, pooled (eq. 10)."""
    torch.set_num_threads(1)  # the network is too small to share out, and this repeats exactly
    network = SpeedNetwork.from_model(job.model).to(device).train()
    torch.manual_seed(job.seed)
    steps, rate = schedule(job.plan)
    weights, path = list(network.parameters()), []
    adam = torch.optim.Adam(weights, rate, ADAM_BETAS, fused=True)
    for step, batch in enumerate(_batches(job, steps)):
        inputs, speeds, share = (part.to(device) for part in batch)
        adam.zero_grad()
        (network(inputs, TRAINING_HOP)[0] - speeds).square().dot(share).backward()
        adam.step()
        if step >= steps // 2:
            with torch.no_grad():
                path.append(parameters_to_vector(weights))
    # Each step leans toward its own two strides' speeds; the mean of the later half does not.
    vector_to_parameters(torch.stack(path).mean(dim=0), weights)
    return Result(weights=network.arrays())


def fastest_device() -> str:
    """Train a made-up round on each device, which also pays for torch's slow first step."""
    zeros = np.zeros(len(CHANNELS), np.float32)
    shapes = weight_shapes(len(CHANNELS), PAPER_WIDTH)
    weights = {name: np.zeros(shape, np.float32) for name, shape in shapes.items()}
    stride = Stride(0, 1.2, 1.0, 0.0, CHANNELS, np.tile(zeros, (2 * HISTORY, 1)))
    model = SpeedModel(CHANNELS, "paper", zeros, zeros + 1, weights)
    job = Job(seed=0, model=model, plan=Plan(strides=[stride] * 16))
    devices = ["cpu", "cuda"] if torch.cuda.is_available() else ["cpu"]
    return min(
        devices, key=lambda on: min(timeit.repeat(lambda: train(job, on), number=1, repeat=3))
    )


def schedule(plan: Plan) -> tuple[int, float]:
    """Steps and their rate: fewer and longer than at batch 32, but as far in all."""
    if plan.steps is not None:
        return plan.steps, plan.learning_rate
    strides = [*plan.strides, *plan.replay]
    windows = sum(math.ceil((len(stride.samples) - HISTORY) / HOP) for stride in strides)
    literal_steps = EPOCHS * math.ceil(windows / BATCH_WINDOWS)
    # The mean of a path's later half lies three quarters of the way along it.
    distance = plan.learning_rate * literal_steps / 0.75
    fewest = EPOCHS * math.ceil(len(strides) / STRIDES_A_STEP)
    steps = max(fewest, min(literal_steps, int(distance / LONGEST_MERGED_STEP)))
    return steps, distance / steps


def _batches(job: Job, steps: int) -> Iterator[tuple[Tensor, Tensor, Tensor]]:
    """Inputs of a few strides end to end, each window's speed, and its share of the loss."""
    strides = [*job.plan.strides, *job.plan.replay]
    inputs = [job.model.inputs(stride.samples) for stride in strides]
    steps_a_pass = min(job.plan.steps or math.ceil(len(strides) / STRIDES_A_STEP), len(strides))
    rng = np.random.default_rng(job.seed)
    groups: list[list[int]] = []
    for _ in range(steps):
        if not groups:
            order = rng.permutation(len(strides))
            groups = [group.tolist() for group in np.array_split(order, steps_a_pass)]
        rows, speeds, share = [], [], []
        for index in groups.pop():
            start = int(rng.integers(TRAINING_HOP))
            hops = (len(inputs[index]) - start) // TRAINING_HOP
            rows.append(inputs[index][start : start + hops * TRAINING_HOP])
            speeds += [strides[index].speed_mps] * hops
            # A window that ends in a stride's lead-in reaches into the stride before it.
            share += [0.0] * (HISTORY // TRAINING_HOP) + [1.0] * (hops - HISTORY // TRAINING_HOP)
        first = HISTORY // TRAINING_HOP
        yield (
            torch.from_numpy(np.concatenate(rows))[None],
            torch.tensor(speeds[first:]),
            torch.tensor(share[first:]) / sum(share),
        )
