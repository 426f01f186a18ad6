"""The leg's host and a GPU box, as two compose projects. The tests are one visit, in order."""

import shutil

import pytest

from gaitloop.control.impedance import LegOffsets
from gaitloop.messages.learning import LearningState, RoundReport
from gaitloop.messages.leg import Health, LegInfo
from gaitloop.messages.tuning import Parameters, TuningState
from tests.containers.compose import TAG, Bus, Host, docker, eventually, run
from tests.lab_kit import handovers, read_keys, recorded_frames, shown_in_docs

CABLE = "gaitloop-test-cable"


@pytest.fixture(scope="module")
def address():
    """The engine's own address on a network that only the GPU box is on."""
    docker("network", "create", CABLE)
    yield docker("network", "inspect", CABLE, "--format", "{{(index .IPAM.Config 0).Gateway}}")
    docker("network", "rm", CABLE)


@pytest.fixture(scope="module")
def leg(tmp_path_factory, address, walk_settings):
    leg = Host(tmp_path_factory.mktemp("leg"), "gaitloop-test-leg", **walk_settings)
    leg.admin("keys", address)
    leg.set(COMPOSE_FILE="compose.yaml:deploy/link.yaml", GAITLOOP_PUBLISH_ON=address)
    with leg.up():
        yield leg


@pytest.fixture(scope="module")
def box(tmp_path_factory, leg):
    files = "deploy/gpu-box.yaml:cable.yaml"
    box = Host(tmp_path_factory.mktemp("box"), "gaitloop-test-box", COMPOSE_FILE=files)
    (box.folder / "cable.yaml").write_text(
        f"networks: {{default: {{name: {CABLE}, external: true}}}}"
    )
    (box.folder / "deploy/secrets").mkdir()
    shutil.copy(leg.folder / "deploy/secrets/gpu-box.env", box.folder / "deploy/secrets")
    with box.up():
        yield box


@pytest.fixture(scope="module")
def bus(leg):
    return Bus(leg)


def test_a_model_from_the_gpu_box_is_accepted(leg, bus, box):
    assert "cl-trainer" not in leg.compose("ps", "--services")
    accepted = bus.ever(RoundReport, lambda report: report.accepted)
    assert accepted.validation_after_mps < accepted.validation_before_mps


def test_the_knee_is_tuned(bus):
    ended = bus.ever(TuningState, lambda tuning: tuning.state in ("converged", "out-of-reach"))
    assert ended.state == "converged", ended.detail
    assert bus.until(Parameters).offsets != LegOffsets()


def test_the_predictor_of_the_docs_and_a_new_controller_are_swapped_in(leg, tmp_path):
    (tmp_path / "predictor.py").write_text(shown_in_docs("python"))
    (tmp_path / "Dockerfile").write_text(shown_in_docs("dockerfile").replace(":local", f":{TAG}"))
    docker("build", "--tag", f"gaitloop-own-predictor:{TAG}", tmp_path)
    leg.admin("swap", "predictor", "--image", f"gaitloop-own-predictor:{TAG}")
    assert "/opt/predictor.py" in leg.compose("ps", "--no-trunc", "predictor")
    leg.admin("swap", "controller")
    leg.admin("swap", "predictor", "--image", f"gaitloop-edge:{TAG}")


def test_three_trainers_offer_three_candidates_and_outlive_one_of_them(bus, box):
    box.compose("up", "--detach", "--wait", "--scale", "cl-trainer=3")
    bus.until(RoundReport, lambda report: report.candidates == 3)
    docker("kill", box.containers()[0])
    bus.until(RoundReport, lambda report: report.candidates == 2)


