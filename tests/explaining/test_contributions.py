from itertools import permutations

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.special import expit

import medbench
from medbench.explaining.additive import additive_form
from medbench.explaining.background import background
from medbench.explaining.contributions import Contributions
from medbench.explaining.shapley import shapley_values
from medbench.storage.saved_model import load_model
from medbench.workflow.new_rows import model_input, open_new
from tests.explaining.cohort import new_patients, patients, saved_model


def three_among_thirty(n=600, seed=0):
    rng = np.random.default_rng(seed)
    frame = pd.DataFrame(rng.normal(size=(n, 30)).round(3)).add_prefix("v")
    frame["v17"] = rng.choice(list("abcd"), n)
    signal = 1.5 * frame.v4 - 1.2 * frame.v23 + 2.5 * frame.v17.isin(["a", "c"])
    return frame.assign(state=np.where(signal + rng.logistic(size=n) > 2, "ill", "well"))


def table_of(path, new):
    """As `explain` writes it, without waiting for its figures."""
    saved = load_model(path)
    rows = model_input(saved, open_new(saved, new, file_keys={}), force=False)
    return Contributions(saved, additive_form(saved), rows.X).sheet(rows.keys).frame()


@given(st.integers(0, 999), st.integers(1, 5))
def test_sampled_values_are_exact_for_interactions_of_two(seed, width):
    rng = np.random.default_rng(seed)
    X, others, pairs = (rng.normal(size=(n, width)) for n in (3, 2, width))

    def score(rows):
        return (((rows @ pairs) * rows).sum(axis=1) + np.sin(rows).sum(axis=1))[:, None]

    expected, orders = np.zeros(X.shape), list(permutations(range(width)))
    for other in others:
        for order in orders:
            rows = np.tile(other, (3, 1))
            for column in order:
                before, rows[:, column] = score(rows), X[:, column]
                expected[:, column] += (score(rows) - before)[:, 0] / len(orders) / 2
    assert np.allclose(shapley_values(score, X, others, np.arange(width))[0][:, 0], expected)


@pytest.mark.parametrize(
    ("model", "reducer", "exact"),
    [
        ({"name": "logistic", "splines": ["age"], "calibrate": True}, None, True),
        ("lasso", "rank", True),
        ({"name": "auto", "calibrate": True}, "log2", True),
        ("auto", "pca", False),
        ({"name": "kelm", "calibrate": True}, {"name": "anova", "k": 3}, False),
        ("c45", None, False),
    ],
)
def test_contributions_sum_to_the_score(tmp_path, model, reducer, exact):
    path, new = saved_model(tmp_path, patients(200), model, reducer), new_patients(30)
    table, risk = table_of(path, new), medbench.predict(path, new).score_ill
    total = table.loc[:, "baseline":].drop(columns=["log_odds", "score"], errors="ignore")
    assert ("log_odds" in table) == exact and np.allclose(table.score, risk)
    assert np.allclose(expit(total.sum(axis=1)) if exact else total.sum(axis=1), risk, atol=1e-8)
    alone = table_of(path, new[3:5]).loc[:, "baseline":]
    assert np.allclose(alone, table.loc[3:4, "baseline":])


@pytest.mark.parametrize("model", ["auto", "kelm"])
def test_the_true_predictors_come_first(tmp_path, model):
    frame = three_among_thirty(300)
    table = table_of(saved_model(tmp_path, frame, model), frame[:40]).filter(regex=r"^v\d")
    assert set(table.abs().mean().nlargest(3).index) == {"v4", "v17", "v23"}


def test_the_background_is_like_training_and_holds_none_of_its_rows(tmp_path):
    frame = patients()
    saved = load_model(saved_model(tmp_path, frame, "logistic"))
    X, made = (
        model_input(saved, open_new(saved, frame, file_keys={}), force=False).X,
        background(saved, 200),
    )
    assert np.abs(np.isnan(made).mean(axis=0) - np.isnan(X).mean(axis=0)).max() < 0.01
    assert (np.abs(np.nanmean(made, 0) - np.nanmean(X, 0)) < 0.06 * np.nanstd(X, 0)).all()
    assert not (made[:, None] == X).all(axis=2).any()


def test_curves_follow_the_truth_and_only_our_own_files_are_replaced(tmp_path):
    frame, out = patients().rename(columns={"grade": "score"}), tmp_path / "why"
    path = saved_model(tmp_path, frame, "auto")
    explained = medbench.explain(path, frame, out)
    age = explained.curves.query("feature == 'age'")
    assert np.corrcoef(age.log_odds, (age.value - 55) ** 2)[0, 1] > 0.8
    assert {"score", "score (feature)"} <= set(explained.contributions)
    with pytest.raises(medbench.MedbenchError, match="of another model"):
        medbench.explain(saved_model(tmp_path, frame, "gfmm"), out=out)
    (out / "explanation.html").unlink()
    rules = medbench.explain(path, out=out).rules
    assert rules.train_support.max() > 0 and not (out / "curves.csv").exists()
    (out / "explanation.html").unlink()
    (out / "tree.txt").write_text("mine")
    with pytest.raises(medbench.MedbenchError, match="will not overwrite"):
        medbench.explain(saved_model(tmp_path, frame, "c45"), out=out)
    (out / "tree.txt").unlink()
    medbench.explain(path, out=out)
    assert "age <= " in (out / "tree.txt").read_text()
