"""How soon things start, and how soon a new model reaches the leg."""

import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from statistics import median

from gaitloop.bus.node import Node
from gaitloop.messages.learning import RoundReport, StrideLabel
from gaitloop.messages.leg import ImpedanceCommand, SensorFrame, SpeedEstimate
from gaitloop.settings import Settings
from tests.benchmarks.harness import Row, best_time_s
from tests.system.rig import FAST_PATH, running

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


def model_delays_s(method):
    """For each accepted round: from its last stride's end to the first estimate of its model."""
    services = (*FAST_PATH, "backward-estimator", "cl-trainer")
    belt = {"GAITLOOP_SIM_PROFILE": "0.6:8,1.0:8,0.8:8"}
    with (
        tempfile.TemporaryDirectory() as folder,
        running(Path(folder), services, belt, lockstep=False, pace=1, method=method) as rig,
    ):
        rig.until(SensorFrame, lambda frame: frame.time_s > 45)
    delays, strides = [], rig.heard[StrideLabel]
    for report in filter(lambda report: report.accepted, rig.heard[RoundReport]):
        before = sum(stride.leg_time_s < report.leg_time_s for stride in strides)
        third = strides[before - before % 3 - 1]
        using = [e for e in rig.heard[SpeedEstimate] if e.model_version >= report.model_version]
        delays += [using[0].time_s - third.end_s] if using else []
    return delays, min(stride.end_s - stride.start_s for stride in strides)


def measure():
    help_s = best_time_s(lambda: subprocess.run([GAITLOOP, "--help"], capture_output=True), 5)
    yield Row("`gaitloop --help`", f"{help_s:.2f} s", "", "0.3 s", help_s <= 0.3)
    run_s = median(first_command_s() for _ in range(3))
    yield Row("`gaitloop run` to the first command", f"{run_s:.1f} s", "", "5 s", run_s <= 5)
    for method in ("default", "sp"):
        delays, stride_s = model_delays_s(method)
        yield Row(
            f"third stride's end to its model in use, `{method}`",
            f"{median(delays):.2f} s; at most {max(delays):.2f} s in {len(delays)} rounds",
            f"{stride_s:.2f} s (the shortest stride)",
            "less",
            max(delays) < stride_s,
        )
