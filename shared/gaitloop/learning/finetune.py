"""Training one job. The only part of adaptation that needs torch, and it keeps no state."""

import math
import timeit
from collections.abc import Iterator

import numpy as np
import torch
from torch.nn.utils import parameters_to_vector, vector_to_parameters

from gaitloop.channels import CHANNELS
from gaitloop.learning.jobs import Job, Plan, Result
from gaitloop.speed.features import Floats
from gaitloop.speed.model import HOP, SpeedModel, weight_shapes
from gaitloop.speed.network import PAPER_WIDTH, SpeedNetwork
from gaitloop.speed.stride import HISTORY, Stride

EPOCHS, BATCH_WINDOWS = 2, 32
"""Johnson et al., Table I."""
STRIDES_A_STEP = 2
TRAINING_HOP = 8
"""Windows 20 ms apart are nearly the same window, so a step reads one in four."""
FEWEST_STEPS, LONGEST_MERGED_STEP = 32, 5e-4
"""Table I's steps are merged only this far: fewer or longer ones end worse than the many."""
REACH = 1.5
"""Two strides' windows are more alike than 32 shuffled ones, so Adam wastes more of each step on
noise. Going this much further in all gives the error of Table I's run."""
RISING_SHARE = 0.15
ADAM_BETAS = (0.6, 0.999)
"""Over a quarter as many steps, this momentum remembers as much data as the usual 0.9."""


def train(job: Job, device: str = "cpu") -> Result:
    """Minimise the squared error over the plan's strides and its replay, pooled (eq. 10)."""
    torch.set_num_threads(1)  # the network is too small to share out, and this repeats exactly
    network = SpeedNetwork.from_model(job.model).to(device).train()
    torch.manual_seed(job.seed)
    weights = list(network.parameters())
    # The layers become views of one vector, which Adam steps in a third of the time.
    flat = parameters_to_vector(weights).detach()
    vector_to_parameters(flat, weights)
    adam = torch.optim.Adam([flat], betas=ADAM_BETAS, fused=True)
    for rate, batch in zip(step_rates(job.plan), _batches(job), strict=False):
        inputs, speeds, share = (torch.from_numpy(part).to(device) for part in batch)
        loss = (network(inputs, TRAINING_HOP)[0] - speeds).square().dot(share)
        flat.grad = parameters_to_vector(torch.autograd.grad(loss, weights))
        adam.param_groups[0]["lr"] = rate
        adam.step()
    return Result(weights=network.arrays())


def fastest_device() -> str:
    """Train a made-up round on each device, which also pays for torch's slow first step."""
    zeros = np.zeros(len(CHANNELS), np.float32)
    shapes = weight_shapes(len(CHANNELS), PAPER_WIDTH)
    weights = {name: np.zeros(shape, np.float32) for name, shape in shapes.items()}
    stride = Stride(0, 1.2, 1.0, 0.0, CHANNELS, np.tile(zeros, (2 * HISTORY, 1)))
    model = SpeedModel(CHANNELS, "paper", zeros, zeros + 1, weights)
    job = Job(seed=0, model=model, plan=Plan(strides=[stride] * 8))
    devices = ["cpu", "cuda"] if torch.cuda.is_available() else ["cpu"]
    return min(
        devices, key=lambda on: min(timeit.repeat(lambda: train(job, on), number=1, repeat=3))
    )


def step_rates(plan: Plan) -> list[float]:
    """Each step's learning rate. There are fewer and longer steps than at batch 32."""
    strides = [*plan.strides, *plan.replay]
    windows = sum(math.ceil((len(stride.samples) - HISTORY) / HOP) for stride in strides)
    asked = plan.steps or EPOCHS * math.ceil(windows / BATCH_WINDOWS)
    distance = plan.learning_rate * asked
    needed = max(FEWEST_STEPS, len(strides) / STRIDES_A_STEP, distance / LONGEST_MERGED_STEP)
    steps = min(asked, math.ceil(needed))
    distance *= 1 if plan.steps else REACH
    # Adam's first steps are blind, and its last ones would lean toward their own few strides.
    shape = np.interp((np.arange(steps) + 0.5) / steps, (0, RISING_SHARE, 1), (0, 1, 0))
    return (distance * shape / shape.sum()).tolist()


def _batches(job: Job) -> Iterator[tuple[Floats, Floats, Floats]]:
    """Inputs of a few strides end to end, each window's speed, and its share of the loss."""
    strides = [*job.plan.strides, *job.plan.replay]
    inputs = [job.model.inputs(stride.samples) for stride in strides]
    speeds = np.array([stride.speed_mps for stride in strides], np.float32)
    steps_a_pass = min(job.plan.steps or math.ceil(len(strides) / STRIDES_A_STEP), len(strides))
    lead_in = HISTORY // TRAINING_HOP
    rng = np.random.default_rng(job.seed)
    while True:
        # Each step gets slow and fast strides, as a batch of shuffled windows would.
        by_speed = np.argsort(speeds + rng.normal(0, 0.01, len(speeds)))
        for first in rng.permutation(steps_a_pass):
            chosen = by_speed[first::steps_a_pass]
            rows = [inputs[index][rng.integers(TRAINING_HOP) :] for index in chosen]
            hops = [len(each) // TRAINING_HOP for each in rows]
            rows = [each[: count * TRAINING_HOP] for each, count in zip(rows, hops, strict=True)]
            # A window that ends in a stride's lead-in reaches into the stride before it.
            counted = np.concatenate([np.arange(count) >= lead_in for count in hops])[lead_in:]
            yield (
                np.concatenate(rows)[None],
                speeds[chosen].repeat(hops)[lead_in:],
                counted / counted.sum(dtype=np.float32),
            )
