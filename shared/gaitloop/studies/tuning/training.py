"""The simulated walking that dHDP learns from."""

from dataclasses import dataclass, field

import numpy as np

from gaitloop.tuning.benchmark import Condition, Subject, benchmark_target, run_trial
from gaitloop.tuning.bounds import MAX_UPDATES, is_safe
from gaitloop.tuning.dhdp import ACTION_SCALE, Transitions
from gaitloop.tuning.features import Array, KneeCycle
from gaitloop.tuning.streams import Stream, generator
from gaitloop.tuning.trial import Trial
from gaitloop.tuning.tuner import Tuner

RECORDED_STRIDES = 2400
STRIDES_PER_RECORDING = 40
PULL_TO_SCHEDULE = 0.15


def record_strides(condition: Condition, count: int) -> Transitions:
    """Random steps within the safety bounds. No cost is involved, so any cost can replay them."""
    target, rng = benchmark_target(condition), generator(Stream.RECORDING, 0)
    rows: list[tuple[Array, Array, Array]] = []
    while len(rows) < count:
        subject, setting = Subject(condition, rng), np.zeros((4, 3))
        subject.settle(setting)
        before = subject.stride(setting)
        for _ in range(STRIDES_PER_RECORDING):
            step = rng.uniform(-ACTION_SCALE, ACTION_SCALE, (4, 3)) - PULL_TO_SCHEDULE * setting
            setting = setting + step
            after = subject.stride(setting)
            if before is not None and after is not None:
                errors = before - target, after - target
                if all(map(is_safe, errors)):
                    rows.append((errors[0], step, errors[1]))
            before = after
    return Transitions.of(*map(np.array, zip(*rows[:count], strict=True)))


@dataclass
class Treadmill:
    """Numbered wearers and starts, drawn once, so that successive policies meet the same ones."""

    condition: Condition
    rng: np.random.Generator
    max_updates: int = MAX_UPDATES
    last_cycles: dict[Trial, KneeCycle | None] = field(default_factory=dict)
    _drawn: list[tuple[Subject, Array]] = field(default_factory=list)

    def __call__(self, tuner: Tuner, number: int) -> Trial:
        target = benchmark_target(self.condition)
        while number >= len(self._drawn):
            subject = Subject(self.condition, self.rng.spawn(1)[0])
            self._drawn.append((subject, subject.draw_start(target)))
        subject, start = self._drawn[number]
        subject.settle(start)
        trial = run_trial(subject, tuner, target, start, self.max_updates)
        self.last_cycles[trial] = subject.last_cycle
        return trial
