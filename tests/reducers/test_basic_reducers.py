from dataclasses import replace

import numpy as np
import pytest
from scipy.stats import f_oneway, rankdata
from sklearn import decomposition, preprocessing
from sklearn.impute import SimpleImputer

from medbench.core.method import Needs
from medbench.core.samples import Columns
from medbench.reducers import PCA, Anova, Log2, Rank
from medbench.reducers.chain import fit_chain, preparation
from medbench.reducers.impute import Impute
from medbench.reducers.scale import Scale
from tests.helpers import blobs, catalogue, samples


def with_gaps():
    X, y = blobs(n=41, p=6, classes=3, spread=0.7)
    X[np.random.default_rng(0).random(X.shape) < 0.15] = np.nan
    return X, y


def test_anova_equals_scipy_on_the_observed_values():
    X, y = with_gaps()
    expected = f_oneway(*(X[y == code] for code in range(3)), nan_policy="omit")
    found = Anova(k=2).fit(X, y)
    np.testing.assert_allclose(found.statistic_, expected.statistic)
    assert set(found.selected_) == set(np.argsort(expected.pvalue)[:2])


def test_anova_sees_a_category_whose_codes_have_equal_means():
    y = np.arange(60) % 2
    X = np.column_stack([blobs(spread=1.5)[0], np.where(y, 1, np.arange(60) % 4)])
    columns = Columns(np.array(list("abcde")), levels={4: ("p", "q", "r")})
    assert Anova(k=1).fit(X, y, columns=columns).selection().tolist() == ["e"]


@pytest.mark.parametrize("name", ["wdbc", "colon"])
def test_pca_equals_scikit_learn(name):
    X = catalogue(name).X
    standard = preprocessing.StandardScaler().fit(X[:50])
    expected = decomposition.PCA(0.95, svd_solver="full").fit(standard.transform(X[:50]))
    found = PCA().fit(X[:50]).transform(X)
    np.testing.assert_allclose(
        abs(found), abs(expected.transform(standard.transform(X))), atol=1e-7
    )


def test_rank_equals_scipy_and_ignores_each_rows_scale():
    X = with_gaps()[0].round(1)
    expected = rankdata(X, axis=1, nan_policy="omit") / (~np.isnan(X)).sum(axis=1, keepdims=True)
    np.testing.assert_allclose(Rank().fit_transform(X * np.arange(1, 42)[:, None]), expected)


def test_log2_has_a_floor():
    np.testing.assert_array_equal(Log2(floor=2).fit_transform([[-5, 8, np.nan]]), [[1, 3, np.nan]])


def test_imputing_equals_scikit_learn():
    X = with_gaps()[0]
    expected = SimpleImputer(strategy="median").fit(X[:30]).transform(X)
    np.testing.assert_allclose(Impute().fit(X[:30]).transform(X), expected)


@pytest.mark.parametrize(
    ("to", "oracle"),
    [
        ("standard", preprocessing.StandardScaler()),
        ("unit", preprocessing.MinMaxScaler()),
        ("symmetric", preprocessing.MinMaxScaler((-1, 1))),
    ],
)
def test_scaling_equals_scikit_learn_and_inverts(to, oracle):
    X = with_gaps()[0] * 100
    scale = Scale(to=to).fit(X[:30])
    np.testing.assert_allclose(scale.transform(X), oracle.fit(X[:30]).transform(X), atol=1e-12)
    np.testing.assert_allclose(scale.columns_.in_user_units(scale.transform(X)), X, atol=1e-12)


def test_a_column_of_many_codes_stays_narrow():
    codes = np.arange(1400.0)[:, None] % 700
    columns = Columns(np.array(["code"]), levels={0: tuple(map(str, range(700)))})
    data = replace(samples(codes, np.arange(1400) % 2), columns=columns)
    assert fit_chain(preparation(Needs(), columns), data)[1].X.shape == (1400, 32)
