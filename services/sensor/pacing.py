"""When ticks happen, and how well they kept time."""

import math
from collections import Counter

from gaitloop.channels import TICK_S


class Durations:
    """Percentiles to 2%, in memory that does not grow with the run."""

    _BINS_PER_E_FOLD = 50

    def __init__(self) -> None:
        self._counts: Counter[int] = Counter()

    def add(self, duration_s: float) -> None:
        self._counts[round(math.log(max(duration_s, 1e-6)) * self._BINS_PER_E_FOLD)] += 1

    def percentile_s(self, percent: float) -> float:
        remaining = self._counts.total() * percent / 100
        for index in sorted(self._counts):
            remaining -= self._counts[index]
            if remaining <= 0:
                return math.exp(index / self._BINS_PER_E_FOLD)
        return 0.0


class Pacer:
    """Ticks fall on a fixed grid, so a late one does not slow the rate."""

    def __init__(self, pace: float, catch_up_s: float) -> None:
        self._period_s = TICK_S / pace
        self._catch_up_s = catch_up_s
        self._first_s = self._began_s = self._due_s = 0.0
        self._periods = -1
        self._jitter, self._round_trip = Durations(), Durations()

    def begin(self, now_s: float) -> float:
        """Notes that a tick begins, and gives the time at which the next is due."""
        self._periods += 1
        if self._periods == 0:
            self._first_s = self._due_s = now_s
        else:
            self._jitter.add(abs(now_s - self._began_s - self._period_s))
        self._began_s = now_s
        self._due_s = max(self._due_s, now_s - self._catch_up_s) + self._period_s
        # Even while catching up, the controller gets a fair time to answer.
        return max(self._due_s, now_s + self._period_s / 2)

    def answered(self, round_trip_s: float) -> None:
        self._round_trip.add(round_trip_s)

    def timing(self) -> dict[str, float]:
        if self._periods < 1:
            return {}
        return {
            "rate_hz": self._periods / (self._began_s - self._first_s),
            "jitter_p99_s": self._jitter.percentile_s(99),
            "round_trip_median_s": self._round_trip.percentile_s(50),
            "round_trip_p999_s": self._round_trip.percentile_s(99.9),
        }


class Lockstep:
    """Who a leg that can wait should wait for: everyone who has been answering it."""

    PATIENCE_S = 2.0

    def __init__(self) -> None:
        self._served_until: dict[str, int] = {}

    def heard(self, boot_id: str, served_until_tick: int) -> None:
        self._served_until[boot_id] = served_until_tick

    def waiting(self, tick: int) -> bool:
        return any(served < tick for served in self._served_until.values())

    def give_up(self, tick: int) -> None:
        self._served_until = {
            boot_id: served for boot_id, served in self._served_until.items() if served >= tick
        }
