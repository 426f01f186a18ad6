import socket

import pytest

from tests.containers.compose import Host, run


@pytest.fixture(scope="session", autouse=True)
def images(tmp_path_factory):
    if run("sh", "-c", "docker info && docker compose version", check=False).returncode:
        pytest.exit("these tests need a Docker engine and Compose", returncode=1)
    Host(tmp_path_factory.mktemp("build"), "gaitloop-test-build").compose("build")


@pytest.fixture(scope="module")
def walk_settings():
    """In lock-step, so that ticks can be counted on a busy machine."""
    with socket.create_server(("127.0.0.1", 0)) as probe:
        port = probe.getsockname()[1]
    return {
        "GAITLOOP_LOCKSTEP": "true",
        "GAITLOOP_PACE": 2,
        "GAITLOOP_WEARER": "tester",
        "GAITLOOP_SIM_PROFILE": "1.1:3600",
        "GAITLOOP_CONSOLE_PORT": port,
    }
