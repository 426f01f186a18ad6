"""Fine-tuning exactly as the paper words it: window by window, in shuffled batches of 32."""

import time

import numpy as np
import torch

from gaitloop.learning.adapt import strides_for, walk
from gaitloop.learning.finetune import train
from gaitloop.learning.jobs import Result
from gaitloop.learning.learner import Learner
from gaitloop.learning.memory import Controls
from gaitloop.learning.methods.conventional import Conventional
from gaitloop.learning.scoring import score
from gaitloop.speed.network import SpeedNetwork


def train_literally(job):
    torch.set_num_threads(1)
    network = SpeedNetwork.from_model(job.model).train()
    torch.manual_seed(job.seed)
    windows, speeds = [], []
    for stride in [*job.plan.strides, *job.plan.replay]:
        inputs = job.model.inputs(stride.samples)
        for end in range(120, len(inputs), 2):
            windows.append(inputs[end - 120 : end + 1])
            speeds.append(stride.speed_mps)
    windows, speeds = torch.from_numpy(np.stack(windows)), torch.tensor(speeds)
    adam = torch.optim.Adam(network.parameters(), job.plan.learning_rate, fused=True)
    for _ in range(2):
        for batch in torch.randperm(len(windows)).split(32):
            adam.zero_grad()
            estimates = network(windows[batch], hop=8)[:, 0]
            torch.nn.functional.mse_loss(estimates, speeds[batch]).backward()
            adam.step()
    return Result(weights={name: each.numpy() for name, each in network.state_dict().items()})


def conventional(recording, model, trainer, **settings):
    """A walk's running error with this trainer, and the seconds that it took for each round."""
    learner = Learner.begin(model, Controls(method="conventional"), Conventional(**settings))
    times = []

    def timed(job):
        if job is not learner.round.jobs[0]:  # FWT's reference, which moves no estimate
            return train(job)
        start = time.perf_counter()
        result = trainer(job)
        times.append(time.perf_counter() - start)
        return result

    adapted = walk(recording, learner, strides_for(recording, learner, "reference"), train=timed)
    scored = score(adapted.time_s, adapted.speed_mps, recording.time_s, recording.speed_ref_mps)
    return scored.error_mps(), times
