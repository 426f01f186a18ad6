"""Takes a wearer through a protocol. It only gives orders; the console carries them out."""

from collections import deque
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

from gaitloop.errors import InputError
from gaitloop.messages import actions
from gaitloop.messages.visit import PlannedTrial, ProtocolState
from gaitloop.protocols.progress import Progress
from gaitloop.protocols.protocol import Trial

AT_SPEED_MPS = 0.03
LONGEST_STEP_S = 0.5
"""A longer gap in the leg's clock is not counted as walking."""


@dataclass(frozen=True)
class Situation:
    time_s: float
    """On the leg's clock."""
    belt_mps: float | None
    model_version: int | None
    recording: str | None
    """The name of the trial that is being recorded."""
    trouble: str | None
    """Why no trial can go on."""
    tuning: bool = False


class Order(NamedTuple):
    action: actions.AnyAction
    essential: bool
    """If it is refused, the trial pauses."""


class Runner:
    def __init__(
        self, progress: Progress, drives_belt: bool, model_file: Callable[[Trial], Path | None]
    ) -> None:
        self.progress = progress
        self.orders: deque[Order] = deque()
        """To be carried out one at a time, each then given to `answered`."""
        self.missing: Mapping[str, str | None] = {}
        """By trial; one that is absent has not been checked yet."""
        self._drives_belt, self._model_file = drives_belt, model_file
        self._why_paused = "it was interrupted earlier" if progress.begun else None
        self._preparing = self._at_speed = self._operator_tells = False
        self._on_trial_model = False
        self._now = Situation(0.0, None, None, None, "the leg has not been heard yet")
        if progress.running:
            self.pause("the console started again")

    @property
    def trial(self) -> Trial | None:
        trials, index = self.progress.protocol.trials, self.progress.index
        return trials[index] if index < len(trials) else None

    @property
    def told_speed_mps(self) -> float | None:
        """The belt's speed, while only the operator's word gives it."""
        if self.trial and self._operator_tells and self._at_speed:
            return self.trial.stages[self.progress.stage].speed_mps
        return None

    def start(self, name: str | None = None) -> str:
        """Without a name: resumes, or starts the next. A named trial begins from its start."""
        progress = self.progress
        trial = self._startable(name)
        resuming = progress.begun and name is None
        if not resuming:
            progress.index = progress.protocol.trials.index(trial)
            progress.begun, progress.stage, progress.held_s = False, 0, 0.0
        progress.running, self._preparing, self._on_trial_model = True, True, False
        self.orders.extend(Order(action, True) for action in self._preparations(trial, resuming))
        return f"{'resuming' if resuming else 'starting'} trial {trial.name}"

    def pause(self, why: str) -> str:
        """Only the operator resumes, so that no belt starts by itself."""
        if not (self.progress.running and self.trial):
            raise InputError("no trial of the protocol is running")
        self._why_paused = why
        self._halt(actions.AddNote(text=f"trial {self.trial.name} paused: {why}"))
        return f"trial {self.trial.name} is paused"

    def confirm_speed(self) -> str:
        if not self._asks_at_speed():
            raise InputError("the protocol is not waiting to be told the belt's speed")
        self._operator_tells = self._at_speed = True
        return f"the belt is at {self.told_speed_mps:g} m/s"

    def closing_actions(self) -> list[actions.AnyAction]:
        """Gives the operator's own settings back."""
        progress = self.progress
        if progress.running:
            raise InputError("pause the trial before closing the protocol")
        closing: list[actions.AnyAction] = [order.action for order in self.orders]
        if self.trial and self._now.recording == self._recording_name(self.trial):
            closing.append(actions.EndTrial())
        assist = actions.SetAssist(assist=progress.assist_before)
        return [*closing, progress.learning_before, assist]

    def answered(self, order: Order, ok: bool, detail: str) -> None:
        if not (self.orders and self.orders[0] is order):
            return  # A pause has withdrawn it.
        self.orders.popleft()
        if order.essential and not ok:
            self.pause(detail)
        elif self._preparing and not self.orders:
            self._preparing, self.progress.begun, self._on_trial_model = False, True, True
            self._drive_belt()

    def step(self, now: Situation) -> None:
        progress, elapsed_s, self._now = self.progress, now.time_s - self._now.time_s, now
        # After a pause, a round may still end until the freeze is confirmed.
        self._on_trial_model &= progress.running or bool(self.orders)
        if self._on_trial_model and now.model_version is not None:
            progress.version = now.model_version
        if not (progress.running and self.trial):
            return
        if now.trouble:
            self.pause(now.trouble)
        elif not self._preparing:
            self._walk(self.trial, elapsed_s if 0 < elapsed_s <= LONGEST_STEP_S else 0.0)

    def state(self) -> ProtocolState:
        progress, trial = self.progress, self.trial
        state = ProtocolState(name=progress.name, title=progress.protocol.title)
        state.trials = tuple(
            PlannedTrial(
                name=each.name,
                title=each.title,
                done=each.name in progress.done,
                missing=self._lacks(each),
            )
            for each in progress.protocol.trials
        )
        if trial is None:
            state.status = "finished"
            state.cue = f"{self._belt_cue()}Finished: close the protocol to get your settings back."
            return state
        stage = trial.stages[progress.stage]
        state.trial, state.stage = trial.name, progress.stage
        state.speeds_mps = tuple(each.speed_mps for each in trial.stages)
        state.asks_at_speed = self._asks_at_speed()
        if self._preparing:
            state.status, state.cue = "preparing", "Setting up the trial."
        elif progress.running:
            state.status = "holding" if self._at_speed else "reaching"
            change = "The belt is going to" if self._drives_belt else "Set the treadmill to"
            state.cue = f"{'Hold' if self._at_speed else change} {stage.speed_mps:g} m/s."
            state.remaining_s = round(stage.hold_s - progress.held_s, 1)
        elif self._why_paused:
            state.status, state.cue = "paused", f"{self._belt_cue()}Paused: {self._why_paused}."
        else:
            state.status, state.cue = "ready", f"{self._belt_cue()}Start when the wearer is ready."
        return state

    def _startable(self, name: str | None) -> Trial:
        trials = {trial.name: trial for trial in self.progress.protocol.trials}
        trial = self.trial if name is None else trials.get(name)
        if self.progress.running:
            raise InputError("a trial is running: pause it first")
        if trial is None:
            raise InputError(f"name one of the trials: {', '.join(trials)}")
        if trial.name not in self.missing:
            raise InputError("the trial's model is still being checked: ask again")
        if why := self._lacks(trial) or self._now.trouble:
            raise InputError(f"trial {trial.name} cannot start: {why}")
        return trial

    def _lacks(self, trial: Trial) -> str | None:
        if trial.tests and trial.tests not in self.progress.done:
            return f"needs the model of trial {trial.tests}"
        return self.missing.get(trial.name)

    def _preparations(self, trial: Trial, resuming: bool) -> list[actions.AnyAction]:
        # Frozen first, so that nothing is learned between the model's arrival and the start.
        steps: list[actions.AnyAction] = [actions.SetLearning(frozen=True)]
        if self._now.tuning:  # A knee that changes under the wearer would confound the trial.
            steps.append(actions.Tune(do="pause"))
        wanted = self.progress.version if resuming else self.progress.done.get(trial.tests or "")
        if trial.restarts and not resuming:
            file = self._model_file(trial)
            steps.append(actions.RestartLearning(model=str(file) if file else None))
        elif wanted not in (None, self._now.model_version):
            steps.append(actions.RollBackModel(version=wanted))
        if trial.assist:
            steps.append(actions.SetAssist(assist=trial.assist))
        if not (resuming and self._now.recording == self._recording_name(trial)):
            steps.append(actions.StartTrial(name=self._recording_name(trial)))
        learning = actions.SetLearning(
            method=trial.method,
            balance_lambda=trial.balance_lambda,
            frozen=trial.frozen,
            frozen_speeds_mps=trial.frozen_speeds_mps,
        )
        return [*steps, learning]

    def _recording_name(self, trial: Trial) -> str:
        return f"{self.progress.name[:100]} {trial.name}"

    def _walk(self, trial: Trial, elapsed_s: float) -> None:
        progress, belt_mps = self.progress, self._now.belt_mps
        stage = trial.stages[progress.stage]
        progress.held_s += elapsed_s if self._at_speed else 0.0
        if not self._operator_tells:
            off_mps = float("inf") if belt_mps is None else abs(belt_mps - stage.speed_mps)
            self._at_speed = off_mps <= AT_SPEED_MPS
        if progress.held_s < stage.hold_s:
            return
        progress.stage, progress.held_s, self._at_speed = progress.stage + 1, 0.0, False
        if progress.stage < len(trial.stages):
            self._drive_belt()
            return
        progress.done[trial.name] = progress.version
        progress.index, progress.begun, progress.stage = progress.index + 1, False, 0
        self._why_paused = None
        self._halt(actions.EndTrial())

    def _drive_belt(self) -> None:
        if self._drives_belt and self.trial:
            speed_mps = self.trial.stages[self.progress.stage].speed_mps
            self.orders.append(Order(actions.DriveBelt(speed_mps=speed_mps), True))

    def _halt(self, last: actions.AnyAction) -> None:
        self.progress.running = self._preparing = self._at_speed = False
        self.orders = deque(order for order in self.orders if not order.essential)
        if self._drives_belt:
            self.orders.append(Order(actions.DriveBelt(speed_mps=0), False))
        self.orders.extend((Order(actions.SetLearning(frozen=True), False), Order(last, False)))

    def _asks_at_speed(self) -> bool:
        waiting = self.progress.running and not (self._preparing or self._at_speed)
        return waiting and (self._operator_tells or self._now.belt_mps is None)

    def _belt_cue(self) -> str:
        used = self.progress.done or self._why_paused
        return "Stop the treadmill. " if used and not self._drives_belt else ""
