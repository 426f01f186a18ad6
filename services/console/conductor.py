"""Runs the wearer's protocol against the services, and keeps its progress."""

import time
from concurrent.futures import Future, ThreadPoolExecutor
from functools import partial
from pathlib import Path

from gaitloop.bus.client import ask
from gaitloop.bus.node import Node
from gaitloop.errors import InputError
from gaitloop.every import Every
from gaitloop.files import write_atomically
from gaitloop.live.watch import Watch
from gaitloop.messages.actions import Ack, DirectProtocol, SetLearning
from gaitloop.messages.learning import LearningState
from gaitloop.messages.leg import BeltSpeed, LegInfo, SensorFrame
from gaitloop.messages.tuning import TuningState
from gaitloop.messages.visit import ProtocolState, TrialState
from gaitloop.profile import Profile
from gaitloop.protocols.models import missing_model, model_file
from gaitloop.protocols.progress import Progress, read_progress
from gaitloop.protocols.protocol import find_protocol, read_protocol
from gaitloop.protocols.runner import Order, Runner, Situation

PATIENCE_S = 5.0
"""A service that is silent for longer pauses the trial."""


def situation(watch: Watch) -> Situation:
    frame, learning, trial = (
        watch.latest(SensorFrame, PATIENCE_S),
        watch.latest(LearningState, PATIENCE_S),
        watch.latest(TrialState, PATIENCE_S),
    )
    if frame is None:
        return Situation(0.0, None, None, None, "the leg is silent")
    if not frame.armed:
        trouble = "the leg was stopped" if frame.fault else "the leg is not armed"
    elif trial is None or learning is None:
        trouble = f"the {'backward-estimator' if trial else 'recorder'} is silent"
    else:
        trouble = None
    version = learning.model_version if learning else None
    recording, tuner = trial.name if trial else None, watch.fresh(TuningState)
    tuning = tuner is not None and tuner.state == "tuning"
    return Situation(frame.time_s, frame.speed_ref_mps, version, recording, trouble, tuning)


class Conductor:
    """Serves one wearer. Whatever waits on a service is done on other threads."""

    def __init__(self, node: Node, leg: LegInfo) -> None:
        self.wearer_id = leg.wearer.id
        self._node, self._settings, self._leg = node, node.settings, leg
        self._profile = Profile(node.settings.profiles_dir, leg.wearer.id)
        self._file = self._profile.folder / "protocol.json"
        self._asker, self._checker = ThreadPoolExecutor(1), ThreadPoolExecutor(1)
        self._asking: tuple[Order, Future[Ack]] | None = None
        self._checking: Future[None] | None = None
        self._check, self._save, self._tell = Every(2.0), Every(1.0), Every(0.1)
        self._runner: Runner | None = None
        self._saved = b""
        self.problem: str | None = None
        try:
            if progress := read_progress(self._file):
                self._run(progress)
        except (InputError, OSError) as error:
            self.problem = str(error)

    def close(self) -> None:
        """What is still to be asked must not reach the next wearer."""
        self._keep()
        for threads in (self._asker, self._checker):
            threads.shutdown(wait=False, cancel_futures=True)

    def state(self) -> ProtocolState:
        return self._runner.state() if self._runner else ProtocolState()

    def step(self, watch: Watch) -> None:
        if (runner := self._runner) is None:
            return
        was_running = runner.progress.running
        runner.step(situation(watch))
        if self._asking and self._asking[1].done():
            (order, answer), self._asking = self._asking, None
            runner.answered(order, answer.result().ok, answer.result().detail)
        if runner.orders and not self._asking:
            order = runner.orders[0]
            self._asking = order, self._asker.submit(ask, self._settings, order.action)
        if (speed_mps := runner.told_speed_mps) is not None and self._tell.due():
            self._node.publish(BeltSpeed(speed_mps=speed_mps))
        if self._check.due() and (self._checking is None or self._checking.done()):
            self._checking = self._checker.submit(self._check_models, runner)
        if self._save.due() or was_running != runner.progress.running:
            self._keep()

    def carry_out(self, action: DirectProtocol, watch: Watch) -> str:
        try:
            if action.do == "open":
                return self._open(action.name or "", watch)
            if (runner := self._runner) is None:
                raise InputError("no protocol is open: open one first")
            if action.do == "close":
                return self._close(runner)
        except OSError as error:
            raise InputError(f"{error.filename}: {error.strerror}") from None
        self.step(watch)
        if action.do == "start":
            return runner.start(action.name)
        return runner.pause("by the operator") if action.do == "pause" else runner.confirm_speed()

    def _open(self, name: str, watch: Watch) -> str:
        if self._runner:
            raise InputError(f"close {self._runner.progress.name} before opening another protocol")
        read_progress(self._file)  # One that cannot be read is not written over either.
        path = find_protocol(self._settings, name)
        protocol = read_protocol(path)
        frame, learning = watch.latest(SensorFrame), watch.fresh(LearningState)
        if frame is None or learning is None:
            raise InputError("the leg or the backward-estimator is silent: see `gaitloop status`")
        done = f"opened {path.stem}"
        if any(trial.restarts for trial in protocol.trials) and self._profile.model_file.exists():
            kept = self._dated("model-before-protocol", ".safetensors")
            write_atomically(kept, self._profile.model_file.read_bytes())
            done += f"; the wearer's model is kept in their profile as {kept.name}"
        own = learning.model_dump(include=SetLearning.model_fields.keys() - {"kind"})
        self._run(
            Progress(
                name=path.stem,
                protocol=protocol,
                learning_before=SetLearning(**own),
                assist_before=frame.assist,
            )
        )
        self._keep()
        return done

    def _close(self, runner: Runner) -> str:
        closing = runner.closing_actions()
        self._keep()
        self._file.rename(self._dated("protocol-closed", ".json"))
        self._runner, self._saved = None, b""
        for action in closing:
            self._asker.submit(ask, self._settings, action)
        return f"closed {runner.progress.name}"

    def _run(self, progress: Progress) -> None:
        self._runner = Runner(
            progress, self._leg.source == "sim", partial(model_file, self._settings)
        )
        self._checking = self._checker.submit(self._check_models, self._runner)

    def _check_models(self, runner: Runner) -> None:
        runner.missing = {
            trial.name: missing_model(self._settings, trial, self._leg.bears_a_person)
            for trial in runner.progress.protocol.trials
        }

    def _dated(self, stem: str, suffix: str) -> Path:
        return self._profile.folder / f"{stem}-{time.strftime('%Y%m%d-%H%M%S')}{suffix}"

    def _keep(self) -> None:
        if self._runner is None:
            return
        content = self._runner.progress.model_dump_json(indent=1).encode()
        try:
            if content != self._saved:
                write_atomically(self._file, content)
            self._saved, self.problem = content, None
        except OSError as error:
            self.problem = f"cannot keep the protocol's progress in {self._file}: {error.strerror}"
