import pytest

from benchmarks.checks.measures import coverage


@pytest.mark.parametrize("counts", [(100, 50), (75, 50, 25)])
def test_intervals_of_other_measures_and_more_classes_hold_the_truth(counts):
    # Two standard errors under 95%.
    assert coverage(counts, 5, 200).min() >= 0.92
