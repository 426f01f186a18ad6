"""One round of fine-tuning, from its jobs to its verdict."""

import math
from collections import Counter
from collections.abc import Iterable, Mapping
from dataclasses import replace
from statistics import fmean

from gaitloop.errors import InputError
from gaitloop.learning.bins import Bins, bin_of
from gaitloop.learning.jobs import Job, Plan, Result
from gaitloop.learning.memory import Lessons
from gaitloop.learning.metrics import Metrics, Scoreboard, stride_error
from gaitloop.speed.model import SpeedModel
from gaitloop.speed.stride import Stride

REFERENCE_RATE, REFERENCE_STEPS = 2e-3, 16
"""Eq. 9's yardstick is the pretrained model, fitted to the new task alone. At Table I's rate it
would hardly move, and FWT would only say how ill the pretrained model suits the wearer."""


class Round:
    def __init__(self, seed: int, model: SpeedModel, plans: list[Plan], lessons: Lessons) -> None:
        self.model = model
        self.validation = lessons.bins.validation
        self.new = [entry.stride for entry in lessons.since_round]
        work = [(model, plan) for plan in plans]
        self._reference_index = len(work)
        training, self._task = lessons.close_task()
        if self._task:
            alone = Plan(strides=training, learning_rate=REFERENCE_RATE, steps=REFERENCE_STEPS)
            work.append((lessons.bare_pretrained, alone))
        self.jobs = [Job(seed=seed, model=start, plan=plan) for start, plan in work]
        self.waiting = dict(enumerate(self.jobs))
        self.candidates: dict[int, SpeedModel] = {}
        self._reference: SpeedModel | None = None
        self._errors: dict[tuple[SpeedModel, Stride], float] = {}

    def take(self, job: Job, result: Result) -> None:
        """Raises InputError for weights that cannot be used; the round goes on without them."""
        index = next((index for index, held in self.waiting.items() if held is job), None)
        if index is None:
            return
        del self.waiting[index]
        trained = replace(job.model, weights=result.weights)
        if not math.isfinite(self.error(trained, self._task or self.validation)):
            raise InputError("a trainer's weights overflow")
        if index == self._reference_index:
            self._reference = trained
        else:
            self.candidates[index] = trained

    def best(self) -> int:
        """On validation. A tie goes to the first, whatever order the results came in."""
        return min(
            sorted(self.candidates),
            key=lambda index: self.error(self.candidates[index], self.validation),
        )

    def error(self, model: SpeedModel, strides: list[Stride]) -> float:
        """Each stride counts alike."""
        for stride in strides:
            if (model, stride) not in self._errors:
                self._errors[model, stride] = stride_error(model, stride)
        return fmean(self._errors[model, stride] for stride in strides)

    def measure(self, in_use: SpeedModel, board: Scoreboard, lambda_: float) -> Metrics | None:
        if self._reference:
            errors = (self.error(model, self._task) for model in (in_use, self._reference))
            board.add_task(self._task, *errors)
        if not board.tasks:
            return None
        task_errors = [self.error(in_use, task.held_out) for task in board.tasks]
        return board.score(task_errors, self.error(self.model, self.new), lambda_)


def label_shift(recent: Iterable[Stride], bins: Bins) -> float:
    """The total variation between recent and historical label shares (eq. 22-23)."""
    now = _shares(Counter(bin_of(stride.speed_mps) for stride in recent))
    ever = _shares({index: held.seen for index, held in bins.by_speed.items()})
    return sum(abs(now.get(index, 0) - ever.get(index, 0)) for index in now | ever) / 2


def _shares(counts: Mapping[int, int]) -> dict[int, float]:
    total = sum(counts.values())
    return {label: count / total for label, count in counts.items()}
