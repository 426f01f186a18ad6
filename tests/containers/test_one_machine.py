"""compose.yaml alone. The tests share one walk."""

import json
import urllib.request

import pytest

from gaitloop.messages.learning import RoundReport
from gaitloop.messages.leg import Health, LegInfo
from gaitloop.messages.visit import TrialState
from tests.containers.compose import TAG, Bus, Host, docker, eventually, run
from tests.lab_kit import recorded_frames


@pytest.fixture(scope="module")
def host(tmp_path_factory, walk_settings):
    folder = tmp_path_factory.mktemp("machine")
    with Host(folder, "gaitloop-test-machine", **walk_settings).up() as host:
        yield host


@pytest.fixture(scope="module")
def bus(host):
    return Bus(host)


def inspect(container):
    return json.loads(docker("inspect", container))[0]


def test_every_service_comes_up_and_a_round_is_trained(host, bus, walk_settings):
    assert len(host.containers()) == 10
    bus.until(RoundReport)
    assert "armed" in host.gaitloop("status")
    address = f"http://localhost:{walk_settings['GAITLOOP_CONSOLE_PORT']}"
    assert address in host.gaitloop("console")
    with urllib.request.urlopen(address) as page:
        assert page.status == 200


def test_nothing_is_root_and_only_the_console_listens_and_on_loopback(host):
    for container in map(inspect, host.containers()):
        assert docker("exec", container["Id"], "id", "-u") == "999"
        published = [
            each for port in container["NetworkSettings"]["Ports"].values() for each in port or ()
        ]
        if container["Config"]["Labels"]["com.docker.compose.service"] == "console":
            assert [each["HostIp"] for each in published] == ["127.0.0.1"]
        else:
            assert container["HostConfig"]["NetworkMode"] == "none"
    assert host.compose("exec", "-T", "sensor", "stat", "-c", "%a", "/run/gaitloop") == "700"


@pytest.mark.parametrize("image", ["edge", "tools"])
def test_only_the_trainers_image_has_torch(image):
    packages = docker("run", "--rm", "--network=none", f"gaitloop-{image}:{TAG}", "pip", "list")
    assert "gaitloop" in packages
    assert "torch" not in packages


@pytest.mark.parametrize(
    "service", ["recorder", "backward-estimator", "irl-tuner", "cl-trainer", "console", "redis"]
)
def test_a_service_is_swapped_in_mid_walk(host, service):
    (old,) = map(inspect, host.containers(service))
    host.admin("swap", service, "--set", "NOTE=a=b", "--probation", "1")
    (new,) = map(inspect, host.containers(service))
    assert new["Id"] != old["Id"]
    assert set(new["Config"]["Env"]) == {*old["Config"]["Env"], "NOTE=a=b"}
    assert (new["Name"], new["HostConfig"]) == (old["Name"], old["HostConfig"])


def test_the_swaps_lost_no_frame(host, bus):
    # A copy of the file that is being written may be torn, so begin another, and leave that out.
    host.gaitloop("start-trial", "open")
    bus.until(TrialState, lambda trial: trial.name == "open" and trial.frames > 300)
    runs = host.copy_data("data") / "runs"
    next(runs.glob("*_open.mcap")).unlink()
    ticks = [frame.tick for frame in recorded_frames(runs)]
    assert ticks == list(range(len(ticks)))
    assert len(list(runs.glob("*.mcap"))) == 2


@pytest.mark.parametrize(
    ("service", "setting", "reason"),
    [
        ("controller", "GAITLOOP_CPU=third", "cpu"),  # ends at once
        ("irl-tuner", "GAITLOOP_TUNER_TARGET=absent.csv", "absent.csv"),  # once it is in charge
        ("recorder", "GAITLOOP_OUT_DIR=/read-only", "cannot write"),  # stays, but unwell
        ("console", "GAITLOOP_CONSOLE_PORT=none", "port"),  # after the old one made way
    ],
)
def test_an_unwell_replacement_is_rolled_back(host, bus, service, setting, reason):
    old = host.containers(service)
    swap = host.admin("swap", service, "--set", setting, "--patience", "40", check=False)
    assert swap.returncode == 1
    assert reason in swap.stderr
    assert "kept the old one" in swap.stderr
    assert host.containers(service) == old
    bus.until(Health, lambda h: (h.service, h.state, h.in_charge) == (service, "ok", True))


@pytest.mark.parametrize(
    ("arguments", "reason"),
    [
        (["sensor"], "cannot be swapped"),
        (["predicter"], "try backward-estimator"),
        (["predictor", "--image", "gaitloop-absent"], "no image gaitloop-absent"),
        (["predictor", "--project", "gaitloop-test-absent"], "no project"),
    ],
)
def test_a_swap_that_cannot_be_is_refused(host, arguments, reason):
    before = host.containers()
    swap = host.admin("swap", *arguments, check=False)
    assert swap.returncode == 1
    assert reason in swap.stderr
    assert host.containers() == before


def test_the_swaps_and_rollbacks_dropped_nobody(bus):
    counts = bus.until(LegInfo).counts
    assert (counts["falls"], counts["buckles"], counts["fallback_ticks"]) == (0, 0, 0)


def test_the_broker_is_swapped_in_mid_walk(host, bus):
    old = bus.until(Health, lambda health: health.service == "broker")
    host.admin("swap", "broker", "--probation", "1")
    assert bus.until(Health, lambda health: health.service == "broker").boot_id != old.boot_id
    assert bus.until(LegInfo).counts["fallback_ticks"] == 0


def test_a_frozen_loop_is_noticed_and_started_again(host, bus):
    frozen = bus.until(Health, lambda health: health.service == "irl-tuner")
    (container,) = host.containers("irl-tuner")
    docker("exec", container, "sh", "-c", f"kill -STOP {frozen.pid}")
    eventually(
        lambda: "frozen" in run("docker", "exec", container, "gaitloop-health", check=False).stdout
    )
    bus.until(Health, lambda h: h.service == "irl-tuner" and h.boot_id != frozen.boot_id)


def test_a_sensor_that_dies_comes_back_disarmed(host, bus):
    sensor = bus.until(Health, lambda health: health.service == "sensor")
    (container,) = host.containers("sensor")
    run("docker", "exec", container, "sh", "-c", f"kill -KILL {sensor.pid}", check=False)
    eventually(lambda: inspect(container)["RestartCount"] and inspect(container)["State"]["Pid"])
    info = Bus(host).until(LegInfo)
    assert not info.armed
    assert "started again" in info.fault
