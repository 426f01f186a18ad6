import numpy as np
from scipy import stats

from gaitloop.learning.bins import Bins
from gaitloop.learning.coreset import Coreset
from tests.unit.learning.kit import stride


def starts(strides):
    return [each.start_s for each in strides]


def test_a_bin_keeps_its_latest_seven_and_each_stride_keeps_its_side():
    bins = Bins()
    for number in range(1, 13):
        bins.add(stride(0.5, number))
        assert all(start in (2, 7, 12) for start in starts(bins.validation))
    assert starts(bins.training) == [6, 8, 9, 10, 11]
    assert starts(bins.validation) == [7, 12]


def test_bins_are_a_tenth_wide_cover_any_speed_and_count_from_two_strides():
    bins = Bins()
    for speed in (0.26, 0.34, 0.36, 1.96, 2.04):
        bins.add(stride(speed))
    assert bins.counts() == {"0.3": 2, "0.4": 1, "2.0": 2}
    assert [each.speed_mps for each in bins.training] == [0.26, 1.96]


def test_the_other_split_holds_out_the_even_strides():
    bins = Bins()
    for number in range(1, 7):
        bins.add(stride(0.5 if number < 4 else 0.8, number), "odd-even")
    assert (starts(bins.training), starts(bins.validation)) == ([1, 3, 5], [2, 4, 6])


def test_every_stride_has_the_same_chance_of_being_in_the_coreset():
    strides, kept, rng = [stride(0.5, n) for n in range(40)], np.zeros(40), np.random.default_rng(0)
    for _ in range(2000):
        coreset = Coreset(capacity=8)
        for each in strides:
            coreset.offer(each, rng)
        kept[starts(coreset.strides)] += 1
    assert kept.sum() == 8 * 2000
    assert stats.chisquare(kept).pvalue > 0.05
