"""Intervals and tests. The wearer is the unit: their trials are averaged first."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
import pandas as pd
import pingouin
from scipy import stats

FEWEST_FOR_INTERVALS = 3


def by_wearer(trials: pd.DataFrame, column: str) -> pd.DataFrame:
    """A row a wearer, a column a variant."""
    return trials.pivot_table(column, "wearer", "variant", sort=False)


def mean_and_interval(values: pd.Series) -> tuple[float, float, float]:
    """With Student's 95% interval."""
    values = values.dropna()
    enough = len(values) >= FEWEST_FOR_INTERVALS
    half = values.sem() * stats.t.ppf(0.975, len(values) - 1) if enough else np.nan
    return values.mean(), values.mean() - half, values.mean() + half


def means(table: pd.DataFrame) -> pd.DataFrame:
    rows = [(name, *mean_and_interval(table[name])) for name in table]
    return pd.DataFrame(rows, columns=["variant", "mean_mps", "low_mps", "high_mps"])


def anova(table: pd.DataFrame) -> pd.DataFrame:
    """Repeated measures over the variants, with the Greenhouse-Geisser correction."""
    return pingouin.rm_anova(table, correction=True)


def pairwise(table: pd.DataFrame) -> pd.DataFrame:
    """Paired t-tests with Bonferroni's correction, and Hedges' g."""
    long = table.melt(ignore_index=False, value_name="error").reset_index()
    tests = pingouin.pairwise_tests(
        long, dv="error", within="variant", subject="wearer", padjust="bonf", effsize="hedges"
    )
    return tests[["A", "B", "T", "dof", "p_unc", "p_corr", "hedges"]]


@dataclass(frozen=True)
class Claim:
    claim: str
    paper: str
    ours: float
    low: float
    high: float
    verdict: str


def percent_better(
    claim: str, ours: pd.Series, other: pd.Series, paper: tuple[float, ...]
) -> Claim:
    """By how much the mean error is lower, with a bootstrap interval over wearers."""

    def gain(first: np.ndarray, second: np.ndarray, axis: int = -1) -> np.ndarray:
        return 100 * (1 - np.mean(first, axis) / np.mean(second, axis))

    samples = (ours.to_numpy(), other.to_numpy())
    low, high = _bootstrap(samples, gain)
    published = " / ".join(f"{figure:g}%" for figure in paper)
    verdict = _verdict(low, reaches_paper=high >= min(paper))
    return Claim(claim, published, float(gain(*samples)), low, high, verdict)


def trend(claim: str, table: pd.DataFrame, sign: int) -> Claim:
    """The slope of each wearer's error on lambda, which the columns are named by."""
    slopes = np.polyfit(table.columns.astype(float), table.to_numpy().T, 1)[0]
    mean, low, high = mean_and_interval(pd.Series(slopes))
    verdict = _verdict(low if sign > 0 else -high, reaches_paper=True)
    return Claim(claim, "above 0" if sign > 0 else "below 0", mean, low, high, verdict)


def at_most(claim: str, values: pd.Series, paper: float) -> Claim:
    mean, low, high = mean_and_interval(values)
    verdict = (
        "reproduced" if mean <= paper else "inconclusive" if low <= paper else "not reproduced"
    )
    verdict = "too few wearers" if np.isnan(low) else verdict
    return Claim(claim, f"{paper:g}", mean, low, high, verdict)


def _verdict(least_effect: float, reaches_paper: bool) -> str:
    if np.isnan(least_effect):
        return "too few wearers"
    if least_effect <= 0:
        return "not reproduced"
    return "reproduced" if reaches_paper else "smaller than published"


def _bootstrap(samples: tuple[np.ndarray, ...], statistic: Callable) -> tuple[float, float]:
    if len(samples[0]) < FEWEST_FOR_INTERVALS:
        return np.nan, np.nan
    rng = np.random.default_rng(0)
    result = stats.bootstrap(samples, statistic, paired=True, method="percentile", rng=rng)
    return result.confidence_interval
