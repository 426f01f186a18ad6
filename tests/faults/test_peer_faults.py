"""Everything off the control path can die, freeze or run out of disk in mid-walk."""

import resource
import signal

import pytest

from gaitloop import roster
from gaitloop.messages.learning import LearningState, RoundReport
from gaitloop.messages.leg import Health, ImpedanceCommand, SensorFrame, SpeedEstimate
from gaitloop.messages.tuning import KneeStride
from gaitloop.messages.visit import TrialState
from gaitloop.store.connection import connect
from gaitloop.store.models import ModelStore, starting_model
from tests.system.rig import assert_upright, running, walking

SERVICES = tuple(name for name in roster.SERVICES if name != "console")
PEERS = ("redis", *(name for name in SERVICES if name not in ("sensor", "controller")))
VARIED = {"GAITLOOP_SIM_PROFILE": "0.9:10,0.6:10,1.1:10"}


@pytest.fixture(scope="module")
def rig(tmp_path_factory):
    folder = tmp_path_factory.mktemp("peers")
    with running(folder, SERVICES, VARIED, method="conventional", labels="reference") as rig:
        rig.until(SensorFrame, walking)
        rig.until(RoundReport, lambda report: report.accepted)
        yield rig


def assert_all_is_well_again(rig, before):
    rig.catch_up()
    for service in SERVICES:
        rig.until(Health, lambda health, s=service: (health.service, health.state) == (s, "ok"))
    now = rig.until(LearningState)
    assert now.model_version >= before.model_version
    assert now.strides >= before.strides
    assert all(now.bins[speed] >= held for speed, held in before.bins.items())
    rig.until(RoundReport, lambda report: report.round > now.rounds)
    rig.until(SpeedEstimate, lambda estimate: estimate.model_version >= now.model_version)
    rig.until(KneeStride)
    recorded = rig.until(TrialState)
    rig.until(TrialState, lambda trial: trial.frames != recorded.frames)
    assert ModelStore(connect(rig.settings, 60)).latest_version("tester") >= now.model_version
    assert starting_model(rig.settings, "tester")[1] >= now.model_version
    counts = rig.counts()
    assert counts["missed_ticks"] == counts["fallback_ticks"] == 0
    assert_upright(rig)


@pytest.mark.parametrize("peer", PEERS)
def test_control_never_waits_on_a_frozen_then_killed_peer_and_all_recovers(rig, peer):
    before, process = rig.until(LearningState), rig.process(peer)
    for ending in (signal.SIGCONT, signal.SIGKILL):
        process.send_signal(signal.SIGSTOP)
        assert all(frame.armed and not frame.fallback for frame in rig.walk(400))
        if peer == "predictor":
            assert rig.until(ImpedanceCommand).estimate_mps is None
        process.send_signal(ending)
        assert_all_is_well_again(rig, before)


@pytest.mark.skipif(not hasattr(resource, "prlimit"), reason="needs Linux's prlimit")
def test_a_full_disk_is_reported_and_costs_neither_control_nor_learning(rig):
    def allow_files_of(size):
        for service in SERVICES:
            limits = (size, resource.RLIM_INFINITY)
            resource.prlimit(rig.process(service).pid, resource.RLIMIT_FSIZE, limits)

    allow_files_of(0)
    for service in ("recorder", "backward-estimator"):
        rig.until(Health, lambda h, s=service: (h.service, h.state) == (s, "failing"))
    rig.until(RoundReport)
    before = rig.until(LearningState)
    allow_files_of(resource.RLIM_INFINITY)
    assert_all_is_well_again(rig, before)
