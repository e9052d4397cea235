"""`intervals: nested`, against Bates' algorithm written out with scikit-learn."""

import numpy as np
import pandas as pd
import pytest
from sklearn.naive_bayes import GaussianNB
from sklearn.neighbors import KNeighborsClassifier

import medbench
from medbench.core.errors import MedbenchError

MODELS = {
    "sklearn.neighbors.KNeighborsClassifier": KNeighborsClassifier,
    "sklearn.naive_bayes.GaussianNB": GaussianNB,
}


def patients(count=100, shift=0.5, seed=0):
    rng, y = np.random.default_rng(seed), np.arange(count) % 2
    table = pd.DataFrame(rng.normal(shift * y[:, None], size=(count, 6))).add_prefix("x")
    return table.assign(y=y)


def run(folder, table, dataset=None, **keys):
    dataset = {"path": table, "label": "y", **(dataset or {})}
    spec = {"dataset": dataset, "model": "naive_bayes", "intervals": "nested", **keys}
    return medbench.run(spec, folder, jobs=1, report=False, importance=False)


def own_variance(y, right):
    """Of a fold's accuracy, with its classes' sizes fixed."""
    return sum(right[y == x].var(ddof=1) * (y == x).sum() for x in (0, 1)) / len(y) ** 2


def bates(y, folds, right_without):
    gaps, within = [], []
    for fold in folds:
        for k in range(5):
            out = right_without(fold != k)[fold == k]
            others = (j for j in range(5) if j != k)
            inner = [right_without((fold != k) & (fold != j))[fold == j].mean() for j in others]
            gaps.append(np.mean(inner) - out.mean())
            within.append(own_variance(y[fold == k], out))
    b = np.mean(within)
    return np.clip(4 / 5 * (np.mean(np.square(gaps)) - b), b / 5, b) / (b / 5)


def test_the_factor_is_bates_for_a_cell_and_for_a_difference(tmp_path):
    table = patients(seed=3)
    models = [{"name": x, "threshold": "none", "scale": "none"} for x in MODELS]
    (cohort,) = run(tmp_path, table, model=models, prepare="plain").analysis.cohorts
    X, y, folds = table.drop(columns="y").to_numpy(), table.y.to_numpy(), cohort.record.nested_folds
    first, second = (
        lambda rows, x=x: (x().fit(X[rows], y[rows]).predict(X) == y) * 1.0 for x in MODELS.values()
    )
    a, b = (cell.nested for cell in cohort.cells)
    expected = bates(y, folds, first), bates(y, folds, lambda rows: first(rows) - second(rows))
    assert min(expected) > 1
    assert (a.inflation("accuracy"), a.inflation("accuracy", b)) == pytest.approx(expected)
    assert a.inflation("ppv") == a.inflation("balanced_accuracy")
    assert a.inflation("brier") == a.inflation("auc")
    assert cohort.pairs[0].comparison.test == "nested cross-validation"


def test_it_moves_the_intervals_alone_and_its_fits_are_kept(tmp_path):
    table, counts = patients(), []
    plain = run(tmp_path, table, intervals="influence").summary
    spec = {"dataset": {"path": table, "label": "y"}, "model": "naive_bayes", "intervals": "nested"}
    for _ in range(2):
        nested = medbench.run(
            spec, tmp_path, report=False, progress=lambda *x: counts.append(x)
        ).summary
    assert counts[0] == (10, 160) and counts[-2:] == [(160, 160)] * 2
    assert nested.auc[0] == plain.auc[0] and nested.auc_lo[0] != plain.auc_lo[0]


def test_a_patient_has_one_fold_and_rows_of_a_test_set_none(tmp_path):
    table = patients(160).assign(patient=np.arange(160) // 4 * 2 + np.arange(160) % 2)
    table["part"] = np.where(table.patient < 60, "train", "test")
    keys = {"group": "patient", "split": "part", "aggregate": "mean"}
    internal, external = run(tmp_path, table, keys).analysis.cohorts
    folds = pd.DataFrame(internal.record.nested_folds.T)
    assert (folds.groupby(table.patient).nunique() == 1).all(axis=None)
    assert ((folds < 0).all(axis=1) == (table.part == "test")).all()
    assert internal.cells[0].nested.inflation("auc") >= 1 and external.cells[0].nested is None


def test_sites_that_are_left_out_do_not_use_it(tmp_path):
    table = patients().assign(site=np.arange(100) // 25)
    results = run(tmp_path, table, {"site": "site"}, cv={"scheme": "loo", "by": "site"})
    assert not results.analysis.cohorts[0].record.cells[0].nested_keys


def test_a_cell_that_fails_on_fewer_rows_keeps_its_default_interval_and_says_so(tmp_path):
    model = {"name": "sklearn.neighbors.KNeighborsClassifier", "n_neighbors": 25}
    nested = run(tmp_path, patients(40), model=model).summary
    plain = run(tmp_path, patients(40), model=model, intervals="influence").summary
    assert nested.auc_lo[0] == plain.auc_lo[0] and "not nested" in nested.notes[0]


def test_too_few_patients_are_refused(tmp_path):
    with pytest.raises(MedbenchError, match="at least 10 patients"):
        run(tmp_path, patients(8))


def test_check_counts_its_fits(cli, tmp_path):
    (tmp_path / "s.yaml").write_text("dataset: iris\nmodel: knn\nintervals: nested")
    assert "10 fits, and 150 for nested intervals" in " ".join(cli("check", "s.yaml")[1].split())
