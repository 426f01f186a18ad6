"""The files and words that `run` and `adapt` both end with."""

import io
import json
from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path
from typing import Any

import numpy as np

from gaitloop.files import write_atomically
from gaitloop.learning.scoring import Scored

LEARNING_FACTS = {"method", "labels", "model_version", "strides", "rounds", "accepted"}
"""The fields of a LearningState that a summary holds."""


def write_outcome(out_dir: Path, scored: Scored, facts: Mapping[str, Any]) -> dict[str, Any]:
    """Write `estimates.csv`, `summary.json` and `speed.png`, and give the summary."""
    summary = {"format_version": 1, **scored.summary(), **facts}
    pairs = zip(scored.time_s, scored.speed_mps, strict=True)
    rows = "".join(f"{time_s:.4f},{speed:.5f}\n" for time_s, speed in pairs)
    write_atomically(out_dir / "estimates.csv", f"time_s,speed_mps\n{rows}".encode())
    write_atomically(out_dir / "summary.json", f"{json.dumps(summary, indent=2)}\n".encode())
    write_atomically(out_dir / "speed.png", _plot(scored))
    return summary


def closing_words(summary: Mapping[str, Any]) -> str:
    """Each line is left out where the run has nothing to fill it with."""
    lines = [_errors_in_words(summary)]
    facts = dict(summary)
    if "jitter_p99_s" in summary:
        facts["jitter_p99_ms"] = 1000 * summary["jitter_p99_s"]
    for line in (
        "{strides} strides labelled, {accepted} of {rounds} rounds accepted ({method}).",
        "Knee tuning: {tuning} after {tuning_updates} updates.",
        "{falls} falls, {buckles} buckles.",
        "{frames} frames at {rate_hz:.2f} Hz, {frames_lost} lost.",
        "Tick jitter {jitter_p99_ms:.2f} ms at the 99th percentile; "
        "{missed_ticks} missed ticks, {fallback_ticks} on the fallback.",
    ):
        with suppress(KeyError):
            lines.append(line.format_map(facts))
    return "\n".join(lines)


def _errors_in_words(summary: Mapping[str, Any]) -> str:
    if summary["mean_absolute_error_mps"] is None:
        return f"{summary['estimates']} estimates, and no reference speed to score them against."
    return (
        "Mean absolute error {mean_absolute_error_mps:.3f} m/s: {first_20_s_error_mps:.3f} in the "
        "first 20 s, {last_20_s_error_mps:.3f} in the last."
    ).format(**summary)


def _plot(scored: Scored) -> bytes:
    from matplotlib.figure import Figure  # slow to import, and `run` starts without it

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
