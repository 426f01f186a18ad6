"""The backward-estimator's keeper and dispatcher, on a real Redis and on the one `run` bundles."""

import os
import socket
import subprocess
import sys

import pytest
import redis
from redis.backoff import ConstantBackoff
from redis.retry import Retry

from gaitloop.errors import InputError
from gaitloop.files import draft_folder
from gaitloop.messages.leg import Health, LegInfo
from gaitloop.profile import Wearer
from gaitloop.settings import Settings
from gaitloop.store import learning_jobs, learning_profile
from gaitloop.store.learning_jobs import JobQueue
from gaitloop.store.models import ModelStore, starting_model
from gaitloop_services.backward_estimator.dispatcher import ROUND_LIMIT_S, Dispatcher
from gaitloop_services.backward_estimator.keeper import Keeper
from tests.unit.learning import kit
from tests.unit.learning.kit import says, speed_said, stride, whole_round
from tests.unit.learning.test_learner import ManyRates


@pytest.fixture(scope="module", params=["redis-server", "fakeredis"])
def server(request, tmp_path_factory):
    with socket.create_server(("127.0.0.1", 0)) as probe:
        port = probe.getsockname()[1]
    command = {
        "redis-server": ["redis-server", "--bind", "127.0.0.1", "--save", "", "--port"],
        "fakeredis": [sys.executable, "-m", "gaitloop.store.stand_in"],
    }[request.param]
    folder = tmp_path_factory.mktemp("redis")
    with subprocess.Popen([*command, str(port)], cwd=folder, stdout=subprocess.DEVNULL) as process:
        try:
            yield redis.Redis("127.0.0.1", port, retry=Retry(ConstantBackoff(0.1), 600))
        finally:
            process.kill()


@pytest.fixture
def client(server):
    server.flushall()
    return server


@pytest.fixture
def settings(tmp_path):
    kit.constant_model(0.5).save(tmp_path / "start")
    return Settings(profiles_dir=tmp_path, model=tmp_path / "start", method="conventional")


def keeper(settings, client, wearer="ada", visit="monday", channels=kit.CHANNELS):
    about = {"source": "the leg", "hardware": "sim", "bears_a_person": False}
    leg = LegInfo(**about, channels=channels, wearer=Wearer(id=wearer), boot_id=visit)
    return Keeper(settings, "80-20", client, leg)


def learn(kept, speed_mps, disk=True):
    whole_round(kept.learner, 0.8, speed_mps)
    kept.changed(kept.saved.leg_boot_id)
    if disk:
        kept.save_to_disk()
    kept.save_to_redis()
    return kept


def test_a_returning_wearer_goes_on_and_another_starts_clean(settings, client):
    learn(keeper(settings, client), 0.7)
    client.flushall()
    back, other = (keeper(settings, client, name, "friday").learner for name in ("ada", "bo"))
    assert (back.version, speed_said(back.model), back.state("imu").bins) == (1, 0.7, {"0.8": 3})
    assert (other.version, speed_said(other.model), other.state("imu").bins) == (0, 0.5, {})
    model, version = starting_model(settings.model_copy(update={"model": None}), "ada")
    assert (speed_said(model), version) == (0.7, 1)


def test_a_restart_keeps_the_operators_freeze_but_a_new_visit_does_not(settings, client):
    kept = keeper(settings, client)
    kept.learner.control(frozen=True, method="sp")
    kept.changed("monday")
    kept.save_to_disk()
    same, later = (keeper(settings, client, visit=day).learner for day in ("monday", "friday"))
    assert (same.state("imu").frozen, same.state("imu").method) == (True, "sp")
    assert (later.state("imu").frozen, later.state("imu").method) == (False, "conventional")


def test_another_model_begins_anew_and_the_earlier_files_stay(settings, client, tmp_path):
    learn(keeper(settings, client), 0.7)
    kit.constant_model(0.3).save(settings.model)
    assert starting_model(settings, "ada")[1] == 2
    anew = keeper(settings, client)
    anew.save_to_disk()
    assert (anew.learner.version, speed_said(anew.learner.model)) == (2, 0.3)
    assert anew.learner.state("imu").bins == {}
    assert speed_said(kit.SpeedModel.load(tmp_path / "ada/earlier-1/model.safetensors")) == 0.7
    assert (tmp_path / "ada/earlier-1/learning/state.json").exists()


def test_a_model_for_another_leg_is_refused_and_nothing_is_moved(settings, client, tmp_path):
    learn(keeper(settings, client), 0.7)
    kit.constant_model(0.3).save(settings.model)
    with pytest.raises(InputError, match=r"the leg lacks channels .*foot_acc_x"):
        keeper(settings, client, channels=kit.CHANNELS[:6])
    assert not (tmp_path / "ada/earlier-1").exists()


def test_a_redis_that_comes_back_empty_is_filled_again(settings, client):
    kept, models = learn(keeper(settings, client), 0.7), ModelStore(client)
    client.flushall()
    assert models.latest_version("ada") is None
    kept.save_to_redis()
    assert speed_said(models.get("ada", models.latest_version("ada"))) == 0.7
    assert speed_said(models.get("ada", 0)) == 0.5


def test_what_a_full_disk_refused_is_found_in_redis(settings, client, monkeypatch):
    kept = learn(keeper(settings, client), 0.6)
    learn(kept, 0.7, disk=False)
    with monkeypatch.context() as patch, pytest.raises(OSError, match="No space"):
        patch.setattr(learning_profile, "write_atomically", write_to_a_full_disk)
        kept.save_to_disk()
    assert speed_said(starting_model(settings, "ada")[0]) == 0.6
    keeper(settings, client).save_to_disk()
    assert speed_said(starting_model(settings, "ada")[0]) == 0.7


