"""What the images are made of, checked without building them."""

import os
import subprocess
import sys
import time
from importlib.metadata import packages_distributions

import grimp
import pytest
from packaging.utils import canonicalize_name

from gaitloop.bus.node import Node
from gaitloop.settings import Settings
from tests.lab_kit import ROOT

SERVICES = {
    "edge": "controller predictor backward_estimator recorder broker",
    "tools": "console irl_tuner sensor",
    "trainer": "cl_trainer",
    "osl": "sensor",
}
ALSO = {
    "tools": "legs.simulated.source cli.commands.lab cli.commands.operate cli.commands.status",
    "osl": "legs.osl.leg",
}
EXTRAS = {"rosbags"}


@pytest.fixture(scope="module")
def graph():
    return grimp.build_graph(
        "gaitloop", "gaitloop_services", include_external_packages=True, cache_dir=None
    )


@pytest.fixture(scope="module")
def providers():
    return packages_distributions()


@pytest.mark.parametrize("image", SERVICES)
def test_an_images_lock_file_holds_all_that_its_services_import(graph, providers, image):
    modules = ["gaitloop.serve"]
    modules += [f"gaitloop_services.{name}.main" for name in SERVICES[image].split()]
    modules += [f"gaitloop.{name}" for name in ALSO.get(image, "").split()]
    if image == "osl":  # It replays no recording.
        graph.remove_import(importer="gaitloop.legs.opening", imported="gaitloop.recordings.read")
    imported = {name for module in modules for name in graph.find_upstream_modules(module)}
    lines = (ROOT / f"deploy/requirements-{image}.txt").read_text().split()
    locked = {line.partition("==")[0] for line in lines}
    missing = [
        name
        for name in imported - sys.stdlib_module_names - EXTRAS
        if not name.startswith("gaitloop")
        and not locked & set(map(canonicalize_name, providers.get(name, [name])))
    ]
    assert not missing, "add these to deploy/lock.sh"
    assert ("torch" in locked) == (image == "trainer")


def test_the_health_check_passes_only_a_loop_that_turns_and_says_ok(tmp_path):
    file = tmp_path / "health.json"

    def check():
        variables = os.environ | {"GAITLOOP_HEALTH_FILE": str(file), "SERVICE": "sensor"}
        ended = subprocess.run(ROOT / "deploy/health.sh", env=variables, capture_output=True)
        return ended.returncode, ended.stdout.decode()

    assert check()[0] == 1
    with Node("sensor", Settings(health_file=file, run_dir="/absent")) as node:
        node.report("failing", 'its detail says "state":"ok"')
        assert check()[0] == 1
        node.report("ok")
    for age_s, code, words in ((-600, 0, '"service":"sensor"'), (600, 1, "frozen")):
        os.utime(file, (time.time() - age_s,) * 2)
        assert check()[0] == code
        assert words in check()[1]
