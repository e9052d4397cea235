"""Censoring weights, Harrell's C and the sample size for follow-up."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from statsmodels.duration.survfunc import CumIncidenceRight, SurvfuncRight

from medbench.core.times import Times
from medbench.stats.concordance import harrells_c
from medbench.stats.sample_size import minimum_size_with_follow_up
from tests.timed import followed, times_of


@given(st.integers(0, 999), st.sampled_from([0, 6]), st.sampled_from([0, 0.1]))
def test_the_weighted_share_is_kaplan_meiers_or_aalen_johansens(seed, digits, competing):
    frame = followed(150, seed, competing=competing, digits=digits)
    times, peer = times_of(frame), CumIncidenceRight(frame.time, frame.status)
    weights, expected = times.weights(), peer.cinc[0][peer.times <= 5][-1]
    assert weights.sum() == pytest.approx(150) and not weights[times.is_lost].any()
    assert np.average(times.has_event, weights=weights) == pytest.approx(expected)
    np.testing.assert_allclose(times.incidence(peer.times), peer.cinc[0], atol=1e-12)


def test_the_median_follow_up_is_by_the_reverse_kaplan_meier():
    frame = followed()
    expected = SurvfuncRight(frame.time, frame.status == 0).quantile(0.5)
    assert times_of(frame).median_follow_up() == expected
    assert np.isnan(Times(np.arange(4.0), np.array([0, 1, 1, 1]), 1).median_follow_up())


def c_by_pairs(risk, times):
    time = np.where(times.status == 2, np.inf, times.time + 1e-9 * (times.status == 0))
    pairs = (times.status == 1)[:, None] & (time[:, None] < time)
    return (np.sign(risk[:, None] - risk)[pairs].mean() + 1) / 2


@given(st.integers(0, 999), st.sampled_from([0, 3]), st.integers(1, 3))
def test_harrells_c_counts_every_pair(seed, digits, n_parts):
    frame = followed(90, seed, competing=0.05, digits=digits)
    risk, times, part = frame.a.round(digits).to_numpy(), times_of(frame), np.arange(90) % n_parts
    expected = [c_by_pairs(risk[part == x], times.take(part == x)) for x in range(n_parts)]
    assert harrells_c(risk, times, part).value == pytest.approx(np.mean(expected))


def test_its_variance_is_the_jackknifes():
    frame = followed(200)
    risk, times = frame.a.to_numpy(), times_of(frame)
    influence = harrells_c(risk, times, np.zeros(200, int)).influence
    each = [c_by_pairs(risk[rows], times.take(rows)) for rows in ~np.eye(200, dtype=bool)]
    assert influence @ influence == pytest.approx(199 * np.var(each), rel=0.05)


def test_rileys_worked_example_for_times():
    size = minimum_size_with_follow_up(30, 0.065, 2.07, 2, 0.051)
    assert (size.needed, size.for_optimism) == (5143, 1039)
