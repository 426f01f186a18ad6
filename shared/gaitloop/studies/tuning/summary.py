"""A table of trials in a line."""

import pandas as pd


def updates_to_converge(trials: pd.DataFrame) -> str:
    """Over the converged trials only, so it belongs beside their share."""
    updates = trials.updates[trials.converged == 1]
    return f"{updates.mean():.1f} ± {updates.std(ddof=0):.1f}" if len(updates) else "-"


def summarise(trials: pd.DataFrame) -> dict[str, str]:
    return {
        "trials": f"{len(trials)}",
        "converged": f"{trials.converged.mean():.1%}",
        "updates": updates_to_converge(trials),
        "strides with failures": f"{trials.strides.mean():.1f}",
        "trials with a reset": f"{(trials.violations > 0).mean():.1%}",
        "falls": f"{trials.falls.sum()}",
    }
