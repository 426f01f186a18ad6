"""Asking the system for a core and real-time priority, and saying what it granted."""

import ctypes
import os
import resource
import sys
from contextlib import suppress

_MCL_CURRENT_AND_FUTURE = 3


def request_scheduling(cpu: int | None, priority: int | None) -> None:
    """Call before any thread starts, so that ZeroMQ's inherit it. A refusal is no error."""
    if sys.platform != "linux":
        return
    if cpu is not None:
        with suppress(OSError):
            os.sched_setaffinity(0, {cpu})
    if priority is not None:
        with suppress(OSError):
            os.sched_setscheduler(0, os.SCHED_FIFO, os.sched_param(priority))
        # Under a finite limit, locking future pages makes a later allocation fail.
        if resource.getrlimit(resource.RLIMIT_MEMLOCK)[0] == resource.RLIM_INFINITY:
            ctypes.CDLL(None).mlockall(_MCL_CURRENT_AND_FUTURE)


def granted_scheduling() -> str:
    if sys.platform != "linux":
        return "normal priority"
    cores = ",".join(str(core) for core in sorted(os.sched_getaffinity(0)))
    priority = os.sched_getparam(0).sched_priority
    with open("/proc/self/status") as status:  # noqa: PTH123
        locked = any(line.startswith("VmLck") and line.split()[1] != "0" for line in status)
    return (
        f"cores {cores}, {f'real-time priority {priority}' if priority else 'normal priority'}"
        f"{', memory locked' if locked else ''}"
    )
