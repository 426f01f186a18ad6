"""`make soak`: a 30-minute walk through 100 random kills of anything but the sensor."""

import random
import sys
import tempfile
from collections import Counter
from itertools import pairwise
from pathlib import Path

import psutil

from gaitloop.messages.actions import Arm
from gaitloop.messages.learning import LearningState
from gaitloop.messages.leg import LegInfo
from gaitloop.progress import progress
from gaitloop.roster import SERVICES
from gaitloop.store.models import starting_model
from tests.system.rig import running

KILLS, TICKS = 100, 30 * 60 * 100


def megabytes(rig, name):
    return psutil.Process(rig.process(name).pid).memory_info().rss / 1e6


def soak(rig, chance):
    rig.until(LegInfo, lambda info: info.armed)
    rig.listen_only_to(LegInfo, LearningState)
    victims, memory, latches = Counter(), [], 0
    for tick in progress(sorted(chance.sample(range(3000, TICKS - 3000), KILLS)), "Soaking"):
        while (info := rig.until(LegInfo)).counts["frames"] < tick:
            latches += bool(info.fault and not info.not_ready and rig.ask(Arm()).ok)
        memory.append(megabytes(rig, "sensor"))
        victim = chance.choice(sorted(rig.stack.children.keys() - {"sensor"}))
        victims[victim] += 1
        rig.process(victim).kill()
    counts = rig.until(LegInfo, lambda info: info.counts["frames"] >= TICKS).counts
    last, states = rig.until(LearningState), rig.heard[LearningState]
    saved = starting_model(rig.settings, last.wearer_id)[1]
    setbacks = sum(
        later.model_version < earlier.model_version or later.strides < earlier.strides
        for earlier, later in pairwise(states)
    )
    print(f"kills: {dict(victims)}\nleg: {counts}; armed again after {latches} latches")
    print(f"{last.strides} strides, model {last.model_version}; {setbacks} times either went back")
    print(f"the sensor's memory: {memory[10]:.1f} MB early, {memory[-1]:.1f} MB late")
    print({name: round(megabytes(rig, name)) for name in rig.stack.children})
    lost = setbacks or saved < last.model_version
    return not (counts["falls"] or counts["buckles"] or lost or memory[-1] > 1.05 * memory[10])


if __name__ == "__main__":
    with (
        tempfile.TemporaryDirectory() as folder,
        running(Path(folder), SERVICES, pace=1, wearer="soaked") as rig,
    ):
        sys.exit(0 if soak(rig, random.Random(0)) else "The soak failed.")
