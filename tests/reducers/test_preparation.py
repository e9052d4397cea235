"""The defaults for gaps, wild cells and small values, and `prepare: plain`."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from medbench.reducers import Log2
from medbench.reducers.scale import Scale
from tests.frames import cohort, entry


def aucs(run, table, model, **keys):
    spec = {"dataset": entry(table, keep=list(table)[:1]), "model": model, "cv": {"folds": 4}}
    return [run(**spec, **keys, prepare=x).summary.auc[0] for x in ("robust", "plain")]


def test_whether_a_test_was_ordered_can_be_the_signal(run):
    table, rng = cohort(200, 2, signal=0), np.random.default_rng(0)
    table.loc[rng.random(200) < np.where(table.label == "yes", 0.1, 0.9), "f0"] = np.nan
    robust, plain = aucs(run, table, "logistic")
    assert robust > 0.85 and plain < 0.65


@pytest.mark.parametrize("model", ["kelm", "knn", "svm"])
def test_a_wild_cell_does_not_flatten_its_column(run, model):
    table = cohort(200, 6, signal=0)
    table["f0"] += 3 * (table.label == "yes")
    table.loc[[5, 6, 7], "f0"] = [31_415, 27_182, 16_180]
    robust, plain = aucs(run, table, model)
    assert robust > 0.9 and plain < robust - 0.05


@given(st.integers(0, 999), st.sampled_from(["standard", "unit", "symmetric"]))
def test_ordinary_columns_are_scaled_as_ever_and_ignoring_never_clips(seed, to):
    rng = np.random.default_rng(seed)
    X = np.c_[rng.normal(size=(80, 3)), rng.random(80) < 0.03]
    plain = Scale(to=to).fit_transform(X)
    np.testing.assert_array_equal(Scale(to=to, wild="clip").fit_transform(X), plain)
    X[0, 0] = 1e6
    scaled = Scale(to=to, wild="ignore").fit_transform(X)[:, 0]
    assert np.corrcoef(scaled, X[:, 0])[0, 1] == pytest.approx(1) and scaled[1:].std() > 0.05


def test_decimal_scaling_divides_by_the_next_power_of_ten():
    X = np.array([[7.9, 100, -0.03, 0], [1, 20, 0.01, 0]])
    np.testing.assert_allclose(Scale(to="decimal").fit_transform(X)[0], [0.79, 1, -0.3, 0])


def test_log2_keeps_small_values_apart():
    X = np.array([[0.25, 0, -40], [0.5, 0.5, 0.2], [0.125, 2, 512]])
    np.testing.assert_array_equal(Log2().fit_transform(X), [[-2, -2, 0], [-1, -1, 0], [-3, 1, 9]])
