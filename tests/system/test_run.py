"""`gaitloop run`, as a user starts it."""

import json
import os
import signal
import socket
import subprocess
import sys
import tempfile
from pathlib import Path

import numpy as np
import psutil
import pytest

from gaitloop.legs.simulated.belt import parse_profile
from gaitloop.legs.simulated.closed_loop import simulate_walk
from gaitloop.profile import Wearer
from gaitloop.recordings.read import read_recording
from gaitloop.recordings.recording import Recording
from gaitloop.recordings.write import write_parquet
from gaitloop.speed.model import SpeedModel
from tests.faults import faulty_leg

GAITLOOP = str(Path(sys.executable).with_name("gaitloop"))


@pytest.fixture
def gaitloop(tmp_path):
    started = []
    with tempfile.TemporaryDirectory(prefix="gl-") as run_dir:
        places = {"GAITLOOP_RUN_DIR": run_dir, "GAITLOOP_PROFILES_DIR": str(tmp_path / "wearers")}

        def start(*arguments, **variables):
            process = subprocess.Popen(
                [GAITLOOP, *map(str, arguments)],
                env=os.environ | places | {"GAITLOOP_CONSOLE_PORT": "0"} | variables,
                cwd=tmp_path,
                text=True,
                stdout=subprocess.PIPE,
                stderr=subprocess.PIPE,
            )
            started.append(process)
            return process

        yield start
        for process in started:
            process.terminate()
            process.wait()


def succeeds(process):
    output, errors = process.communicate(timeout=600)
    assert process.returncode == 0, errors
    return output


def refusal(process):
    _, errors = process.communicate(timeout=600)
    assert process.returncode != 0
    assert len(errors.strip().splitlines()) == 1, errors
    return errors


def summary(folder):
    return json.loads((folder / "summary.json").read_text())


@pytest.fixture(scope="module")
def walk():
    return simulate_walk(Wearer(id="replayed"), parse_profile("0.5:10,0.9:10,0.7:10")).recording


def test_a_replay_through_the_services_agrees_with_adapt_even_without_redis_server(
    gaitloop, tmp_path, walk
):
    write_parquet(walk, tmp_path / "walk.parquet")
    flags = ("--method", "conventional", "--labels", "reference")
    succeeds(gaitloop("adapt", "walk.parquet", *flags, "--out", "offline"))
    no_redis_server = {"PATH": "", "GAITLOOP_SENSOR_WAITS_FOR": "controller predictor recorder"}
    no_redis_server["GAITLOOP_SENSOR_WAITS_FOR"] += " backward-estimator cl-trainer"
    live = ("run", "--source", "walk.parquet", *flags, "--pace", 3, "--out", "live")
    succeeds(gaitloop(*live, **no_redis_server))

    offline, live = summary(tmp_path / "offline"), summary(tmp_path / "live")
    assert live["accepted"] > 0
    assert (live["frames"], live["frames_lost"]) == (len(walk.time_s), 0)
    assert live["mean_absolute_error_mps"] == pytest.approx(
        offline["mean_absolute_error_mps"], abs=0.01
    )
    assert (tmp_path / "live/estimates.csv").read_text().startswith("time_s,speed_mps\n")
    assert SpeedModel.load(tmp_path / "live/model.safetensors").channels
    np.testing.assert_array_equal(read_recording(tmp_path / "live").values, walk.values)


def test_a_run_obeys_the_operator_and_ctrl_c_leaves_results_and_no_process(gaitloop, tmp_path):
    (tmp_path / "out").mkdir()
    (tmp_path / "out/summary.json").write_text("an earlier run")
    run = gaitloop("run", "--pace", 2, "--out", "out")
    next(line for line in run.stdout if "leg: armed" in line)
    assert "another gaitloop run" in refusal(gaitloop("run"))
    assert "stop the leg before" in refusal(gaitloop("wearer", "someone"))
    assert succeeds(gaitloop("stop")).startswith("sensor: stopped")
    status = gaitloop("status")
    assert "STOPPED" in status.communicate()[0]
    assert status.returncode == 1

    children = psutil.Process(run.pid).children(recursive=True)
    assert len(children) >= 10
    run.send_signal(signal.SIGINT)
    assert "0 falls, 0 buckles" in succeeds(run)
    assert not [child for child in children if child.is_running()]
    assert summary(tmp_path / "out")["stops"] >= 1
    assert (tmp_path / "out/speed.png").exists()
    assert next(tmp_path.glob("out/earlier-*/summary.json")).read_text() == "an earlier run"
    assert (tmp_path / "out/guest-profile/wearer.json").exists()
    assert not list((tmp_path / "wearers").iterdir())


def test_ctrl_c_on_a_real_leg_keeps_the_fallback_going_until_the_wearer_is_at_rest(
    gaitloop, tmp_path
):
    real = faulty_leg.install(tmp_path) | {"FAULTS_AS_REAL": "1"}
    run = gaitloop("run", "--source", "faulty", "--method", "none", "--out", "out", **real)
    lines = (line for line in run.stdout if "leg: " in line)
    assert "not armed" in next(lines)
    for line in lines:
        if "leg: armed" in line and "true speed: 0.90" in line:
            break
        gaitloop("arm").wait()
    run.send_signal(signal.SIGINT)
    assert "once the leg is at rest" in succeeds(run)
    knee_radps = read_recording(tmp_path / "out").select(["knee_velocity_radps"])
    assert np.abs(knee_radps).max() > 2
    assert np.abs(knee_radps[-100:]).max() < 1


@pytest.mark.parametrize(
    ("arguments", "words"),
    [
        (("run", "--source", "absent.csv"), "absent.csv: no such recording"),
        (("run", "--model", "absent.safetensors"), "absent.safetensors"),
        (("run", "--duration", -3), "greater than 0"),
        (("run", "--wearer", "../up"), "wearer"),
        (("run", "--method", "magic"), "magic"),
        (("run", "--speed", 3), "--speed"),
        (("status",), "nothing is running"),
        (("stop",), "did not answer"),
    ],
)
def test_a_mistake_gets_one_line(gaitloop, arguments, words):
    assert words in refusal(gaitloop(*arguments))


def test_a_taken_port_gets_one_line(gaitloop):
    with socket.create_server(("127.0.0.1", 0)) as taken:
        port = taken.getsockname()[1]
        assert str(port) in refusal(gaitloop("run", "--port", port))


def test_a_model_with_other_channels_gets_one_line(gaitloop, tmp_path, walk):
    channels = tuple(name for name in walk.channels if name.startswith("foot"))
    feet = Recording("feet", walk.time_s, channels, walk.select(channels))
    write_parquet(feet, tmp_path / "feet.parquet")
    assert "lacks channels" in refusal(gaitloop("run", "--source", "feet.parquet"))
