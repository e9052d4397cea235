import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from medbench.core.samples import Columns, Samples
from medbench.data.training_summary import TrainingSummary, summarise
from medbench.storage.codec import decode, encode
from tests.helpers import samples


@given(st.integers(0, 999), st.integers(20, 300), st.floats(-6, 6))
def test_figures_follow_the_column_and_are_no_patients_own(seed, n, exponent):
    rng = np.random.default_rng(seed)
    X = (rng.normal(size=(n, 3)) + rng.normal(size=3)) * 10**exponent
    X[: n // 4, 1] = np.nan
    summary = decode(encode(summarise(samples(X, np.arange(n) % 2), 1)), TrainingSummary)
    assert np.allclose(summary.gap_shares, np.isnan(X).mean(axis=0))
    least, greatest = np.nanmin(X, axis=0), np.nanmax(X, axis=0)
    assert (summary.low <= least).all() and (greatest <= summary.high).all()
    assert (summary.high - summary.low <= 1.21 * (greatest - least)).all()
    below = (summary.quantile(0.25) > X).sum(axis=0)
    assert np.abs(below - 0.25 * np.isfinite(X).sum(axis=0)).max() <= 3.5
    assert not np.isin(X, np.c_[summary.quantiles, summary.low, summary.high]).any()


def test_a_level_of_few_patients_is_left_out_however_many_rows_they_have():
    level = np.repeat([0.0, 1.0, 2.0], [20, 10, 10])
    groups = np.r_[np.arange(30), [30, 31] * 5]
    X = np.c_[level, level + 1, np.where(groups < 4, groups, np.nan), np.full(40, np.nan)]
    columns = Columns(np.array(["town", "grade", "seldom", "never"]), {0: ("a", "b", "c")})
    summary = summarise(Samples(X, np.arange(40) % 2, 2, columns, groups), None)
    assert {x: y.values.tolist() for x, y in summary.levels.items()} == {0: [0, 1], 1: [1, 2]}
    assert summary.levels[0].shares.tolist() == [0.5, 0.25]
    assert np.isnan(summary.quantiles[[0, 2, 3]]).all() and np.isnan(summary.high[2])