def write_to_a_full_disk(*_):
    raise OSError(28, "No space left on device")


def test_a_visit_clears_old_drafts_but_not_a_write_under_way(settings, client, tmp_path):
    learn(keeper(settings, client), 0.7)
    ada = tmp_path / "ada"
    with (
        draft_folder(ada) as old,
        draft_folder(ada / "learning") as inner,
        draft_folder(ada) as new,
    ):
        for path in (old, inner, ada / "learning"):
            os.utime(path, (0, 0))
        assert speed_said(keeper(settings, client).learner.model) == 0.7
        assert [str(path) for path in ada.rglob(".*")] == [new]
        assert (ada / "learning/state.json").exists()


def test_a_deleted_profile_is_not_brought_back_by_redis(settings, client, tmp_path):
    learn(keeper(settings, client), 0.7)
    (tmp_path / "ada").rename(tmp_path / "binned")
    learner = keeper(settings, client).learner
    assert (speed_said(learner.model), learner.version) == (0.5, 2)


@pytest.mark.parametrize(
    ("old", "new", "line"),
    [('"format_version":1', '"format_version":2', "newer gaitloop"), ('"bins"', "{", "damaged")],
)
def test_an_unreadable_profile_is_refused_in_one_line(settings, client, tmp_path, old, new, line):
    learn(keeper(settings, client), 0.7)
    state = tmp_path / "ada/learning/state.json"
    state.write_text(state.read_text().replace(old, new))
    with pytest.raises(InputError, match=line):
        keeper(settings, client)


def test_strides_that_left_the_bins_leave_both_stores(settings, client, tmp_path):
    kept = keeper(settings, client)
    kept.learner.memory.lessons.coreset.capacity = 2
    for number in range(40):
        kept.learner.add_stride(stride(0.8, number))
        kept.changed("monday")
        kept.save_to_disk()
        kept.save_to_redis()
    parts = [name for name in client.hkeys("gaitloop:ada:learning") if name.startswith(b"part")]
    assert len(parts) == len(list((tmp_path / "ada/learning").iterdir())) - 1 <= 12 + 2 + 1


class Rounds:
    """A learner with a round due, its dispatcher on a clock of our own, and the trainers' end."""

    def __init__(self, client, trainers=1):
        self.learner, self.refusals, self.now_s = kit.learner(adaptation=ManyRates()), [], 0.0
        self.queue = JobQueue(client)
        self.dispatcher = Dispatcher(self.queue, self.refusals.append, lambda: self.now_s)
        for number in range(trainers):
            self.dispatcher.hear(Health(service="cl-trainer", pid=1, boot_id=str(number)))
        self.begin()

    def begin(self):
        for _ in range(3):
            self.learner.add_stride(stride(0.8))
        assert not self.dispatcher.advance(self.learner)

    def claims(self):
        return [claim for _ in range(6) if (claim := self.queue.claim(1))]

    def finish(self, claims, result):
        for claim in claims:
            self.queue.finish(claim, result)
        return self.dispatcher.advance(self.learner)


def test_each_trainer_gets_a_candidate_and_nothing_stays_queued(client):
    rounds = Rounds(client, trainers=3)
    assert rounds.finish(rounds.claims(), says(0.8).to_bytes())
    assert rounds.learner.end_round().candidates == 3
    assert rounds.queue.collect() == ([], 0)
    assert client.xpending(learning_jobs.JOBS, learning_jobs.GROUP)["pending"] == 0


def test_a_silent_trainers_job_is_reclaimed_and_its_late_answer_ignored(client, monkeypatch):
    rounds = Rounds(client)
    with monkeypatch.context() as patch:
        patch.setattr(learning_jobs, "RECLAIM_AFTER_MS", 10**9)
        abandoned = rounds.claims()
    monkeypatch.setattr(learning_jobs, "RECLAIM_AFTER_MS", 0)
    for _ in abandoned:
        done = rounds.finish([rounds.queue.claim(1)], says(0.7).to_bytes())
    assert done
    rounds.learner.end_round()
    rounds.begin()
    assert not rounds.finish(abandoned, says(0.8).to_bytes())
    assert (rounds.learner.end_round(), speed_said(rounds.learner.model)) == (None, 0.7)


def test_jobs_that_redis_lost_are_queued_again(client):
    rounds = Rounds(client)
    client.flushall()
    assert not rounds.dispatcher.advance(rounds.learner)
    assert rounds.finish(rounds.claims(), says(0.7).to_bytes())
    assert rounds.learner.end_round().accepted


@pytest.mark.parametrize("result", [b"garbage", b"", says(float("nan")).to_bytes()], ids=len)
def test_a_bad_result_is_refused_and_counted(client, result):
    rounds = Rounds(client)
    assert rounds.finish(rounds.claims(), result)
    assert (len(rounds.refusals), rounds.learner.end_round(), rounds.learner.version) == (
        2,
        None,
        0,
    )


def test_without_trainers_rounds_time_out_and_jobs_do_not_pile_up(client):
    rounds = Rounds(client)
    for _ in range(3):
        rounds.now_s += ROUND_LIMIT_S + 1
        assert rounds.dispatcher.advance(rounds.learner)
        rounds.learner.end_round()
        rounds.begin()
    assert client.xlen(learning_jobs.JOBS) <= 2
    assert rounds.dispatcher.trainers() == 0
