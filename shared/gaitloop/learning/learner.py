"""Turns labelled strides into jobs, and trainers' results into the model in use."""

from typing import Any, Self

import numpy as np
from pydantic import ValidationError

from gaitloop.choices import Labels
from gaitloop.errors import InputError
from gaitloop.learning.bins import bin_of
from gaitloop.learning.calibration import calibration_of
from gaitloop.learning.jobs import Job, Result
from gaitloop.learning.memory import Controls, Lessons, Memory
from gaitloop.learning.methods import method_class
from gaitloop.learning.methods.base import Adaptation, Experience, Outcome, Update
from gaitloop.learning.rounds import Round, label_shift
from gaitloop.learning.versions import Versions
from gaitloop.messages.learning import LearningState, RoundReport, StrideLabel
from gaitloop.speed.model import SpeedModel
from gaitloop.speed.stride import Stride

STRIDES_A_ROUND = 3
NEW_STRIDES_KEPT = 12
"""Bounds what waits for a round while no trainer answers."""


class Learner:
    def __init__(self, memory: Memory) -> None:
        self.memory = memory
        self.round: Round | None = None
        self._noise_sum, self._estimates = 0.0, 0

    @classmethod
    def begin(
        cls,
        pretrained: SpeedModel,
        controls: Controls,
        adaptation: Adaptation | None = None,
        version: int = 0,
        seed: int = 0,
    ) -> Self:
        """`adaptation` gives the method other settings than its own."""
        calibration_of(pretrained)
        memory = Memory(
            controls=controls,
            adaptation=adaptation or method_class(controls.method)(),
            lessons=Lessons.begin(pretrained),
            versions=Versions(number=version - 1),
            seed=seed,
        )
        memory.versions.add(memory.lessons.bare_pretrained, "pretrained")
        memory.versions.mark()
        return cls(memory)

    @property
    def model(self) -> SpeedModel:
        """Without seed strides, which would make each version a hundred times as large."""
        return self.memory.versions.model

    @property
    def version(self) -> int:
        return self.memory.versions.number

    @property
    def learns(self) -> bool:
        return self.memory.adaptation.learns

    def hear_estimate(self, filtered_mps: float, raw_mps: float) -> None:
        self._noise_sum += abs(filtered_mps - raw_mps)
        self._estimates += 1

    def add_stride(self, stride: Stride) -> StrideLabel:
        memory, lessons = self.memory, self.memory.lessons
        admitted = False
        if self.learns and not self._frozen_at(stride.speed_mps):
            memory.strides += 1
            admitted = memory.adaptation.admits(stride, self._experience())
            if admitted:
                entry = lessons.bins.add(stride, memory.controls.split)
                lessons.since_round = [*lessons.since_round, entry][-NEW_STRIDES_KEPT:]
                lessons.since_task = [*lessons.since_task, entry][-NEW_STRIDES_KEPT:]
                if not entry.held_out:
                    rng = np.random.default_rng((memory.seed, memory.strides, 1))
                    lessons.coreset.offer(stride, rng)
            self._apply(memory.adaptation.after_stride(stride, admitted, self._experience()))
        return StrideLabel(
            start_s=stride.start_s,
            end_s=stride.end_s,
            speed_mps=stride.speed_mps,
            speed_sd_mps=stride.speed_sd_mps,
            fuse=admitted and memory.adaptation.fuses_labels,
        )

    def begin_round(self, trainers: int = 1) -> list[Job]:
        """A new round's jobs, if one is due and none is running."""
        memory, lessons = self.memory, self.memory.lessons
        if self.round or memory.controls.frozen or len(lessons.since_round) < STRIDES_A_ROUND:
            return []
        usable = lessons.bins.training and lessons.bins.validation
        if usable and (plans := memory.adaptation.plans(self._experience(), trainers)):
            seed = int(np.random.default_rng((memory.seed, memory.strides, 2)).integers(2**31))
            self.round = Round(seed, self.model, plans, lessons)
        lessons.since_round = []
        return self.round.jobs if self.round else []

    def take(self, job: Job, result: Result) -> None:
        """Ignores a late or repeated result, and raises InputError for an unusable one."""
        if self.round:
            self.round.take(job, result)

    def end_round(self) -> RoundReport | None:
        """Accept the best candidate so far, if it beats the model in use on validation."""
        ended, self.round = self.round, None
        if ended is None or not ended.candidates:
            return None
        memory, best = self.memory, ended.best()
        before = ended.error(ended.model, ended.validation)
        after = ended.error(ended.candidates[best], ended.validation)
        accepted = after < before
        memory.rounds += 1
        if accepted:
            memory.accepted += 1
            memory.versions.add(ended.candidates[best], f"round {memory.rounds}")
        balance_lambda = self._lambda_in_use()
        metrics = ended.measure(self.model, memory.lessons.scoreboard, balance_lambda)
        error = ended.error(ended.model, ended.new)
        shift = label_shift(ended.new, memory.lessons.bins)
        noise = self._noise_sum / max(self._estimates, 1)
        self._noise_sum, self._estimates = 0.0, 0
        outcome = Outcome(accepted, metrics, shift, noise, error)
        if touch_up := memory.adaptation.after_round(outcome, self._experience()):
            memory.versions.amend(touch_up.model, touch_up.reason)
        plan = ended.jobs[best].plan
        return RoundReport(
            round=memory.rounds,
            accepted=accepted,
            model_version=self.version,
            validation_before_mps=before,
            validation_after_mps=after,
            error_mps=error,
            candidates=len(ended.candidates),
            learning_rate=plan.learning_rate,
            replay=len(plan.replay),
            balance_lambda=balance_lambda,
            **(metrics.model_dump() if metrics else {}),
        )

    def control(self, **changes: Any) -> None:
        """Change any of the `Controls`, also in mid-walk."""
        memory, before = self.memory, self.memory.controls
        try:
            memory.controls = Controls.model_validate(before.model_dump() | changes)
        except ValidationError as error:
            raise InputError.from_validation(error, "learning") from None
        if memory.controls.method != before.method:
            memory.adaptation = method_class(memory.controls.method)()
        if memory.controls.method != before.method or memory.controls.frozen:
            self.round = None
            memory.lessons.since_round = []

    def roll_back(self, version: int | None = None) -> None:
        versions = self.memory.versions
        version = versions.to_restore(version)
        if versions.kept[version].channels != self.model.channels:
            raise InputError(f"model {version} has other channels; restart learning from its file")
        versions.restore(version)
        self._forget_method_state()

    def restart(self, pretrained: SpeedModel) -> None:
        calibration_of(pretrained)
        memory = self.memory
        memory.versions.mark()
        memory.lessons = Lessons.begin(pretrained)
        memory.versions.add(memory.lessons.bare_pretrained, "restarted from a pretrained model")
        memory.versions.mark()
        self._forget_method_state()

    def state(self, labels: Labels) -> LearningState:
        memory, controls = self.memory, self.memory.controls
        return LearningState(
            method=controls.method,
            labels=labels,
            balance_lambda=self._lambda_in_use(),
            frozen=controls.frozen,
            frozen_speeds_mps=controls.frozen_speeds_mps,
            model_version=self.version,
            bins=memory.lessons.bins.counts(),
            coreset_strides=len(memory.lessons.coreset.strides),
            strides=memory.strides,
            rounds=memory.rounds,
            accepted=memory.accepted,
        )

    def _forget_method_state(self) -> None:
        self.round = None
        self.memory.adaptation = method_class(self.memory.controls.method)()

    def _frozen_at(self, speed_mps: float) -> bool:
        controls = self.memory.controls
        return controls.frozen or bin_of(speed_mps) in map(bin_of, controls.frozen_speeds_mps)

    def _lambda_in_use(self) -> float:
        return self.memory.adaptation.lambda_in_use(self.memory.controls.balance_lambda)

    def _experience(self) -> Experience:
        memory, lessons = self.memory, self.memory.lessons
        return Experience(
            lessons.pretrained,
            self.model,
            lessons.bins,
            lessons.coreset,
            memory.controls.balance_lambda,
            seed=(memory.seed, memory.strides),
        )

    def _apply(self, update: Update | None) -> None:
        if update:
            self.memory.versions.add(update.model, update.reason)
            if update.cancels_round:
                self.round = None
