"""One tuning trial (the inner loop of Liu et al.'s Algorithm 1), live or simulated."""

import numpy as np

from gaitloop.tuning.bounds import SAFETY, TOLERANCE, has_converged
from gaitloop.tuning.features import Array
from gaitloop.tuning.tuner import SETTING_LIMIT, Tuner


class Trial:
    """Walk a stride on `setting`, `observe` its errors, and repeat."""

    def __init__(self, tuner: Tuner, start: Array) -> None:
        self.start = self.setting = start
        self.strides = 0
        self.violations = 0
        self.converged = False
        self.history: list[Array] = []
        """Each update's errors."""
        self._tuner = tuner
        self._lowest, self._highest = -SAFETY, SAFETY
        self._gathered: list[Array] = []
        self._safe_updates: list[tuple[Array, Array]] = []

    @property
    def updates(self) -> int:
        return len(self.history)

    def is_safe(self, errors: Array) -> bool:
        return bool(((self._lowest <= errors) & (errors <= self._highest)).all())

    def make_room_for(self, errors: Array) -> None:
        """A bound that the wearer already walks beyond moves out to them, on that side only."""
        self._lowest = np.minimum(self._lowest, errors - TOLERANCE)
        self._highest = np.maximum(self._highest, errors + TOLERANCE)

    def observe(self, errors: Array | None) -> None:
        """None stands for a stumble, which counts as a breach of every safety bound."""
        self.strides += 1
        if errors is not None:
            self._tuner.observe(self.setting, errors)
        if errors is None or not self.is_safe(errors):
            self._reset(SAFETY if errors is None else errors)
            return
        self._gathered.append(errors)
        if len(self._gathered) >= self._tuner.strides_per_update:
            self._update(np.mean(self._gathered, axis=0))

    def last_safe_setting(self) -> Array:
        return self._safe_updates[-1][0] if self._safe_updates else self.start

    def best_safe_setting(self) -> Array:
        """The one whose worst feature came nearest to tolerance."""
        ranked = sorted(self._safe_updates, key=lambda tried: np.abs(tried[1] / TOLERANCE).max())
        return ranked[0][0] if ranked else self.start

    def _update(self, errors: Array) -> None:
        self._gathered = []
        self.history.append(errors)
        self._safe_updates.append((self.setting, errors))
        self.converged = has_converged(self.history)
        if not self.converged:
            proposal = self._tuner.next_setting(self.setting, errors)
            self.setting = np.clip(proposal, -SETTING_LIMIT, SETTING_LIMIT)

    def _reset(self, errors: Array) -> None:
        self._gathered = []
        self.history.append(errors)
        self.violations += 1
        self._safe_updates = [
            tried for tried in self._safe_updates if not np.array_equal(tried[0], self.setting)
        ]
        self.setting = self.start
        self._tuner.note_reset()
