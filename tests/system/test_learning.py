import shutil

from gaitloop.messages.actions import (
    ChooseWearer,
    RestartLearning,
    RollBackModel,
    SetLearning,
    Stop,
)
from gaitloop.messages.learning import LearningState, RoundReport
from gaitloop.messages.leg import LegInfo, SpeedEstimate
from gaitloop.store.models import starting_model
from tests.system.rig import FAST_PATH, running
from tests.unit.learning.kit import constant_model

SERVICES = (*FAST_PATH, "backward-estimator", "cl-trainer")
WALK = {"GAITLOOP_SIM_PROFILE": "0.9:3600"}


def test_learning_goes_on_through_kills_and_obeys_the_operator(tmp_path):
    start = tmp_path / "start.safetensors"
    constant_model(0.3).save(start)  # every round improves on it
    settings = {"model": start, "method": "conventional", "assist": "reference"}
    with running(tmp_path, SERVICES, WALK, **settings) as rig:
        first = rig.until(RoundReport, lambda report: report.accepted)
        rig.until(SpeedEstimate, lambda estimate: estimate.model_version >= first.model_version)

        rig.do(SetLearning(method="sp", balance_lambda=0.3))
        rig.process("backward-estimator").kill()
        rig.process("redis").kill()
        redis_command = rig.process("redis").args
        shutil.rmtree(f"{redis_command[redis_command.index('--dir') + 1]}/appendonlydir")
        later = rig.until(RoundReport, lambda r: r.accepted and r.boot_id != first.boot_id)
        assert later.model_version > first.model_version
        assert later.round > first.round
        assert later.balance_lambda == 0.3
        rig.until(SpeedEstimate, lambda estimate: estimate.model_version >= later.model_version)

        rig.do(SetLearning(frozen=True))
        assert "No such file" in rig.ask(RestartLearning(model=str(tmp_path / "absent"))).detail
        assert "rolled back to model 0" in rig.do(RollBackModel(version=0)).detail
        rig.until(SpeedEstimate, lambda estimate: abs(estimate.raw_speed_mps - 0.3) < 1e-6)
        kept = rig.until(LearningState, lambda state: state.frozen)
        assert starting_model(rig.settings, "tester")[1] > later.model_version
        assert sum(kept.bins.values()) >= 6


def test_a_new_wearer_has_nothing_of_the_last_one(tmp_path):
    constant_model(0.3).save(tmp_path / "start.safetensors")
    settings = {"model": tmp_path / "start.safetensors", "method": "sp", "assist": "reference"}
    with running(tmp_path, SERVICES[:-1], WALK, **settings) as rig:
        rig.until(LearningState, lambda state: state.strides >= 2)
        rig.do(SetLearning(frozen=True))
        strides = rig.until(LearningState, lambda state: state.frozen).strides
        choose(rig, "other")
        other = rig.until(LearningState, lambda state: state.wearer_id == "other")
        assert (other.strides, other.bins, other.coreset_strides, other.frozen) == (0, {}, 0, False)
        choose(rig, "tester")
        assert rig.until(LearningState, lambda s: s.wearer_id == "tester").strides == strides


def choose(rig, wearer_id):
    rig.do(Stop())
    rig.until(LegInfo, lambda _: rig.ask(ChooseWearer(id=wearer_id)).ok)
