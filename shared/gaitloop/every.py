"""Doing something now and then inside a loop."""

import time
from collections.abc import Callable


class Every:
    def __init__(self, period_s: float, clock: Callable[[], float] = time.monotonic) -> None:
        self._period_s = period_s
        self._clock = clock
        self._next_s = float("-inf")

    def due(self) -> bool:
        """True at first, and then once a period."""
        now_s = self._clock()
        if now_s < self._next_s:
            return False
        self._next_s = now_s + self._period_s
        return True
