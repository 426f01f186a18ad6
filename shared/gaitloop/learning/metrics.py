"""Stability and plasticity, measured after each round (Johnson et al., eq. 4-9 and 19).

The first task is pretraining, if the model has seed strides, and each later one is the strides that
came since the last. `e(k, j)` is the error on task j's held-out strides after round k. Only the
first task and the latest are kept, so a round's cost stays flat.
"""

from collections.abc import Sequence
from statistics import fmean

import numpy as np
from pydantic import Field

from gaitloop.learning.packing import Packable, PackedStride
from gaitloop.speed.model import SpeedModel
from gaitloop.speed.streaming import predict
from gaitloop.speed.stride import Stride

TASKS_KEPT = 16


class Metrics(Packable):
    """All in m/s. FM and FWT need a second task."""

    ae: float
    aie: float
    fm: float | None
    fwt: float | None
    rwie: float


class Task(Packable):
    held_out: list[PackedStride]
    best_error_mps: float
    """The least error on this task in any earlier round."""
    transfer_mps: float | None
    """`e(j, j)` less the reference model's error; None for the first task of all."""


class Scoreboard(Packable):
    tasks: list[Task] = Field(default_factory=list)
    rounds: int = 0
    ae_sum: float = 0.0
    discounted_error: float = 0.0

    def add_task(self, held_out: list[PackedStride], error: float, reference_error: float) -> None:
        transfer = error - reference_error if self.tasks else None
        self.tasks.append(Task(held_out=held_out, best_error_mps=error, transfer_mps=transfer))
        del self.tasks[1:-TASKS_KEPT]

    def score(self, errors: Sequence[float], round_error: float, balance_lambda: float) -> Metrics:
        """Close a round, given `e(k, j)` for each kept task and the error on its new strides."""
        pairs = list(zip(self.tasks, errors, strict=True))
        forgetting = [error - task.best_error_mps for task, error in pairs[:-1]]  # eq. 7
        transfers = [task.transfer_mps for task in self.tasks if task.transfer_mps is not None]
        for task, error in pairs:
            task.best_error_mps = min(task.best_error_mps, error)
        self.rounds += 1
        self.ae_sum += fmean(errors)
        self.discounted_error = discount(self.discounted_error, round_error, balance_lambda)
        return Metrics(
            ae=fmean(errors),  # eq. 4
            aie=self.ae_sum / self.rounds,  # eq. 6
            fm=fmean(forgetting) if forgetting else None,  # eq. 8
            fwt=fmean(transfers) if transfers else None,  # eq. 9
            rwie=self.discounted_error / self.rounds,
        )


def stride_error(model: SpeedModel, stride: Stride) -> float:
    """The mean absolute error over a stride's windows (eq. 5)."""
    return float(np.abs(predict(model, stride.samples) - stride.speed_mps).mean())


def discount(discounted_error: float, round_error: float, balance_lambda: float) -> float:
    """One more term of RWIE's sum (eq. 19), which is then divided by the number of rounds."""
    return balance_lambda * discounted_error + round_error
