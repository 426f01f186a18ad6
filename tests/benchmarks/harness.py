"""A benchmark is a module `bench_NAME.py` whose `measure()` yields rows."""

import time
from dataclasses import dataclass


@dataclass(frozen=True)
class Row:
    measure: str
    ours: str
    baseline: str
    target: str
    met: bool


def best_time_s(work, repeats=3):
    """The shortest of a few runs: other load only ever adds time."""
    times = []
    for _ in range(repeats):
        start = time.perf_counter()
        work()
        times.append(time.perf_counter() - start)
    return min(times)
