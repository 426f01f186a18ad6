from pathlib import Path

import pytest

from gaitloop.errors import InputError
from gaitloop.messages import actions
from gaitloop.protocols.progress import Progress
from gaitloop.protocols.protocol import find_protocol, read_protocol
from gaitloop.protocols.runner import Runner, Situation
from gaitloop.settings import Settings

STEP_S = 0.25
GENERAL_PROFILE = dict.fromkeys((0.3, 0.5, 0.7, 0.9, 0.8, 0.6, 0.4), 20)


class Lab:
    """A fake clock, and services that do at once what they are told."""

    def __init__(self, drives_belt=True):
        self.time_s, self.belt_mps, self.version = 0.0, 0.0 if drives_belt else None, 0
        self.recording, self.trouble, self.refuses, self.frozen = None, None, (), False
        self.drives_belt, self.done, self.walked_s = drives_belt, [], {}
        self.load(
            Progress(
                name="paper",
                protocol=read_protocol(find_protocol(Settings(), "speed-paper")),
                learning_before=actions.SetLearning(method="default", frozen=False),
                assist_before="fixed",
            )
        )

    def load(self, progress):
        self.runner = Runner(progress, self.drives_belt, self.model_file)
        self.runner.missing = {trial.name: None for trial in progress.protocol.trials}
        self.wait(STEP_S)

    def model_file(self, trial):
        return Path(f"without {trial.withheld_mps}") if trial.withheld_mps else None

    def wait(self, seconds):
        for _ in range(round(seconds / STEP_S)):
            self.time_s += STEP_S
            if self.belt_mps and not self.trouble:
                self.walked_s[self.belt_mps] = self.walked_s.get(self.belt_mps, 0) + STEP_S
                self.version += not self.frozen
            self.runner.step(
                Situation(self.time_s, self.belt_mps, self.version, self.recording, self.trouble)
            )
            while self.runner.orders:
                order = self.runner.orders[0]
                ok = not isinstance(order.action, self.refuses)
                if ok:
                    self.obey(order.action)
                self.runner.answered(order, ok, "it would not")

    def obey(self, action):
        self.done.append(action)
        match action:
            case actions.DriveBelt():
                self.belt_mps = action.speed_mps
            case actions.SetLearning():
                self.frozen = action.frozen
            case actions.StartTrial():
                self.recording = action.name
            case actions.EndTrial():
                self.recording = None
            case actions.RestartLearning() | actions.RollBackModel():
                self.version += 1

    def run(self, name=None):
        self.done, self.walked_s = [], {}
        self.runner.start(name)
        self.finish()

    def finish(self):
        while self.runner.progress.running:
            self.wait(STEP_S)

    def ordered(self, kind):
        return [action for action in self.done if isinstance(action, kind)]

    @property
    def state(self):
        return self.runner.state()


def test_the_shipped_protocol_is_table_two():
    pretrained, kept = [None], []
    table = [("1", GENERAL_PROFILE, pretrained, True, ())]
    for number, pair in zip("234567", [(0.3, 0.4), (0.5, 0.6), (0.7, 0.8)] * 2, strict=True):
        model, frozen_at = (pretrained, pair) if number < "5" else ([f"without {pair}"], ())
        table.append((f"{number}a", GENERAL_PROFILE, model, False, frozen_at))
        table.append((f"{number}b", dict.fromkeys(pair, 15), kept, True, ()))
    table += [("8", GENERAL_PROFILE, pretrained, False, ()), ("9", GENERAL_PROFILE, kept, True, ())]
    lab = Lab()
    for name, holds_s, model, frozen, frozen_at in table:
        lab.run()
        assert lab.ordered(actions.StartTrial)[0].name == f"paper {name}"
        assert list(lab.walked_s) == list(holds_s)
        assert lab.walked_s == pytest.approx(holds_s, abs=STEP_S)
        assert [each.model for each in lab.ordered(actions.RestartLearning)] == model
        assert not lab.ordered(actions.RollBackModel)
        during = lab.ordered(actions.SetLearning)[1]
        assert (during.method, during.frozen, during.frozen_speeds_mps) == ("sp", frozen, frozen_at)
        assert frozen or during.balance_lambda == 0.6
        assist = "reference" if name == "1" else "estimate"
        assert lab.ordered(actions.SetAssist)[0].assist == assist
        assert (lab.belt_mps, lab.frozen, lab.recording) == (0, True, None)
    assert lab.state.status == "finished"


