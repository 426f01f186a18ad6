"""Scoring a walk's speed estimates against the reference speed."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from gaitloop.channels import TICK_S

Series = NDArray[np.float64]
EDGE_S = 20.0


@dataclass(frozen=True)
class Scored:
    """Estimates beside the reference speed, which is NaN where it is unknown."""

    time_s: Series
    speed_mps: Series
    reference_mps: Series

    def error_mps(self, where: NDArray[np.bool_] | None = None) -> float | None:
        """The mean absolute error; None if no estimate there has a reference."""
        errors = np.abs(self.speed_mps - self.reference_mps)
        errors = errors[np.isfinite(errors) & (True if where is None else where)]
        return float(errors.mean()) if len(errors) else None

    def summary(self) -> dict[str, Any]:
        scored_s = self.time_s[np.isfinite(self.reference_mps)]
        first_s, last_s = (scored_s[0], scored_s[-1]) if len(scored_s) else (0.0, 0.0)
        return {
            "mean_absolute_error_mps": self.error_mps(),
            "first_20_s_error_mps": self.error_mps(self.time_s < first_s + EDGE_S),
            "last_20_s_error_mps": self.error_mps(self.time_s > last_s - EDGE_S),
            "estimates": len(self.time_s),
            "scored_estimates": len(scored_s),
        }


def score(
    time_s: Series, speed_mps: Series, reference_time_s: Series, reference_mps: Series | None
) -> Scored:
    """Pair each estimate with the reference of its own tick."""
    reference = np.full(len(time_s), np.nan)
    if reference_mps is not None and len(reference_time_s):
        tick = np.searchsorted(reference_time_s, time_s - TICK_S / 2)
        tick = tick.clip(max=len(reference_time_s) - 1)
        same_tick = np.abs(reference_time_s[tick] - time_s) <= TICK_S / 2
        reference[same_tick] = reference_mps[tick[same_tick]]
    return Scored(time_s, speed_mps, reference)
