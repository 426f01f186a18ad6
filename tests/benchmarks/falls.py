"""The falls and buckles in docs/results.md: python -m tests.benchmarks.falls"""

import numpy as np

from gaitloop.channels import ENCODERS, LOAD
from gaitloop.control.impedance import Phase
from gaitloop.legs.simulated.closed_loop import follow_belt, simulate_walk
from gaitloop.legs.simulated.cohort import cohort_wearers
from tests.unit.control.walker import Walker

WEARERS = cohort_wearers(20, seed=4242)
ASSISTANCE = {
    "the belt's speed": ("sim", follow_belt),
    "fixed": ("sim", lambda _: (None, 0.0)),
    "0.2 m/s too slow": ("sim", lambda reading: (reading.speed_ref_mps - 0.2, 0.0)),
    "0.2 m/s too fast": ("sim", lambda reading: (reading.speed_ref_mps + 0.2, 0.0)),
    "fixed, with the real leg's gains and limits": ("osl", lambda _: (None, 0.0)),
}
LOSSES = {
    "3 ticks": lambda walker: walker.lapse(3),
    "1 s": lambda walker: walker.lapse(100),
    "4 s": lambda walker: walker.lapse(400),
    "latched": lambda walker: walker.latch(),
    "latched, without encoders": lambda walker: walker.latch(ENCODERS),
    "latched, without the load": lambda walker: walker.latch((LOAD,)),
}
SPEEDS_MPS = (0.3, 0.6, 0.9, 1.4)
POINTS = 12


def staircases():
    for name, (hardware, assistance) in ASSISTANCE.items():
        walks = (simulate_walk(each, assistance=assistance, hardware=hardware) for each in WEARERS)
        counts = np.array([(walk.falls, walk.buckles) for walk in walks])
        yield f"assistance {name}", counts


def fallbacks():
    """At each speed, each point of the stride gets another wearer."""
    for name, lose in LOSSES.items():
        counts = []
        for row, speed_mps in enumerate(SPEEDS_MPS):
            for point in range(POINTS):
                walker = Walker(WEARERS[(row * POINTS + point) % len(WEARERS)].id, speed_mps)
                walker.walk_into(Phase.STANCE_FLEXION)
                stride_ticks = 100 * 1.42 / np.sqrt(1.25 * speed_mps)
                for _ in range(round(stride_ticks * point / POINTS)):
                    walker.tick()
                lose(walker)
                for _ in range(600):
                    walker.tick()
                counts.append(tuple(walker.leg.outcome().values()))
        yield f"fallback {name}", np.array(counts)


if __name__ == "__main__":
    for measure in (fallbacks, staircases):
        for name, counts in measure():
            falls, buckles = counts.sum(0)
            clean = f"{np.sum(~counts.any(1))} of {len(counts)} clean"
            print(f"{name}: {clean}, {falls} falls, {buckles} buckles", flush=True)
