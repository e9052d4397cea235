import numpy as np
import pandas as pd
import pytest
from scipy.stats import norm
from sklearn.metrics import precision_score, recall_score
from sklearn.model_selection import StratifiedKFold

import medbench
from medbench.papers.contest import ACCURACY, PRECISION, RECALL
from medbench.papers.index import Index
from medbench.papers.nl_dqn import PAPER
from medbench.papers.reproduce import reproduce_papers
from medbench.stats.comparison import compare
from tests.helpers import catalogue


def test_every_item_and_claim_is_made(tmp_path):
    assert reproduce_papers("nl_dqn", tmp_path, quick=True, jobs=1, say=lambda line: None)
    record = Index(tmp_path, quick=True).record.papers["nl_dqn"]
    names = [*(f"figure{x}" for x in range(3, 8)), *(f"table{x}" for x in range(1, 6))]
    assert sorted(record.items) == names
    assert set(record.claims) == set(PAPER.claims | PAPER.stand_in_claims)

    tables = {name: pd.read_csv(tmp_path / "nl_dqn" / f"{name}.csv") for name in names[1:]}
    for name in ("table2", "table3", "table4", "figure7"):
        assert set(tables[name]["verdict"]) == {"stand-in data"}
    levels = tables["figure4"].query("measure == 'accuracy (%)'")
    levels = levels.set_index(["reduced", "classifier", "method"])["ours"].sort_index()
    inflation = levels["on all rows (leaky)"] - levels["inside each fold"]
    shown = tables["figure4"].query("reduced == 'leaky minus honest'")
    shown = shown.set_index(["classifier", "method"])["ours"]
    assert len(shown) == 16 and shown.abs().max() > 0
    np.testing.assert_allclose(shown, inflation[shown.index], atol=1e-3)


def test_weighted_measures_match_scikit_learn_and_gains_are_relative(tmp_path):
    # With 60 neighbours, the small classes are never predicted.
    models = [{"name": "c45"}, {"name": "knn", "k": 60, "threshold": "none"}]
    spec = {"name": "glass", "dataset": "glass", "model": models, "cv": {"folds": 2}}
    results = medbench.run(spec, tmp_path, jobs=1, report=False)
    tree, knn = results.analysis.cohorts[0].cells
    rows = results.predictions.query("model == 'knn'")
    assert rows.predicted.nunique() < rows.truth.nunique()
    for measure, oracle in ((PRECISION, precision_score), (RECALL, recall_score)):
        expected = oracle(rows.truth, rows.predicted, average="weighted", zero_division=0)
        assert measure.estimate(knn).value == pytest.approx(expected)

    gain, base = ACCURACY.gain(tree, knn), knn.estimate("accuracy").value
    tested = compare(tree.evaluation, knn.evaluation, "accuracy")
    np.testing.assert_allclose(
        [gain.value, gain.lo, gain.hi], np.array(tested[:3]) / base, rtol=1e-6
    )


@pytest.mark.parametrize(("floor", "accuracy"), [(1e-4, 89), (1 / 6, 84)])
def test_wekas_floor_on_the_deviation_is_what_lowers_its_naive_bayes(floor, accuracy):
    """Weka keeps each SD above a sixth of the mean step between a column's values."""
    data, right = catalogue("ionosphere"), []
    varying = data.X[:, np.ptp(data.X, axis=0) > 0]
    for train, test in StratifiedKFold(10, shuffle=True, random_state=0).split(varying, data.y):
        X, y = varying[train], data.y[train]
        least = floor * np.array([np.diff(np.unique(column)).mean() for column in X.T])
        scores = [
            norm.logpdf(varying[test], own.mean(0), np.maximum(own.std(0), least)).sum(axis=1)
            + np.log(len(own))
            for own in (X[y == 0], X[y == 1])
        ]
        right += list(np.argmax(scores, axis=0) == data.y[test])
    assert 100 * np.mean(right) == pytest.approx(accuracy, abs=1)
