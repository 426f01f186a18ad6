"""A walk's summary in words, for `run` and `adapt`."""

from collections.abc import Mapping
from contextlib import suppress
from typing import Any

from gaitloop.learning import scoring


def closing_words(summary: Mapping[str, Any]) -> str:
    """Each line is left out where the run has nothing to fill it with."""
    lines = [scoring.describe(summary)]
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
