"""Runs one service in this process: `python -m gaitloop.serve NAME`, or `gaitloop serve NAME`."""

import logging
import os
import signal
import sys
from importlib.metadata import entry_points

from pydantic import ValidationError

from gaitloop.bus.endpoints import make_run_dir
from gaitloop.bus.node import shutdown
from gaitloop.errors import REFUSED_EXIT_CODE, InputError
from gaitloop.scheduling import request_scheduling
from gaitloop.settings import Settings


def serve(name: str) -> None:
    """`name` is an entry point in the group `gaitloop.services`."""
    for ending in (signal.SIGTERM, signal.SIGINT):
        signal.signal(ending, lambda *_: shutdown.set())
    # The arrays here are small: a pool of threads would only take the controller's core.
    os.environ.setdefault("OMP_NUM_THREADS", "1")
    logging.basicConfig(level=logging.INFO, format=f"%(asctime)s {name}: %(message)s")
    services = entry_points(group="gaitloop.services")
    if name not in services.names:
        raise InputError(f"no service is named {name!r}: try {', '.join(sorted(services.names))}")
    try:
        settings = Settings()
        make_run_dir(settings)
        request_scheduling(settings.cpu, settings.priority)
        services[name].load()(settings)
    except ValidationError as error:
        if not error.title.endswith("Settings"):
            raise
        raise InputError.from_validation(error, f"the {name}'s settings") from None


if __name__ == "__main__":
    try:
        serve(sys.argv[1])
    except InputError as error:
        print(error, file=sys.stderr)
        sys.exit(REFUSED_EXIT_CODE)
