import numpy as np
import pytest

from gaitloop_services.sensor.pacing import Durations, Pacer


def test_a_late_tick_is_made_up_without_starving_the_controller():
    pacer, now_s, periods = Pacer(pace=1, catch_up_s=1), 50.0, []
    for tick in range(1001):
        next_s = pacer.begin(now_s)
        periods.append(next_s - now_s)
        now_s = next_s + (0.2 if tick == 300 else 0.0001)
    assert pacer.timing()["rate_hz"] == pytest.approx(100, abs=0.01)
    assert min(periods) == pytest.approx(0.005)


def test_a_real_legs_lost_time_is_not_made_up():
    pacer = Pacer(pace=1, catch_up_s=0.02)
    pacer.begin(0.0)
    now_s = 5.0
    for _ in range(10):
        now_s = pacer.begin(now_s)
    assert now_s == pytest.approx(5.0 - 0.02 + 0.1)


def test_percentiles_agree_with_numpy():
    values, durations = np.random.default_rng(0).lognormal(-8, 1, 5000), Durations()
    for value in values:
        durations.add(value)
    for percent in (50, 99):
        assert durations.percentile_s(percent) == pytest.approx(
            np.percentile(values, percent), 0.03
        )
