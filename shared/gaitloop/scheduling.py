"""Asking the system for a core and real-time priority, and saying what it granted."""

import ctypes
import os
import resource
import sys
from collections.abc import Iterator
from contextlib import contextmanager, suppress

_MCL_CURRENT_AND_FUTURE = 3


@contextmanager
def scheduled(cpu: int | None, priority: int | None) -> Iterator[None]:
    """Enter before any thread starts, so that ZeroMQ's inherit it. A refusal is no error.

    Real-time processes of one priority never interrupt each other, so loading and exiting must
    happen outside, or they would starve a twin that has the leg.
    """
    if sys.platform != "linux":
        yield
        return
    # Under a finite limit, locking future pages makes a later allocation fail.
    if priority and resource.getrlimit(resource.RLIMIT_MEMLOCK)[0] == resource.RLIM_INFINITY:
        ctypes.CDLL(None).mlockall(_MCL_CURRENT_AND_FUTURE)
    if cpu is not None:
        with suppress(OSError):
            os.sched_setaffinity(0, {cpu})
    if priority:
        with suppress(OSError):
            os.sched_setscheduler(0, os.SCHED_FIFO, os.sched_param(priority))
    try:
        yield
    finally:
        if priority:
            os.sched_setscheduler(0, os.SCHED_OTHER, os.sched_param(0))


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
