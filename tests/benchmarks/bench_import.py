"""`gaitloop import` of a 28-channel CSV, from process start to the saved file.

The baseline is a process that only calls `pandas.read_csv` on the same file.
"""

import os
import subprocess
import sys
import tempfile
from pathlib import Path

import numpy as np

from tests.benchmarks.harness import Row
from tests.unit.recordings.walks import scaled, unitless, walk

MAX_S, MAX_GB = 30, 2
MINUTE = 6000


def write_log(path, minutes):
    """A lab's log: Unix time, no stated units, and the shank in g and deg/s."""
    frame = unitless(walk(np.arange(MINUTE) / 100)).drop(columns="time")
    frame += np.random.default_rng(0).normal(0, 0.01, frame.shape)
    frame = scaled(scaled(frame, "shank_acc", 1 / 9.81), "shank_gyr", 180 / np.pi)
    header, *rows = frame.to_csv(index=False, float_format="%.6f").splitlines()
    with path.open("w") as file:
        file.write(f"header,{header}\n")
        for minute in range(minutes):
            ticks = enumerate(rows, start=170_000_000_000 + minute * MINUTE)
            file.writelines(f"{tick / 100:.2f},{row}\n" for tick, row in ticks)


def cost(*arguments):
    """Processor seconds and peak gigabytes of one Python process."""
    process = subprocess.Popen([sys.executable, *arguments], stdout=subprocess.DEVNULL)
    _, status, usage = os.wait4(process.pid, 0)
    process.returncode = os.waitstatus_to_exitcode(status)
    assert process.returncode == 0, arguments
    peak_bytes = usage.ru_maxrss * (1 if sys.platform == "darwin" else 1024)
    return usage.ru_utime + usage.ru_stime, peak_bytes / 1e9


def measure():
    for name, minutes in (("3 minutes", 3), ("1 hour", 60), ("8 hours", 480)):
        with tempfile.TemporaryDirectory() as folder:
            log, out = Path(folder, "log.csv"), Path(folder, "log.parquet")
            write_log(log, minutes)
            ours_s, ours_gb = cost("-m", "gaitloop", "import", log, "--out", out)
            peer_s, peer_gb = cost("-c", "import pandas, sys; pandas.read_csv(sys.argv[1])", log)
            yield Row(
                f"Import a 28-channel CSV, {name} ({log.stat().st_size / 1e6:.0f} MB)",
                f"{ours_s:.1f} s of CPU, {ours_gb:.2f} GB",
                f"{peer_s:.1f} s, {peer_gb:.2f} GB (pandas.read_csv alone)",
                f"under {MAX_S} s and {MAX_GB} GB",
                ours_s < MAX_S and ours_gb < MAX_GB,
            )
