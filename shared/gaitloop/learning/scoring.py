"""Scoring a walk's speed estimates, and the files that `run` and `adapt` both end with."""

import io
import json
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from gaitloop.channels import TICK_S
from gaitloop.files import write_atomically

Series = NDArray[np.float64]
EDGE_S = 20.0
LEARNING_FACTS = {"method", "labels", "model_version", "strides", "rounds", "accepted"}
"""The fields of a LearningState that a summary holds."""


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


def write_outcome(out_dir: Path, scored: Scored, facts: Mapping[str, Any]) -> dict[str, Any]:
    """Write `estimates.csv`, `summary.json` and `speed.png`, and give the summary."""
    summary = {"format_version": 1, **scored.summary(), **facts}
    pairs = zip(scored.time_s, scored.speed_mps, strict=True)
    rows = "".join(f"{time_s:.4f},{speed:.5f}\n" for time_s, speed in pairs)
    write_atomically(out_dir / "estimates.csv", f"time_s,speed_mps\n{rows}".encode())
    write_atomically(out_dir / "summary.json", f"{json.dumps(summary, indent=2)}\n".encode())
    write_atomically(out_dir / "speed.png", _plot(scored))
    return summary


def describe(summary: Mapping[str, Any]) -> str:
    if summary["mean_absolute_error_mps"] is None:
        return f"{summary['estimates']} estimates, and no reference speed to score them against."
    return (
        "Mean absolute error {mean_absolute_error_mps:.3f} m/s: {first_20_s_error_mps:.3f} in the "
        "first 20 s, {last_20_s_error_mps:.3f} in the last."
    ).format(**summary)


def _plot(scored: Scored) -> bytes:
    from matplotlib.figure import Figure  # slow to import, and the studies score without plotting

    figure = Figure(figsize=(10, 4), dpi=110)
    figure.subplots_adjust(left=0.07, right=0.98, bottom=0.13, top=0.91)
    axes = figure.subplots()
    gaps = np.flatnonzero(np.diff(scored.time_s) > 0.5) + 1
    time_s = np.insert(scored.time_s, gaps, np.nan)
    axes.plot(time_s, np.insert(scored.speed_mps, gaps, np.nan), linewidth=1, label="estimate")
    if (error := scored.error_mps()) is not None:
        reference = np.insert(scored.reference_mps, gaps, np.nan)
        axes.plot(time_s, reference, color="black", linewidth=1.2, label="reference")
        axes.set_title(f"Mean absolute error {error:.3f} m/s")
    axes.set(xlabel="time (s)", ylabel="walking speed (m/s)", ylim=(0, None))
    axes.spines[["top", "right"]].set_visible(False)
    axes.legend(frameon=False, loc="lower center", ncols=2)
    picture = io.BytesIO()
    figure.savefig(picture, format="png")
    return picture.getvalue()
