from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

import medbench
from medbench.core.errors import FitError
from medbench.core.samples import UNLABELLED, Columns
from medbench.reducers import CFS, FSFE, MCFS, REDUCERS, InfoGain
from medbench.reducers.pca import PCA
from medbench.reducers.selection.mic import mic
from tests.helpers import catalogue, family, samples

RANKINGS = ("infogain", "relieff")
# Weka 3.6.14, counting from 1. Liver has categories and missing values.
WEKA_CFS = {
    "diabetes": [2, 6, 7, 8],
    "ionosphere": [1, 3, 4, 5, 6, 7, 8, 14, 18, 21, 27, 28, 29, 34],
    "glass": [1, 2, 3, 4, 6, 7, 8, 9],
    "wine": [1, 2, 3, 4, 5, 6, 7, 10, 11, 12, 13],
    "wdbc": [2, 7, 8, 14, 19, 21, 23, 24, 25, 27, 28],
    "liver": [1, 3, 4, 6, 7, 9, 14, 15],
}


def make(name, k):
    # The step after the search can admit a category whose relevance is chance, as Weka's does.
    options = {"k": k} if name in RANKINGS else {"locally_predictive": False}
    return REDUCERS[name](**options)


def mixed(n=300):
    """Six classes: `ward` gives the class modulo 3, and `dose` the rest. Both have gaps."""
    rng = np.random.default_rng(0)
    y = rng.integers(6, size=n)
    ward = y % 3 + 3 * rng.integers(2, size=n)
    dose = y // 3 + rng.normal(0, 0.2, n)
    X = np.column_stack([rng.normal(size=n), ward, rng.integers(4, size=n), dose, [np.nan] * n])
    X[rng.random(X.shape) < 0.05] = np.nan
    names = np.array(["noise", "ward", "colour", "dose", "empty"])
    return replace(samples(X, y), columns=Columns(names, {1: tuple("abcdef"), 2: tuple("wxyz")}))


@pytest.mark.parametrize("name", WEKA_CFS)
def test_cfs_picks_the_columns_that_weka_does(name):
    assert (CFS().fit_samples(catalogue(name)).selected_ + 1).tolist() == WEKA_CFS[name]


def test_information_gains_are_those_that_weka_prints():
    fitted = InfoGain(k=2).fit_samples(catalogue("iris"))
    np.testing.assert_allclose(fitted.gains_, [0.698, 0.386, 1.418, 1.378], atol=5e-4)
    assert fitted.selected_.tolist() == [2, 3]


@pytest.mark.parametrize("name", family(REDUCERS, "selection"))
def test_many_classes_categories_and_gaps_give_the_users_own_names(name):
    assert make(name, 2).fit_samples(mixed()).selection().tolist() == ["ward", "dose"]


@pytest.mark.parametrize("name", ["cfs", "mcfs", "fs_fe", "infogain"])
def test_with_no_useful_column_it_keeps_the_best_cut_and_says_so(name):
    rng = np.random.default_rng(0)
    y = np.arange(60) % 2
    X = np.column_stack([np.ones(60), rng.normal(size=60), np.full(60, np.nan)])
    fitted = make(name, 1).fit(X, y)
    assert fitted.selection().tolist() == ["x2"] and "No column" in fitted.notes_[0]


@pytest.mark.parametrize("selector", [CFS, MCFS])
def test_a_copy_of_a_column_is_not_kept(selector):
    rng = np.random.default_rng(0)
    y = np.arange(200) % 2
    a, b = y + rng.normal(0, 0.6, (2, 200))
    assert selector().fit(np.column_stack([a, np.exp(a), b, b]), y).selected_.tolist() == [0, 2]


def test_mcfs_merit_has_mic_in_place_of_uncertainty():
    data = catalogue("wine")
    fitted = MCFS(locally_predictive=False).fit_samples(data)
    chosen = fitted.selected_
    relevance = sum(CFS().fit(data.X[:, [column]], data.y).merit_ for column in chosen)
    redundancy = mic(data.X.T[chosen], *np.triu_indices(len(chosen), 1)).sum()
    assert len(chosen) > 1
    assert fitted.merit_ == pytest.approx(relevance / np.sqrt(len(chosen) + 2 * redundancy))


def test_mcfs_does_not_order_the_levels_of_a_category():
    data = mixed()
    assert MCFS().fit_samples(data).merit_ == CFS().fit_samples(data).merit_ > 0


@pytest.mark.parametrize("levels", [2, 1000])
def test_debiased_independent_columns_have_almost_no_redundancy(levels):
    X = np.random.default_rng(0).integers(levels, size=(240, 3)) * 1.0
    y = (levels / 2 <= X) @ [1, 2, 4]
    independent = np.sqrt(3) * CFS().fit(X[:, :1], y).merit_
    plain, debiased = (MCFS(debias=flag).fit(X, y).merit_ for flag in (False, True))
    assert plain < debiased == pytest.approx(independent, rel=0.04)


def test_mic_samples_a_tall_table_unless_its_values_repeat():
    rng = np.random.default_rng(0)
    y = np.arange(2500) % 2
    X = y[:, None] + rng.normal(size=(2500, 2))
    assert "sample" in MCFS().fit(X, y).notes_[0]
    assert not MCFS().fit(X.round(), y).notes_
    assert len({MCFS(mic_rows=100, seed=seed).fit(X, y).merit_ for seed in (0, 0, 1)}) == 2


def test_fs_fe_selects_on_labelled_rows_and_extracts_from_all():
    data = catalogue("wine")
    data = replace(data, y=np.where(np.arange(len(data)) % 3, data.y, UNLABELLED))
    fitted, selector = (
        FSFE(k=2, debias=True).fit_samples(data),
        MCFS(debias=True).fit_samples(data.labelled()),
    )
    expected = PCA(k=2).fit_transform(selector.apply(data.X))
    np.testing.assert_allclose(fitted.apply(data.X), expected)
    assert fitted.selection().tolist() == selector.selection().tolist()
    with pytest.raises(FitError, match="labels"):
        FSFE().fit(data.X)


def test_on_noise_a_run_stays_at_chance_unless_it_selects_on_all_rows(tmp_path):
    frame = pd.DataFrame(np.random.default_rng(0).normal(size=(80, 1500))).add_prefix("x")
    frame["label"] = np.arange(80) % 2
    reducers = [
        {"name": name, "as": f"{name} {rows}", **({"k": 20} if name in RANKINGS else {})}
        | ({"fit_on": rows} if rows == "all" else {})
        for name in family(REDUCERS, "selection")
        for rows in ("training", "all")
    ]
    spec = {"dataset": {"path": frame, "label": "label"}, "model": "naive_bayes"}
    results = medbench.run(
        spec | {"reducer": reducers, "cv": {"folds": 4}}, tmp_path, jobs=1, report=False
    )
    honest, leaky = (rows.accuracy for _, rows in results.summary.groupby("leaky"))
    # Three standard errors of 80 tosses.
    assert (honest - 0.5).abs().max() < 0.17 and leaky.mean() > 0.67
    assert results.features.reducer.nunique() == 10 and set(results.features.feature) <= set(frame)
