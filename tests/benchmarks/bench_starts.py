"""How soon things start."""

import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from statistics import median

from gaitloop.bus.node import Node
from gaitloop.messages.leg import ImpedanceCommand
from gaitloop.settings import Settings
from tests.benchmarks.harness import Row, best_time_s

GAITLOOP = Path(sys.executable).with_name("gaitloop")


def first_command_s():
    with tempfile.TemporaryDirectory() as folder:
        settings = Settings(run_dir=Path(folder), profiles_dir=Path(folder, "wearers"))
        with Node(None, settings) as node:
            command = [GAITLOOP, "run", "--port", "0", "--out", f"{folder}/out"]
            start_s = time.monotonic()
            run = subprocess.Popen(
                command, env=os.environ | settings.variables(), stdout=subprocess.DEVNULL
            )
            next(m for m in node.listen(ImpedanceCommand) if m or run.poll() is not None)
            took_s = time.monotonic() - start_s
            run.terminate()
            assert run.wait() == 0
    return took_s


def measure():
    help_s = best_time_s(lambda: subprocess.run([GAITLOOP, "--help"], capture_output=True), 5)
    yield Row("`gaitloop --help`", f"{help_s:.2f} s", "", "0.3 s", help_s <= 0.3)
    run_s = median(first_command_s() for _ in range(3))
    yield Row("`gaitloop run` to the first command", f"{run_s:.1f} s", "", "5 s", run_s <= 5)