def test_a_cut_link_costs_only_rounds_and_mends_itself(bus, box):
    trainers = box.compose("ps", "--quiet").split()
    known = {health.boot_id for health in bus.heard[Health] if health.service == "cl-trainer"}
    for trainer in trainers:
        docker("network", "disconnect", CABLE, trainer)
    for trainer in trainers:
        eventually(
            lambda trainer=trainer: (
                "failing" in run("docker", "exec", trainer, "gaitloop-health", check=False).stdout
            )
        )
    cut = bus.until(LearningState)
    bus.until(LearningState, lambda state: state.strides >= cut.strides + 10)
    for trainer in trainers:
        docker("network", "connect", CABLE, trainer)
    back = bus.until(Health, lambda health: (health.service, health.state) == ("cl-trainer", "ok"))
    assert back.boot_id in known
    bus.until(RoundReport, lambda report: report.candidates == 2)


def test_a_client_without_the_keys_is_turned_away(leg, bus, address):
    outsider = ("docker", "run", "--network", CABLE, "--env", "SERVICE=cl-trainer")
    image = f"gaitloop-trainer:{TAG}"
    keyless = run(*outsider, "--rm", "-e", f"GAITLOOP_LEG_ADDRESS={address}", image, check=False)
    assert keyless.returncode == 2
    assert "no keys" in keyless.stderr

    leg.admin("keys", address, "--out", "deploy/other")
    ours = read_keys(leg.folder / "deploy/secrets/gpu-box.env")
    public = ("GAITLOOP_LINK_LEG_KEY", "GAITLOOP_LINK_REDIS_CERTIFICATE")
    keys = ["--env-file", leg.folder / "deploy/other/gpu-box.env"]
    keys += [f"--env={name}={ours[name]}" for name in public]
    stranger = run(*outsider, "--detach", *keys, image).stdout.strip()
    try:
        eventually(lambda: "invalid username-password" in run("docker", "logs", stranger).stderr)
        health = run("docker", "exec", stranger, "gaitloop-health", check=False).stdout
    finally:
        docker("rm", "--force", stranger)
    bus.until(Health, lambda health: health.service == "broker" and health.refused > 0)
    assert Health.model_validate_json(health).boot_id not in {h.boot_id for h in bus.heard[Health]}


def test_the_stack_restarts_with_the_profile_intact_no_fall_and_nothing_lost(leg, bus, box):
    leg.gaitloop("learning", "--freeze")
    logs = leg.compose("logs") + box.compose("logs")
    learned = bus.until(LearningState, lambda state: state.frozen)
    tuned, last = bus.until(Parameters), bus.until(LegInfo)
    leg.compose("stop")
    before = leg.copy_data("before")
    leg.compose("down")

    assert [last.counts[name] for name in ("falls", "buckles", "fallback_ticks")] == [0, 0, 0]
    frames = recorded_frames(before / "runs")
    assert [frame.tick for frame in frames] == list(range(len(frames)))
    assert frames[-1].leg_time_s > last.leg_time_s
    assert len(handovers(frames, "controller_id")) == 1
    assert len(handovers(frames, "predictor_id")) == 2
    assert_no_secret(leg, logs, before)

    # Standing, so that what the services hold is what they loaded.
    leg.set(GAITLOOP_SIM_PROFILE="0:3600")
    leg.compose("up", "--detach", "--wait")
    again = Bus(leg)
    assert again.until(LegInfo, lambda info: info.armed).wearer == last.wearer
    kept = {"model_version", "bins", "coreset_strides"}
    assert again.until(LearningState).model_dump(include=kept) == learned.model_dump(include=kept)
    assert again.until(Parameters).offsets == tuned.offsets
    for name in ("model.safetensors", "impedance-sim.json"):
        file = f"wearers/tester/{name}"
        assert (leg.copy_data("after") / file).read_bytes() == (before / file).read_bytes()
    again.until(Health, lambda health: (health.service, health.state) == ("cl-trainer", "ok"))


def assert_no_secret(leg, logs, data):
    folder = leg.folder / "deploy/secrets"
    secrets = [(folder / "console/token").read_text()] + [
        value
        for file in folder.glob("*.env")
        for name, value in read_keys(file).items()
        if name.endswith(("SECRET_KEY", "PASSWORD", "TLS_KEY"))
    ]
    stored = b"".join(file.read_bytes() for file in data.rglob("*") if file.is_file())
    for secret in secrets:
        assert secret not in logs
        assert secret.encode() not in stored
