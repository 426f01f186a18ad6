import math
from dataclasses import replace

import numpy as np
import pytest

from gaitloop.channels import CHANNELS
from gaitloop.errors import InputError
from gaitloop.speed.estimator import SpeedEstimator
from gaitloop.speed.streaming import predict
from tests.unit.speed.models import noise, random_model, steady_model

SAMPLES = noise(1000)
RECIPES = pytest.mark.parametrize("recipe", ["default", "paper"])


def feed(estimator, ticks, samples=SAMPLES):
    """Estimates by tick."""
    rows = ((tick, dict(zip(CHANNELS, samples[tick].tolist(), strict=True))) for tick in ticks)
    estimates = {tick: estimator.step(tick / 100, sample) for tick, sample in rows}
    return {tick: estimate for tick, estimate in estimates.items() if estimate}


def raw(estimates):
    return [estimate.raw_speed_mps for estimate in estimates.values()]


def speeds(estimates):
    return np.array([estimate.speed_mps for estimate in estimates.values()])


def test_estimates_come_at_50_hz_from_the_first_full_window():
    model = random_model()
    estimates = feed(SpeedEstimator(model), range(300))
    assert list(estimates) == list(range(121, 300, 2))
    np.testing.assert_allclose(raw(estimates), predict(model, SAMPLES[1:300]), atol=1e-6)


@pytest.mark.parametrize("missing", [200, 201])
@pytest.mark.parametrize("sample", [None, {}, dict.fromkeys(CHANNELS, math.nan)])
def test_one_missing_sample_costs_no_estimate(missing, sample):
    estimator = SpeedEstimator(steady_model(0.8))
    estimates = feed(estimator, range(missing))
    assert sample is None or estimator.step(missing / 100, sample) is None
    estimates |= feed(estimator, range(missing + 1, 300))
    assert len(estimates) == 90


def test_no_estimate_spans_a_gap_or_a_clock_that_went_back():
    estimator = SpeedEstimator(random_model())
    feed(estimator, range(200))
    for ticks in (range(202, 400), range(200)):
        assert feed(estimator, ticks) == feed(SpeedEstimator(random_model()), ticks)


@RECIPES
@pytest.mark.parametrize("at", [50, 700, 701])
def test_after_a_swap_the_network_says_what_the_new_one_would_have_all_along(recipe, at):
    new = random_model(2, recipe=recipe)
    estimator = SpeedEstimator(random_model(1, recipe=recipe))
    feed(estimator, range(at))
    estimator.swap(new)
    swapped, all_along = feed(estimator, range(at, 800)), feed(SpeedEstimator(new), range(800))
    expected = {tick: estimate for tick, estimate in all_along.items() if tick >= at}
    assert swapped.keys() == expected.keys()
    np.testing.assert_allclose(raw(swapped), raw(expected), atol=1e-3)


@RECIPES
def test_a_swap_to_a_very_different_model_is_eased_in(recipe):
    estimator = SpeedEstimator(steady_model(0.5, recipe))
    estimates = feed(estimator, range(500))
    estimator.swap(steady_model(0.8, recipe))
    estimates |= feed(estimator, range(500, 1000))
    assert np.diff(speeds(estimates)).max() < 0.02
    assert speeds(estimates)[-1] == pytest.approx(0.8, abs=0.01)


def test_a_swap_to_other_channels_is_refused():
    with pytest.raises(InputError, match="other channels"):
        SpeedEstimator(random_model()).swap(random_model(channels=CHANNELS[:6]))


@RECIPES
def test_labels_correct_the_estimate_and_a_model_that_learned_them_does_not_count_twice(recipe):
    estimator = SpeedEstimator(steady_model(0.5, recipe))
    unlabelled = feed(estimator, range(300))[299]
    for second in range(3, 8):
        estimator.observe(second - 1.2, second - 0.2, 0.6, 0.02)
        labelled = feed(estimator, range(100 * second, 100 * second + 100))[100 * second + 99]
    assert labelled.speed_mps == pytest.approx(0.6, abs=0.01)
    assert labelled.speed_sd_mps < 0.6 * unlabelled.speed_sd_mps
    estimator.swap(steady_model(0.6, recipe))
    np.testing.assert_allclose(speeds(feed(estimator, range(800, 1000))), 0.6, atol=0.02)


@pytest.mark.parametrize("start_s", [-5.0, 0.2, 50.0])
def test_a_label_of_a_stride_that_was_not_estimated_is_ignored(start_s):
    estimator = SpeedEstimator(steady_model(0.5))
    estimator.observe(start_s, start_s + 1, 0.6, 0.01)
    feed(estimator, range(300))
    estimator.observe(start_s, start_s + 1, 0.6, 0.01)
    np.testing.assert_allclose(speeds(feed(estimator, range(300, 400))), 0.5)


@RECIPES
def test_standing_still_reads_zero_whatever_network_and_labels_say(recipe):
    samples = SAMPLES.copy()
    samples[400:] *= 0.02
    estimator = SpeedEstimator(steady_model(0.9, recipe))
    feed(estimator, range(400), samples)
    estimator.observe(2.5, 3.7, 1.0, 0.01)
    assert speeds(feed(estimator, range(400, 600), samples))[-1] < 0.005
    assert not speeds(
        feed(SpeedEstimator(steady_model(0.9, recipe)), range(400, 600), samples)
    ).any()


def test_input_unlike_any_walk_gives_bounded_estimates_that_the_controller_would_not_trust():
    model = random_model(recipe="default")
    huge = {name: weight * np.float32(1e6) for name, weight in model.weights.items()}
    for each in (model, replace(model, weights=huge), steady_model(1.0)):
        estimates = feed(SpeedEstimator(each), range(300), 50 * SAMPLES)
        assert ((speeds(estimates) >= 0) & (speeds(estimates) <= 3)).all()
        assert 0.4 < estimates[299].speed_sd_mps < 3
