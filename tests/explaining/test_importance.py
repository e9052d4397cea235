from functools import partial

import numpy as np
import pandas as pd
import pytest

import medbench
from medbench.engine.training import Trainer
from medbench.storage import store
from tests.explaining.test_contributions import three_among_thirty


def dataset_of(folder, frame, **keys):
    frame.to_csv(folder / "rows.csv", index=False)
    return {"path": str(folder / "rows.csv"), "label": "state", "positive": "ill"} | keys


@pytest.fixture
def run(run):
    return partial(run, importance=True)


@pytest.fixture
def fits(monkeypatch):
    """The number of training rows of each fit so far."""
    sizes, fit = [], Trainer.fit
    monkeypatch.setattr(Trainer, "fit", lambda x, y: sizes.append(len(x.data)) or fit(x, y))
    return sizes


def test_the_true_predictors_lead_and_are_never_refitted(run, tmp_path, fits):
    spec = {"dataset": dataset_of(tmp_path, three_among_thirty()), "model": ["logistic", "c45"]}
    results = run(**spec)
    table, written = results.importance, (results.folder / "importance.csv").read_bytes()
    assert set(table.model) == {"logistic"} and len(table) == 30
    assert set(table.feature[:3]) == {"v4", "v17", "v23"} == set(table.feature[table.lo > 0])
    assert run(**spec).importance.equals(table)
    fits.clear()
    run(results.folder, **spec)
    medbench.rebuild(results.folder)
    assert not fits and (results.folder / "importance.csv").read_bytes() == written
    assert list(results.folder.glob("figures/*importance.png"))


def test_a_run_reads_each_stored_fit_once(run, monkeypatch):
    read, decode = [], store.decode
    monkeypatch.setattr(store, "decode", lambda x, kind: read.append(x) or decode(x, kind))
    assert len(run(dataset="iris", model=["logistic", "knn"]).importance) == 4
    assert len(read) == len(set(read)) == 3 * 10 + 5 + 2  # With the equation and the run's record.


def test_it_agrees_with_scikit_learn_on_a_large_test_set(run, tmp_path, fits):
    from sklearn.inspection import permutation_importance
    from sklearn.linear_model import LogisticRegression

    frame = three_among_thirty(3_500)[["v1", "v4", "v23", "state"]]
    train, test = frame[:500], frame[500:]
    test.to_csv(tmp_path / "test.csv", index=False)
    dataset = dataset_of(tmp_path, train, test=str(tmp_path / "test.csv"))
    ours = run(dataset=dataset, model="logistic", cv={"scheme": "fixed"})
    (refit,) = ours.analysis.cohorts[0].refits
    test = frame.iloc[refit.test]
    assert len(test) == 2_000 and test.index.min() >= 500
    peer = LogisticRegression().fit(train.iloc[:, :3], train.state)
    theirs = permutation_importance(
        peer, test.iloc[:, :3], test.state, scoring="roc_auc", random_state=0
    )
    falls = ours.importance.set_index("feature").importance[["v1", "v4", "v23"]]
    assert np.allclose(falls, theirs.importances_mean, atol=0.015) and fits == [500] * 4


@pytest.mark.parametrize(
    ("reducer", "said"),
    [("none", "the 20 of largest F"), ({"name": "anova", "k": 5}, "that no refit used")],
)
def test_wide_data_cost_a_tenth_and_say_what_is_left_out(run, tmp_path, fits, reducer, said):
    rng = np.random.default_rng(0)
    frame = pd.DataFrame(rng.normal(size=(60, 600)).round(2)).add_prefix("g")
    frame["state"] = np.where(frame.g7 + rng.normal(size=60) / 2 > 0, "ill", "well")
    spec = {"dataset": dataset_of(tmp_path, frame), "model": "logistic", "reducer": reducer}
    results = run(**spec, repeats=3)
    assert len(fits) == 34 and results.importance.feature[0] == "g7"
    assert said in (results.folder / "summary.md").read_text("utf-8")


def test_leave_one_out_shuffles_within_five_folds(run, tmp_path, fits):
    dataset = dataset_of(tmp_path, three_among_thirty(50)[["v1", "v4", "state"]])
    results = run(dataset=dataset, model="logistic", cv={"scheme": "loo"})
    assert fits[51:] == [40] * 10 and results.importance.feature[0] == "v4"
