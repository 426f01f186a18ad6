"""Swaps in mid-walk, by the logic of `gaitloop swap`, with processes in place of containers."""

import os
import sys

import pytest

from gaitloop.control.impedance import Phase
from gaitloop.errors import InputError
from gaitloop.lab.swap import Condition, Swap
from gaitloop.live.stack import Child
from gaitloop.messages.actions import StartTrial
from gaitloop.messages.leg import Health, ImpedanceCommand, SensorFrame, SpeedEstimate
from gaitloop.messages.visit import TrialState
from tests.lab_kit import handovers, recorded_frames, shown_in_docs
from tests.system.rig import FAST_PATH, HANG_S, assert_upright, running, walking

WALK = {"GAITLOOP_SIM_PROFILE": "1.1:3600"}


class Process:
    def __init__(self, rig, name, command=None, **variables):
        self.rig, self.name, self.command, self.variables = rig, name, command, variables
        self.child = rig.stack.children.get(name)

    def start(self):
        variables = os.environ | self.rig.settings.variables() | self.variables
        log = self.rig.settings.out_dir / "logs" / f"{self.name}.log"
        self.child = self.rig.stack.children[self.name] = Child(self.command, variables, log, 0)

    def stop(self):
        self.rig.stack.end_children(self.name)

    def condition(self):
        if self.child.process.poll() is not None:
            return Condition(False, self.child.last_words(), ended=True)
        said = [each for each in self.rig.heard[Health] if each.pid == self.child.process.pid]
        if not said:
            return Condition(False)
        return Condition(said[-1].state == "ok", said[-1].detail, said[-1])


def second(rig, service, **variables):
    command = [sys.executable, "-m", "gaitloop.serve", service]
    return Process(rig, f"new-{service}", command, **variables)


def swap(rig, service, new):
    old = Process(rig, service)
    rig.restarting = False
    rig.until(Health, lambda health: health.pid == old.child.process.pid and health.in_charge)
    Swap(service, old, new, True, HANG_S, 0, sleep=lambda _: rig.walk(30)).run()
    assert old.condition().ended
    assert not new.condition().ended


def test_the_controller_and_the_predictor_of_the_docs_take_over_at_heel_strike(tmp_path):
    (tmp_path / "predictor.py").write_text(shown_in_docs("python"))
    with running(tmp_path, FAST_PATH, WALK) as rig:
        rig.until(SensorFrame, walking)
        start = len(rig.frames)
        with pytest.raises(InputError, match=r"new controller ended: .*cpu.*; kept the old one"):
            swap(rig, "controller", second(rig, "controller", GAITLOOP_CPU="third"))
        swap(rig, "controller", second(rig, "controller"))
        own = Process(rig, "own", [sys.executable, tmp_path / "predictor.py"])
        swap(rig, "predictor", own)
        rig.walk(100)
        assert_upright(rig)
        frames, last_command = rig.frames[start:], rig.heard[ImpedanceCommand][-1]

    assert not any(frame.fallback for frame in frames)
    by_tick = {frame.tick: frame for frame in frames}
    for holder in ("controller_id", "predictor_id"):
        (first,) = handovers(frames, holder)
        assert (by_tick[first.tick - 1].phase, first.phase) == (
            Phase.SWING_EXTENSION,
            Phase.STANCE_FLEXION,
        )
    # The sensor passes on each command that it obeys.
    obeyed = [command for command in rig.heard[ImpedanceCommand] if command.tick in by_tick]
    assert len({command.tick for command in obeyed}) == len(obeyed) > 0.9 * len(frames)
    assert all(command.boot_id == by_tick[command.tick].controller_id for command in obeyed)

    assert rig.heard[SpeedEstimate][-1].raw_speed_mps is None  # Ours would give one.
    assert last_command.estimate_mps == pytest.approx(1.1, abs=0.15)


def test_a_trial_loses_and_repeats_no_frame_when_the_recorder_is_swapped(tmp_path):
    with running(tmp_path, ("broker", "sensor", "controller", "recorder"), WALK) as rig:
        rig.walk(10)
        rig.do(StartTrial(name="level"))
        swap(rig, "recorder", second(rig, "recorder"))
        rig.walk(10)
        assert rig.until(TrialState).name == "level"
        last_tick = rig.frames[-1].tick

    ticks = [frame.tick for frame in recorded_frames(rig.settings.out_dir)]
    assert ticks == list(range(len(ticks)))
    assert ticks[-1] >= last_tick
    assert len(list(rig.settings.out_dir.glob("*_level*.mcap"))) == 2
