"""The times behind the table of faults, in real time."""

import random
import tempfile
import time
from pathlib import Path

from gaitloop.channels import LOAD
from gaitloop.messages.actions import Stop
from gaitloop.messages.leg import Health, SensorFrame, SpeedEstimate
from tests.benchmarks.harness import Row
from tests.faults import faulty_leg
from tests.faults.test_peer_faults import PEERS, SERVICES
from tests.system.rig import assert_upright, running, walking


def time_to(rig, act, model, condition):
    """Until the first such message is sent, from a random point of the stride."""
    rig.arm()
    rig.until(SensorFrame, walking)
    rig.walk(random.randrange(100, 230))
    time.sleep(random.random() / 100)
    start_s = time.monotonic()
    act()
    sent = rig.until(model, lambda each: each.leg_time_s > start_s and condition(each))
    return sent.leg_time_s - start_s


def worst(measure, times_s, most_s=None):
    longest_s = max(times_s)
    shown = f"{longest_s:.1f} s" if longest_s > 1 else f"{longest_s * 1000:.0f} ms"
    tries = f" (worst of {len(times_s)})" if len(times_s) > 1 else ""
    target = "" if most_s is None else f"{most_s * 1000:.0f} ms"
    return Row(measure, shown + tries, "", target, most_s is None or longest_s <= most_s)


def measure():
    random.seed(0)
    with tempfile.TemporaryDirectory() as name:
        folder, real_time = Path(name), {"lockstep": False, "pace": 1, "source": "faulty"}
        with running(folder, SERVICES, faulty_leg.install(folder), **real_time) as rig:
            yield from _measure(rig, folder)


def _measure(rig, folder):
    def kill(name):
        killed[name] = rig.process(name).pid
        rig.process(name).kill()

    # A frame reports the tick before it, so what it shows was applied 10 ms earlier.
    def to_fallback(act):
        return time_to(rig, act, SensorFrame, lambda frame: frame.fallback) - 0.01

    def in_ticks(measure, act):
        """Counts the ticks that begin after the act, up to the one that applies the fallback."""
        ticks, times = [], []
        for _ in range(5):
            times.append(to_fallback(act))
            acted_s = rig.frames[-1].leg_time_s - 0.01 - times[-1]
            ticks.append(sum(frame.leg_time_s > acted_s for frame in rig.frames) - 1)
        shown = f"tick {max(ticks)}, {max(times) * 1000:.0f} ms (worst of 5)"
        return Row(measure, shown, "", "3 ticks", max(ticks) <= 3)

    killed = {}
    yield in_ticks("controller killed, to the fallback in force", lambda: kill("controller"))
    for name in ("controller", *PEERS):
        if name == "redis":
            continue
        times = [
            time_to(
                rig,
                lambda name=name: kill(name),
                SpeedEstimate if name == "predictor" else Health,
                lambda m, name=name: _is_back(m, name, killed[name], rig),
            )
            for _ in range(3 if name == "controller" else 1)
        ]
        yield worst(f"{name} killed, to working again", times, 1 if name == "controller" else None)
    yield in_ticks("stop sent, to the fallback in force", lambda: rig.do(Stop()))
    for label, factor in (("without a value", None), ("frozen", 0)):
        took_s = to_fallback(lambda f=factor: faulty_leg.order(folder, scale={LOAD: f}))
        faulty_leg.order(folder)
        yield worst(f"load channel {label}, to the latch", [took_s])
    assert_upright(rig)
    for name in rig.stack.children.keys() - {"sensor"}:
        kill(name)
    start_s = time.monotonic()
    rig.process("sensor").terminate()
    rig.process("sensor").wait()
    yield worst("SIGTERM to the sensor's exit, every peer gone", [time.monotonic() - start_s], 1)


def _is_back(message, name, old_pid, rig):
    if isinstance(message, SpeedEstimate):
        pids = {health.boot_id: health.pid for health in rig.heard[Health]}
        return pids.get(message.boot_id, old_pid) != old_pid
    return (message.service, message.state) == (name, "ok") and message.pid != old_pid
