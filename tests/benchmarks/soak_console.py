"""One browser on a simulated walk: updates a second, and memory, minute by minute.

python -m tests.benchmarks.soak_console [MINUTES]
"""

import os
import sys
import tempfile
import time
from pathlib import Path
from statistics import mean

import psutil

from gaitloop.messages.leg import SensorFrame
from gaitloop.roster import SERVICES
from tests.console.browser import chromium, link_of, opened
from tests.system.rig import running

VIEWS = ("Walk", "Walk", "Learning", "Knee", "Visit", "Services")
LEAST_UPDATES_HZ = 20
MOST_GROWTH = 1.1
COUNT_DRAWS = """
    window.draws = 0;
    const request = requestAnimationFrame;
    window.requestAnimationFrame = (draw) => request(() => (window.draws++, draw()));
"""
COUNTS = "async () => [(await import('/static/link.js')).state.updates, window.draws]"


def watch_a_minute(page, devtools, console):
    began_s, before, cpu_s = time.monotonic(), page.evaluate(COUNTS), sum(console.cpu_times()[:2])
    for view in VIEWS:
        page.locator("nav").get_by_text(view).dispatch_event("click")
        time.sleep(60 / len(VIEWS))
    after, lasted_s = page.evaluate(COUNTS), time.monotonic() - began_s
    devtools.send("HeapProfiler.collectGarbage")
    children = psutil.Process().children(recursive=True)
    renderers = [each for each in children if "--type=renderer" in " ".join(each.cmdline())]
    return {
        "updates_hz": (after[0] - before[0]) / lasted_s,
        "draws_hz": (after[1] - before[1]) / lasted_s,
        "heap_mb": devtools.send("Runtime.getHeapUsage")["usedSize"] / 1e6,
        "nodes": devtools.send("Memory.getDOMCounters")["nodes"],
        "renderer_mb": max(each.memory_info().rss for each in renderers) / 1e6,
        "console_mb": console.memory_info().rss / 1e6,
        "console_cpu_percent": 100 * (sum(console.cpu_times()[:2]) - cpu_s) / lasted_s,
        "load": os.getloadavg()[0],
    }


def soak(minutes):
    services = tuple(set(SERVICES) - {"cl-trainer"})
    with tempfile.TemporaryDirectory() as folder, running(Path(folder), services, pace=1) as rig:
        link, console = link_of(rig), psutil.Process(rig.process("console").pid)
        rig.until(SensorFrame)
        os.nice(5)
        with chromium() as browser, opened(browser, link) as page:
            page.evaluate(f"() => {{ {COUNT_DRAWS} }}")
            devtools = page.context.new_cdp_session(page)
            for minute in range(1, minutes + 1):
                figures = watch_a_minute(page, devtools, console)
                print(minute, *(f"{name} {n:.1f}" for name, n in figures.items()), flush=True)
                yield figures


def main(minutes=30):
    rows = list(soak(minutes))
    third = max(1, minutes // 3)
    rate_hz = mean(row["updates_hz"] for row in rows)
    print(f"{rate_hz:.1f} updates and {mean(row['draws_hz'] for row in rows):.1f} draws a second")
    met = rate_hz >= LEAST_UPDATES_HZ
    # In the first third, the plots and lists are still filling.
    for name in ("heap_mb", "renderer_mb", "console_mb"):
        middle, last = (
            mean(row[name] for row in part) for part in (rows[third:-third], rows[-third:])
        )
        print(f"{name}: {middle:.1f} in the middle third, {last:.1f} in the last")
        met &= last <= MOST_GROWTH * middle
    return met


if __name__ == "__main__":
    sys.exit(not main(*map(int, sys.argv[1:])))
