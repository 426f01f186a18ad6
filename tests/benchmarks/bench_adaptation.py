"""Adaptation as users meet it: `gaitloop adapt`, and a new model's way to the controller."""

import subprocess
import sys
import tempfile
import time
from pathlib import Path
from statistics import median

import psutil

from gaitloop.channels import RATE_HZ
from gaitloop.messages.learning import RoundReport, StrideLabel
from gaitloop.messages.leg import SpeedEstimate
from gaitloop.recordings.write import write_parquet
from gaitloop.speed.model import SHIPPED_MODEL
from tests.benchmarks.harness import Row
from tests.benchmarks.learning_inputs import paper_model, walk_of
from tests.system.rig import FAST_PATH, running

LIVE_TICKS = 4500


def measure():
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        paper_model().save(folder / "paper.safetensors")
        yield adapt_command(folder, "default", SHIPPED_MODEL)
        yield adapt_command(folder, "conventional", folder / "paper.safetensors")
        yield from live_round(folder / "live-default", "default", SHIPPED_MODEL)
        yield from live_round(folder / "live-sp", "sp", folder / "paper.safetensors")


def adapt_command(folder, method, model):
    recording = walk_of(0, hold_s=15)
    write_parquet(recording, folder / "walk.parquet")
    flags = ["--model", model, "--method", method, "--out", folder / method]
    start = time.perf_counter()
    command = [sys.executable, "-m", "gaitloop", "adapt", folder / "walk.parquet", *flags]
    subprocess.run(command, check=True, capture_output=True)
    took_s, walk_s = time.perf_counter() - start, len(recording.time_s) / RATE_HZ
    return Row(
        f"`gaitloop adapt --method {method}`, start to exit",
        f"{took_s:.1f} s",
        f"the walk: {walk_s:.0f} s",
        "10 times faster",
        walk_s >= 10 * took_s,
    )


def live_round(folder, method, model):
    services = (*FAST_PATH, "backward-estimator", "cl-trainer")
    settings = {"model": model, "method": method, "lockstep": False, "pace": 1}
    with running(folder, services, {"GAITLOOP_SIM_PROFILE": "1.3:60"}, **settings) as rig:
        rig.walk(LIVE_TICKS)
        used_mb = psutil.Process(rig.process("predictor").pid).memory_info().rss / 1e6
    delays = []
    for report in (report for report in rig.heard[RoundReport] if report.accepted):
        third = [each for each in rig.heard[StrideLabel] if each.leg_time_s < report.leg_time_s][-1]
        used = (e for e in rig.heard[SpeedEstimate] if e.model_version >= report.model_version)
        if first := next(used, None):
            delays.append(first.time_s - third.end_s)
    longest_s = max(delays, default=float("inf"))
    stride_s = median(label.end_s - label.start_s for label in rig.heard[StrideLabel])
    yield Row(
        f"live `{method}`: third stride's end to its model in use, longest of {len(delays)}",
        f"{longest_s:.2f} s",
        f"a stride: {stride_s:.2f} s",
        "less",
        longest_s < stride_s,
    )
    if model != SHIPPED_MODEL:
        measure = "predictor, with a model of the paper's recipe"
        yield Row(measure, f"{used_mb:.0f} MB", "", "under 200 MB", used_mb < 200)
