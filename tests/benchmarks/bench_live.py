"""The whole stack in real time, with the trainer learning and a page open, beside its peers.

GAITLOOP_BENCH_MINUTES sets the walk's length.
"""

import asyncio
import json
import os
import subprocess
import sys
import tempfile
import threading
from pathlib import Path

import aiohttp
import numpy as np
import psutil

from gaitloop.console_link import read_link
from gaitloop.messages.leg import Health, LegInfo, SensorFrame
from gaitloop.roster import SERVICES
from tests.benchmarks import peers, timed_controller
from tests.benchmarks.harness import Row
from tests.system.rig import running

MINUTES = float(os.environ.get("GAITLOOP_BENCH_MINUTES", 10))
ESTIMATES = 3000


def keep_a_page_open(link, done):
    async def read():
        origin, token = link.split("/#token=")
        async with (
            aiohttp.ClientSession() as session,
            session.ws_connect(f"{origin}/live", origin=origin) as page,
        ):
            await page.send_str(token)
            async for message in page:
                if done.is_set():
                    return
                if message.data.startswith('{"update"'):
                    await page.send_str("read")

    threading.Thread(target=asyncio.run, args=(read(),), daemon=True).start()


def start_timed_controller(settings):
    command = [sys.executable, "-m", timed_controller.__name__]
    return subprocess.Popen(command, stdout=subprocess.PIPE, env=os.environ | settings.variables())


def ms(seconds):
    return f"{seconds * 1000:.2f} ms"


def measure():
    ticks, done = round(MINUTES * 6000), threading.Event()
    others = [name for name in SERVICES if name != "controller"]
    with (
        tempfile.TemporaryDirectory() as folder,
        running(Path(folder), others, lockstep=False, pace=1, wearer="timed") as rig,
        peers.ended(controller := start_timed_controller(rig.settings)),
    ):
        rig.until(Health, lambda health: (health.service, health.state) == ("cl-trainer", "ok"))
        rig.until(SensorFrame, lambda frame: frame.armed)
        rig.listen_only_to(LegInfo)
        keep_a_page_open(read_link(rig.settings), done)
        processes = {name: psutil.Process(rig.process(name).pid) for name in others}
        processes["controller"] = psutil.Process(controller.pid)
        before = rig.until(LegInfo, lambda info: info.counts["frames"] > 500)
        for process in processes.values():
            process.cpu_percent()
        with peers.bare_round_trips(folder, ticks) as bare_times:
            early = before.counts["frames"] + ticks / 10
            rig.until(LegInfo, lambda info: info.counts["frames"] >= early)
            early_mb = {name: each.memory_info().rss / 1e6 for name, each in processes.items()}
            while (after := rig.until(LegInfo)).counts["frames"] < before.counts["frames"] + ticks:
                pass
            bare = bare_times()
        cpu = {name: each.cpu_percent() for name, each in processes.items()}
        late_mb = {name: each.memory_info().rss / 1e6 for name, each in processes.items()}
        ros = peers.ros_latencies_s(folder, ESTIMATES)
        controller.terminate()
        ours = json.loads(controller.communicate()[0])[-ESTIMATES:]  # those beside rospy's
        done.set()

    timing, missed = after.timing, after.counts["missed_ticks"] - before.counts["missed_ticks"]
    rate = f"{timing['rate_hz']:.3f} Hz; jitter {ms(timing['jitter_p99_s'])} at the 99th percentile"
    yield Row("tick rate", rate, "", "100.0 ± 0.1 Hz", abs(timing["rate_hz"] - 100) <= 0.1)
    for label, percent, key in (("median", 50, "median"), ("99.9th percentile", 99.9, "p999")):
        trip_s, bare_s = timing[f"round_trip_{key}_s"], np.percentile(bare, percent)
        yield Row(
            f"frame sampled to command back, {label}",
            f"{ms(trip_s)} ({trip_s / bare_s:.1f} times)",
            f"{ms(bare_s)} (bare ZeroMQ)",
            "within 1.5 times",
            trip_s <= 1.5 * bare_s,
        )
    bare_missed = ticks - len(bare)
    measure = f"missed ticks in {MINUTES:g} minutes"
    yield Row(
        measure, str(missed), f"{bare_missed} (bare ZeroMQ)", "no more", missed <= bare_missed
    )
    for label, percent in (("median", 50), ("99th percentile", 99)):
        our_s, ros_s = np.percentile(ours, percent), ros and np.percentile(ros, percent)
        yield Row(
            f"frame to estimate at the controller, {label}",
            ms(our_s),
            f"{ms(ros_s)} (rospy and torch)" if ros else "not measured: install python3-rospy",
            "half or less",
            bool(ros) and our_s <= ros_s / 2,
        )
    for name, most_mb in (("controller", 80), ("predictor", 200)):
        used = f"{cpu[name]:.1f}% of a core, {late_mb[name]:.0f} MB"
        yield Row(
            name, used, "", f"under 5%, {most_mb} MB", cpu[name] < 5 and late_mb[name] < most_mb
        )
    early_total, late_total = sum(early_mb.values()), sum(late_mb.values())
    yield Row(
        "all services' memory, a run ten times as long",
        f"{late_total:.0f} MB",
        f"{early_total:.0f} MB",
        "flat (within 5%)",
        late_total < 1.05 * early_total,
    )
