import os
import subprocess
import sys
import tempfile

import pytest

from gaitloop.channels import CHANNELS, LOAD
from gaitloop.doctor.host import docker_finding
from gaitloop.doctor.system import Heard, check_system
from gaitloop.legs.simulated.leg import SimulatedLeg
from gaitloop.messages.actions import Stop
from gaitloop.messages.leg import Health, LegInfo, SensorFrame
from gaitloop.profile import Wearer
from gaitloop.settings import Settings
from tests.system.rig import running


def doctor(run_dir, *flags, **variables):
    """The exit code, and each line by its topic. Docker's socket is one that does not exist."""
    variables |= {"GAITLOOP_RUN_DIR": run_dir, "DOCKER_HOST": f"unix://{run_dir}/no-docker"}
    result = subprocess.run(
        [sys.executable, "-m", "gaitloop", "doctor", *flags],
        env=os.environ | {name: str(value) for name, value in variables.items()},
        capture_output=True,
        text=True,
        check=False,
    )
    assert not result.stderr
    return result.returncode, {line[6:24].strip(): line for line in result.stdout.splitlines()}


def test_it_passes_a_healthy_system_and_names_a_service_that_is_not_there(tmp_path):
    with running(tmp_path, services=("broker", "sensor", "controller"), pace=1) as rig:
        rig.until(SensorFrame, lambda frame: frame.armed)
        rig.do(Stop())
        code, lines = doctor(rig.settings.run_dir)
    assert code == 0, lines
    assert all(lines[topic].startswith("ok") for topic in ("signs", "Redis", "sensor", "priority"))
    assert "start it again" in lines["recorder"]
    assert "gaitloop arm" in lines["leg"]


def test_before_a_run_it_says_how_to_mend_each_device_of_the_real_leg(tmp_path):
    (tmp_path / "cell.csv").write_text("1,0,0,0,0,0\r\n" * 6, encoding="utf-8-sig")
    with tempfile.TemporaryDirectory(prefix="gl-") as run_dir:
        code, lines = doctor(
            run_dir,
            "--source=osl",
            GAITLOOP_OSL_KNEE_PORT=os.devnull,
            GAITLOOP_OSL_ANKLE_PORT=tmp_path / "unplugged",
            GAITLOOP_OSL_LOAD_CELL_MATRIX=tmp_path / "cell.csv",
            GAITLOOP_REDIS_URL=f"unix://{run_dir}/no-redis",
        )
    assert code == 1
    assert lines["knee"].startswith("ok")
    assert "correct GAITLOOP_OSL_ANKLE_PORT" in lines["ankle"]
    assert "--labels reference" in lines["foot or shank IMU"]
    assert "correct GAITLOOP_REDIS_URL" in lines["Redis"]
    assert "start `gaitloop run`" in lines["services"]


def test_on_a_real_leg_it_reports_a_flipped_sign_and_ordinary_priority(tmp_path):
    leg = SimulatedLeg(Wearer(id="ana"))
    samples = [leg.read().sample for _ in range(100)]
    frames = [SensorFrame(tick=0, time_s=0, sample=s | {LOAD: -s[LOAD]}) for s in samples]
    info = LegInfo(
        source="osl", hardware="osl", bears_a_person=True, channels=CHANNELS, wearer=leg.wearer
    )
    sensor = Health(service="sensor", pid=1, scheduling="cores 0, normal priority")
    findings = check_system(Heard(info, frames, [sensor]), Settings(run_dir=tmp_path))
    by_topic = {finding.topic: finding for finding in findings}
    assert "flip the load's sign" in by_topic["signs"].detail
    assert "GAITLOOP_PRIORITY" in by_topic["priority"].detail
    assert by_topic["controller"].state == "FAIL"


@pytest.mark.parametrize(
    ("version", "state"), [("20.10.7", "warn"), ("20.10.24+dfsg1", "ok"), ("28.0.0-rc.1", "ok")]
)
def test_a_docker_that_is_too_old_for_the_images_is_reported(version, state):
    assert docker_finding(version).state == state
