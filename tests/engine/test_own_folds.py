"""`cv: {column: fold}`."""

import numpy as np
import pandas as pd
import pytest
from sklearn.model_selection import PredefinedSplit, cross_val_predict
from sklearn.neighbors import KNeighborsClassifier

from medbench.core.errors import MedbenchError
from medbench.engine.plan import make_plan
from medbench.spec.loading import load_experiment

RNG = np.random.default_rng(0)
TABLE = pd.DataFrame(RNG.normal(size=(66, 6)), columns=list("abcdef"))
TABLE["y"], TABLE["Fold"] = (TABLE.a + RNG.normal(size=66) > 0) * 1, RNG.permutation(66) % 11 + 1


def spec(table=TABLE, cv=(), **keys):
    dataset = {"path": table, "label": "y", "positive": 1, **keys}
    model = {"name": "knn", "k": 5, "scale": "none"}
    return {"dataset": dataset, "model": model, "cv": {"column": "fold", **dict(cv)}}


def tasks(keys):
    return [(job.data, job.task) for job in make_plan(load_experiment(keys)).jobs]


def test_the_folds_are_the_column_s_in_every_repeat_and_it_is_no_predictor(run):
    results = run(**spec(), repeats=2, importance=True)
    X, folds = TABLE[list("abcdef")], PredefinedSplit(TABLE.Fold)
    peer = cross_val_predict(KNeighborsClassifier(), X, TABLE.y, cv=folds, method="predict_proba")
    for _, rows in results.predictions.sort_values("row").groupby("repeat"):
        np.testing.assert_allclose(rows.score_1, peer[:, 1], atol=1e-6)
        assert (rows.fold.to_numpy() - rows.fold.min() == TABLE.Fold - 1).all()


def test_shuffled_labels_stay_in_their_fold():
    donors = [x.split.donors for _, x in tasks(spec() | {"permutations": 2})][-1]
    assert (donors != np.arange(66)).any() and (TABLE.Fold[donors].to_numpy() == TABLE.Fold).all()


def test_an_unlabelled_row_is_held_out_with_its_fold_or_else_never():
    table = TABLE.assign(y=TABLE.y.mask(TABLE.index < 2), Fold=TABLE.Fold.mask(TABLE.index == 0))
    trained = np.array([task.split.train(data)[:2] for data, task in tasks(spec(table))])
    assert trained[:, 0].all() and np.flatnonzero(~trained[:, 1]) == [TABLE.Fold[1] - 1]


def test_a_copy_in_another_fold_is_not_trained_on(run):
    table = pd.concat([TABLE, TABLE[:1].assign(Fold=TABLE.Fold[0] % 11 + 1)], ignore_index=True)
    for data, task in tasks(spec(table)):
        assert task.split.train(data)[[0, 66]].any() != np.isin([0, 66], task.split.test).any()
    assert run(**spec(table)).summary.auc_lo.notna().all()


def test_test_rows_need_no_fold(run):
    later = TABLE.index >= 44
    table = TABLE.assign(part=np.where(later, "test", "train"), Fold=TABLE.Fold.mask(later))
    by_split = run(**spec(table, split="part")).predictions
    by_file = run(**spec(TABLE[:44], test={"path": TABLE[44:].drop(columns="Fold")})).predictions
    assert len(by_file) == 66 and (by_file.score_1 == by_split.score_1).all()


@pytest.mark.parametrize(
    ("keys", "message"),
    [
        (spec(TABLE.assign(who=TABLE.index // 2), group="who"), "part the rows of these patients"),
        (spec(TABLE.assign(Fold=TABLE.Fold.mask(TABLE.index == 3))), "'Fold' is empty in"),
        (spec(TABLE.assign(Fold=1)), "holds one fold"),
        (spec(TABLE.assign(Fold=TABLE.Fold % 2 - 1)), "`split`"),
        (spec(TABLE.drop(columns="Fold")), "no column 'fold'"),
        (spec(cv={"column": "y"}), "is the label"),
        (spec(cv={"folds": 3}), "nothing to set"),
        (spec(cv={"scheme": "loo"}), "goes with `scheme: kfold`"),
    ],
)
def test_folds_that_cannot_be_used_are_refused(keys, message):
    with pytest.raises(MedbenchError, match=message):
        tasks(keys)
