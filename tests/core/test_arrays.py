import numpy as np
import pandas as pd
from hypothesis import given
from hypothesis import strategies as st

from medbench.core.arrays import extremes


@given(seed=st.integers(0, 10**6), n_rows=st.integers(1, 4000), width=st.sampled_from([1, 7, 60]))
def test_extremes_are_those_of_the_observed_values(seed, n_rows, width):
    rng = np.random.default_rng(seed)
    X = rng.normal(size=(n_rows, width))
    X[rng.random(X.shape) < rng.choice([0, 0.5, 0.999, 1], width)] = np.nan
    np.testing.assert_array_equal(extremes(X), pd.DataFrame(X).agg(["min", "max"]))
