"""The `ipc://` paths on the leg's host, and who may bind them."""

import fcntl
import os
from typing import BinaryIO

import zmq

from gaitloop.errors import InputError
from gaitloop.settings import Settings

FRAMES, COMMANDS, LEG_ACTIONS = "frames", "commands", "actions"
"""Bound by the sensor."""
BROKER_IN, BROKER_OUT = "broker-in", "broker-out"


def predictor_socket(boot_id: str) -> str:
    return f"predictor-{boot_id}"


def address(settings: Settings, name: str) -> str:
    if settings.leg_address:
        raise InputError(f"this works only on the leg's own host: run it on {settings.leg_address}")
    path = str(settings.run_dir.absolute() / name)
    if len(path) > zmq.IPC_PATH_MAX_LEN:
        raise InputError(f"{path} is too long for a socket: set a shorter GAITLOOP_RUN_DIR")
    return f"ipc://{path}"


def make_run_dir(settings: Settings) -> None:
    """Whoever can enter this folder can command the leg, so it must be ours alone."""
    settings.run_dir.mkdir(mode=0o700, parents=True, exist_ok=True)
    if settings.run_dir.stat().st_uid != os.getuid():
        raise InputError(f"{settings.run_dir} belongs to another user: set GAITLOOP_RUN_DIR")
    settings.run_dir.chmod(0o700)


def try_claim(settings: Settings, name: str) -> BinaryIO | None:
    """Be the only `name` until the file closes: a second bind would silently steal a path."""
    make_run_dir(settings)
    lock = (settings.run_dir / f"{name}.lock").open("a+b")
    try:
        fcntl.flock(lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
    except BlockingIOError:
        lock.close()
        return None
    return lock


def claim(settings: Settings, name: str) -> BinaryIO:
    if lock := try_claim(settings, name):
        return lock
    raise InputError(f"another {name} is using {settings.run_dir}: end it, or set GAITLOOP_RUN_DIR")
