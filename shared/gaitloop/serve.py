"""Runs one service in this process: `python -m gaitloop.serve NAME`, or `gaitloop serve NAME`."""

import logging
import os
import sys
from importlib.metadata import entry_points

from pydantic import ValidationError

from gaitloop.bus.endpoints import make_run_dir
from gaitloop.bus.node import end_on_signals
from gaitloop.errors import REFUSED_EXIT_CODE, InputError
from gaitloop.messages.base import Strict
from gaitloop.scheduling import scheduled
from gaitloop.settings import Settings


def serve(name: str) -> None:
    """`name` is an entry point in the group `gaitloop.services`."""
    end_on_signals()
    # The arrays here are small: a pool of threads would only take the controller's core.
    os.environ.setdefault("OMP_NUM_THREADS", "1")
    logging.basicConfig(level=logging.INFO, format=f"%(asctime)s {name}: %(message)s")
    services = entry_points(group="gaitloop.services")
    if name not in services.names:
        raise InputError(f"no service is named {name!r}: try {', '.join(sorted(services.names))}")
    try:
        settings = Settings()
        make_run_dir(settings)
        service = services[name].load()
        if settings.priority:
            _build_schemas(Strict)
        with scheduled(settings.cpu, settings.priority):
            service(settings)
    except ValidationError as error:
        if not error.title.endswith("Settings"):
            raise
        raise InputError.from_validation(error, f"the {name}'s settings") from None


def _build_schemas(model: type[Strict]) -> None:
    model.model_rebuild()
    for each in model.__subclasses__():
        _build_schemas(each)


if __name__ == "__main__":
    try:
        serve(sys.argv[1])
    except InputError as error:
        print(error, file=sys.stderr)
        sys.exit(REFUSED_EXIT_CODE)
