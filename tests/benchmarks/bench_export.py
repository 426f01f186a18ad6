"""`gaitloop export` on a minute and on an hour of the whole bus."""

import itertools
import subprocess
import sys
import tempfile
from pathlib import Path

from gaitloop.control.impedance import Impedance, LegImpedance
from gaitloop.legs.simulated.closed_loop import simulate_walk
from gaitloop.messages.learning import StrideLabel
from gaitloop.messages.leg import Health, ImpedanceCommand, SensorFrame, SpeedEstimate
from gaitloop.profile import Wearer
from gaitloop.recordings.mcap_writer import McapFile
from tests.benchmarks.harness import Row, best_time_s

TARGET_S = 10


def record(folder, minutes):
    ticks = itertools.cycle(simulate_walk(Wearer(id="bench")).recording.ticks())
    file = McapFile(folder, f"{minutes}-minutes", {"settings": "{}"})
    header = {"boot_id": "1a2d597c6dff814", "wearer_id": "bench"}
    for tick, (_, sample, speed) in zip(range(minutes * 6000), ticks, strict=False):
        joint = Impedance(*list(sample.values())[:3])
        applied = LegImpedance(joint, joint)
        now = header | {"leg_time_s": tick / 99.9}
        timed = now | {"tick": tick, "time_s": tick / 100}
        messages = [
            SensorFrame(**timed, sample=sample, speed_ref_mps=speed, applied=applied),
            ImpedanceCommand(**timed, impedance=applied),
        ]
        if tick % 2 == 0:
            messages.append(SpeedEstimate(**timed, speed_mps=speed))
        if tick % 3 == 0:  # As many messages as the slow topics make together.
            messages.append(Health(**now, service="sensor", pid=1))
        if tick % 120 == 0:
            messages.append(StrideLabel(**now, start_s=0, end_s=1, speed_mps=1, speed_sd_mps=0))
        for message in messages:
            file.add(message, message.model_dump_json().encode(), tick * 10**7)
    file.finish()
    file.save()
    return file.path


def export_s(path, file_format):
    with tempfile.TemporaryDirectory() as out:
        command = [sys.executable, "-m", "gaitloop", "export", path, "--format", file_format]
        return best_time_s(
            lambda: subprocess.run([*command, "--out", out], check=True, capture_output=True), 1
        )


def measure():
    with tempfile.TemporaryDirectory() as folder:
        minute, hour = record(Path(folder), 1), record(Path(folder), 60)
        for file_format in ("parquet", "csv", "mat"):
            short_s, long_s = export_s(minute, file_format), export_s(hour, file_format)
            yield Row(
                f"export to {file_format}, a minute and an hour",
                f"{short_s:.1f} s and {long_s:.1f} s",
                "",
                f"under {TARGET_S} s",
                long_s < TARGET_S,
            )
