"""deploy/jetson.yaml, as far as it goes without a Jetson or a leg."""

import json

import pytest

from gaitloop.messages.leg import Health
from tests.containers.compose import TAG, Host, docker, eventually, run


@pytest.fixture(scope="module")
def jetson(tmp_path_factory):
    jetson = Host(
        tmp_path_factory.mktemp("jetson"),
        "gaitloop-test-jetson",
        GAITLOOP_OSL_KNEE_PORT="/dev/knee",
        GAITLOOP_OSL_ANKLE_PORT="/dev/ankle",
        GAITLOOP_OSL_LOAD_CELL_MATRIX="./load-cell.csv",
        GAITLOOP_I2C_GROUP=108,
        GAITLOOP_OTHER_CORES=0,
        GAITLOOP_CONTROLLER_CORE=1,
    )
    jetson.admin("keys", "jetson")
    jetson.set(COMPOSE_FILE="compose.yaml:deploy/link.yaml:deploy/jetson.yaml")
    return jetson


def test_it_runs_no_trainer_passes_the_devices_and_keeps_others_off_the_controllers_core(jetson):
    services = json.loads(jetson.compose("config", "--format", "json"))["services"]
    assert "cl-trainer" not in services
    assert "/dev/knee" in str(services["sensor"]["devices"])
    assert services.pop("controller")["ulimits"] == {"rtprio": 90, "memlock": -1}
    assert {service["cpuset"] for service in services.values()} == {"0"}


def test_the_real_legs_image_loads_the_sensor_and_the_sdk_on_numpy_1(jetson):
    jetson.compose("build", "sensor")
    modules = "gaitloop_services.sensor.main, gaitloop.legs.osl.joint, gaitloop.legs.osl.sensors"
    code = f"import numpy, {modules}, gaitloop.doctor.system; print(numpy.__version__)"
    sealed = ("--rm", "--network=none", "--read-only", "--tmpfs=/tmp")
    assert docker("run", *sealed, f"gaitloop-osl:{TAG}", "python", "-c", code).startswith("1.")


def test_the_controller_pins_itself_and_says_what_was_granted(jetson):
    # Some engines refuse to raise ulimits, and without them no priority is granted.
    (jetson.folder / "plain.yaml").write_text("services: {controller: {ulimits: !reset {}}}")
    jetson.set(COMPOSE_FILE="compose.yaml:deploy/jetson.yaml:plain.yaml")
    try:
        jetson.compose("up", "--detach", "--no-deps", "controller")
        check = ("docker", "exec", *jetson.containers("controller"), "gaitloop-health")
        health = Health.model_validate_json(eventually(lambda: run(*check, check=False).stdout))
    finally:
        jetson.compose("down", "--volumes")
    assert health.scheduling.startswith("cores 1, ")