@pytest.mark.parametrize("interruption", ["stop", "restart"])
def test_an_interrupted_trial_waits_for_the_operator_and_goes_on_where_it_was(interruption):
    lab = Lab()
    lab.runner.start("8")
    lab.wait(25)
    if interruption == "stop":
        lab.trouble = "the leg was stopped"
        lab.wait(1)
        lab.trouble = None
    else:
        lab.load(Progress.model_validate_json(lab.runner.progress.model_dump_json()))
    lab.wait(60)
    assert (lab.state.status, lab.belt_mps, lab.frozen) == ("paused", 0, True)
    lab.runner.start()
    lab.finish()
    assert lab.walked_s == pytest.approx(GENERAL_PROFILE, abs=3 * STEP_S)
    assert len(lab.ordered(actions.RestartLearning)) == len(lab.ordered(actions.StartTrial)) == 1


def test_what_was_learned_during_a_pause_does_not_enter_the_trial():
    lab = Lab()
    lab.runner.start("8")
    lab.wait(5)
    lab.runner.pause("by the operator")
    lab.wait(1)
    lab.runner.start()
    lab.wait(5)
    assert not lab.ordered(actions.RollBackModel)
    lab.runner.pause("by the operator")
    lab.wait(1)
    paused_on, lab.frozen, lab.belt_mps = lab.version, False, 1.0
    lab.wait(5)
    lab.run()
    assert lab.ordered(actions.RollBackModel) == [actions.RollBackModel(version=paused_on)]


def test_a_test_trial_walks_on_the_model_that_its_trial_ended_with():
    lab = Lab()
    with pytest.raises(InputError, match="needs the model of trial 2a"):
        lab.runner.start("2b")
    lab.run("2a")
    trained = lab.version
    lab.run("3a")
    lab.run("2b")
    assert lab.ordered(actions.RollBackModel) == [actions.RollBackModel(version=trained)]


def test_a_missing_model_or_a_stopped_leg_refuses_the_start_before_anything_is_changed():
    lab = Lab()
    lab.runner.missing["5a"] = "needs a model"
    with pytest.raises(InputError, match="5a cannot start: needs a model"):
        lab.runner.start("5a")
    lab.trouble = "the leg is not armed"
    lab.wait(1)
    with pytest.raises(InputError, match="not armed"):
        lab.runner.start()
    assert not lab.done


def test_a_refused_preparation_pauses_the_trial_and_the_belt_never_starts():
    lab = Lab()
    lab.refuses = actions.SetAssist
    lab.run("2a")
    assert (lab.state.status, lab.state.cue) == ("paused", "Paused: it would not.")
    assert not lab.walked_s and lab.recording is None


def test_a_real_treadmill_is_cued_and_only_time_at_the_speed_counts():
    lab = Lab(drives_belt=False)
    lab.belt_mps = 0.0
    lab.runner.start()
    lab.wait(30)
    assert (lab.state.cue, lab.state.remaining_s) == ("Set the treadmill to 0.3 m/s.", 20)
    with pytest.raises(InputError):
        lab.runner.confirm_speed()
    for lab.belt_mps in (0.31, 0.4):
        lab.wait(5)
    assert (lab.state.status, lab.state.remaining_s) == ("reaching", 15)
    assert not lab.ordered(actions.DriveBelt)


def test_an_unmeasured_belt_goes_by_the_operators_word():
    lab = Lab(drives_belt=False)
    lab.runner.start()
    lab.wait(30)
    assert lab.state.asks_at_speed and lab.runner.told_speed_mps is None
    lab.runner.confirm_speed()
    lab.belt_mps = lab.runner.told_speed_mps
    lab.wait(19)
    assert (lab.belt_mps, lab.state.cue, lab.state.remaining_s) == (0.3, "Hold 0.3 m/s.", 1)
    lab.wait(2)
    assert lab.state.cue == "Set the treadmill to 0.5 m/s."
    assert lab.state.asks_at_speed and lab.runner.told_speed_mps is None


def test_closing_ends_the_recording_and_gives_the_operators_settings_back():
    lab = Lab()
    lab.runner.start()
    lab.wait(5)
    with pytest.raises(InputError, match="pause"):
        lab.runner.closing_actions()
    lab.runner.pause("by the operator")
    lab.wait(1)
    assert lab.runner.closing_actions() == [
        actions.EndTrial(),
        actions.SetLearning(method="default", frozen=False),
        actions.SetAssist(assist="fixed"),
    ]
