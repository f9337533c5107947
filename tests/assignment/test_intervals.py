import numpy as np
import pytest
from scipy import stats

from assignment.intervals import Interval


def test_an_interval_is_students():
    ours, theirs = np.random.default_rng(0).uniform(90, 110, (2, 7))
    interval = Interval.of_ratios(ours, theirs)
    expected = stats.ttest_1samp(ours / theirs, 1).confidence_interval()
    assert (interval.low, interval.high) == pytest.approx(expected)


def test_an_interval_is_written_as_its_mean_and_margin():
    assert str(Interval(1.02, 1.01, 1.03)) == "1.020 ± 0.010"
    assert f"{Interval(0.5, 0.25, 0.75):+.1%}" == "+50.0% ± 25.0%"
