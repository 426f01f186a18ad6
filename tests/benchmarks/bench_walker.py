"""Strides a second of the tuning benchmark's walker, in MuJoCo and in OpenSim, in one run.

Both go through the same subject, phase machine and features, on the same wearer.
"""

import time
from importlib.util import find_spec

import numpy as np

from gaitloop.tuning.benchmark import Condition, Subject
from tests.benchmarks.harness import Row

TIMES_FASTER = 100
SCHEDULE = np.zeros((4, 3))


def strides_per_s(strides, **condition):
    subject = Subject(Condition(wearers="nominal", **condition), np.random.default_rng(0))
    subject.settle(SCHEDULE)
    start = time.process_time()
    features = [subject.stride(SCHEDULE) for _ in range(strides)]
    elapsed_s = time.process_time() - start
    assert all(each is not None for each in features), "a stumble is no stride"
    return strides / elapsed_s


def measure():
    name, target = "five-segment walker, strides a second", f"{TIMES_FASTER} times"
    ours = strides_per_s(1000)
    if find_spec("opensim"):
        theirs = strides_per_s(20, engine="opensim")
        baseline = f"OpenSim: {theirs:.1f} ({ours / theirs:.0f} times slower)"
        yield Row(name, f"{ours:.0f}", baseline, target, ours >= TIMES_FASTER * theirs)
    else:
        yield Row(name, f"{ours:.0f}", "not run: install the `opensim` extra", "", True)
    with_feet = strides_per_s(500, walker="knee-ankle")
    yield Row("knee-ankle walker, strides a second", f"{with_feet:.0f}", "", "", True)
