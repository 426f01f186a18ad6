"""Checks of this computer. None opens a device, so they are safe while somebody walks."""

import os
import platform
import shutil
from collections.abc import Iterator
from contextlib import closing
from importlib.metadata import PackageNotFoundError, version
from importlib.util import find_spec
from pathlib import Path

from gaitloop.doctor.finding import Finding
from gaitloop.errors import InputError
from gaitloop.legs.osl.leg import why_no_sdk
from gaitloop.legs.osl.settings import PREFIX, load_settings

PACKAGES = ("gaitloop", "numpy", "pydantic", "pyzmq", "redis", "numba", "mujoco", "torch")
SDK_VERSION = "3.5.0"
MSCL_FOLDER = Path("/usr/share/python3-mscl")
OLDEST_DOCKER = (20, 10, 10)
"""Before it, the default seccomp profile breaks threads in current base images."""


def check_versions() -> Iterator[Finding]:
    found = [f"{name} {number}" for name in PACKAGES if (number := _version(name))]
    yield Finding("ok", "versions", ", ".join([f"Python {platform.python_version()}", *found]))


def check_real_leg() -> Iterator[Finding]:
    if problem := why_no_sdk():
        yield Finding("FAIL", "SDK", problem)
    elif (found := _version("opensourceleg")) != SDK_VERSION:
        mend = f"pip install opensourceleg=={SDK_VERSION}"
        yield Finding("FAIL", "SDK", f"the driver was not written for version {found}: {mend}")
    else:
        yield Finding("ok", "SDK", f"opensourceleg {found}, flexsea {_version('flexsea')}")
    try:
        settings = load_settings()
        settings.read_load_cell_matrix()
    except InputError as error:
        yield Finding("FAIL", "settings", str(error))
        return
    yield _device("knee", settings.knee_port, "KNEE_PORT")
    yield _device("ankle", settings.ankle_port, "ANKLE_PORT")
    yield _device("load cell", Path(f"/dev/i2c-{settings.i2c_bus}"), "I2C_BUS")
    for segment, port in settings.imu_ports.items():
        yield _device(f"{segment} IMU", port, f"{segment.upper()}_IMU_PORT")
    if not {"foot", "shank"} & settings.imu_ports.keys():
        mend = f"set {PREFIX}FOOT_IMU_PORT, or run with --labels reference"
        yield Finding("warn", "foot or shank IMU", f"without one no stride can be measured: {mend}")
    if settings.imu_ports and not (find_spec("mscl") or (MSCL_FOLDER / "mscl.py").exists()):
        mend = f"install MicroStrain's Python package, which goes to {MSCL_FOLDER}"
        yield Finding("FAIL", "MSCL", f"the IMUs' library is missing: {mend}")


def check_docker() -> Iterator[Finding]:
    if find_spec("docker") is None or shutil.which("docker") is None:
        yield Finding("ok", "Docker", "not here; only compose and `gaitloop swap` need it")
        return
    import docker

    try:
        with closing(docker.from_env(timeout=2)) as client:
            found = client.version()["Version"]
    except (docker.errors.DockerException, OSError):
        mend = "start it, and join the group docker, if you want compose and `gaitloop swap`"
        yield Finding("warn", "Docker", f"the engine does not answer: {mend}")
        return
    yield docker_finding(found)


def docker_finding(engine_version: str) -> Finding:
    release = engine_version.replace("+", "-").partition("-")[0]
    if tuple(int(part) for part in release.split(".") if part.isdigit()) < OLDEST_DOCKER:
        mend = f"upgrade it to {'.'.join(map(str, OLDEST_DOCKER))} or later"
        return Finding("warn", "Docker", f"{engine_version} cannot run our images: {mend}")
    return Finding("ok", "Docker", f"engine {engine_version}")


def _device(topic: str, path: Path, setting: str) -> Finding:
    if not path.is_char_device():
        mend = f"connect and power it, or correct {PREFIX}{setting}"
        return Finding("FAIL", topic, f"there is no device at {path}: {mend}")
    if not os.access(path, os.R_OK | os.W_OK):
        mend = f"join the group that owns it (see `ls -lL {path}`), and log in again"
        return Finding("FAIL", topic, f"this user may not open {path}: {mend}")
    return Finding("ok", topic, str(path))


def _version(package: str) -> str | None:
    try:
        return version(package)
    except PackageNotFoundError:
        return None
