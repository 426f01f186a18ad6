import numpy as np
import pytest
from filterpy.kalman import update

from gaitloop.speed.filter import AdaptiveFilter, PaperFilter
from gaitloop.speed.fusion import BiasFilter

TIME_S = np.arange(0, 40, 0.02)
RIPPLE = 0.05 * np.sin(2 * np.pi * TIME_S / 1.2)


def through(speed_filter, measurements):
    return np.array([speed_filter.step(value) for value in measurements])


def test_the_papers_filter_settles_at_the_gain_of_equation_1():
    # With Q = 0.003^2 and R = 0.1^2, the prior variance solves P^2 = Q (P + R): K = 0.02955.
    speeds = through(PaperFilter(), [0.5] * 1000 + [1.5])
    assert speeds[0] == pytest.approx(0.5, abs=1e-4)
    assert speeds[-1] - speeds[-2] == pytest.approx(0.02955, abs=1e-5)


def test_the_adaptive_filter_passes_less_ripple_and_lags_a_long_ramp_less():
    truth = 0.5 + 0.1 * (TIME_S - 30).clip(0, None)
    ours, papers = (
        abs(through(f(), truth + RIPPLE) - truth) for f in (AdaptiveFilter, PaperFilter)
    )
    steady, ramp = (TIME_S > 20) & (TIME_S < 30), TIME_S > 32
    assert ours[steady].mean() < 0.5 * papers[steady].mean()
    assert ours[ramp].mean() < 0.6 * papers[ramp].mean()


def settled(bias):
    return [bias.step() for _ in range(50)][-1]


def test_a_label_is_weighed_as_filterpy_weighs_it():
    bias = BiasFilter(0.07)
    bias.observe(0.1, 0.03)
    expected, variance = update(np.zeros(1), np.eye(1) * 0.07**2, 0.1, 0.03**2 + 0.025**2)
    assert bias.variance == pytest.approx(variance.item())
    assert settled(bias) == pytest.approx(expected.item(), rel=0.06)


def test_one_outlier_hardly_moves_the_bias_but_two_do():
    bias = BiasFilter(0.04)
    for _ in range(10):
        bias.observe(0, 0.02)
        settled(bias)
    bias.observe(0.3, 0.02)
    assert settled(bias) < 0.03
    bias.observe(0.3, 0.02)
    assert settled(bias) > 0.27


def test_without_labels_the_bias_fades_and_the_doubt_returns():
    bias = BiasFilter(0.07)
    bias.observe(0.1, 0.01)
    for _ in range(100):
        last = settled(bias)
    assert last < 0.001
    assert bias.variance == pytest.approx(0.07**2, rel=0.01)
