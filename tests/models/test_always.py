"""The dataset key `always`: predictors that no reducer touches and no penalty shrinks."""

from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.special import expit

import medbench
from medbench.core.errors import DataError
from medbench.core.samples import Columns, Samples
from medbench.models import Auto, Lasso, Logistic
from medbench.reducers import REDUCERS
from medbench.reducers.chain import fit_chain
from tests.frames import clinic, entry

ALWAYS = ["glucose", "ward"]
_RNG = np.random.default_rng(0)
GENES = {f"g{x}": _RNG.lognormal(size=150) for x in range(8)}
TABLE = clinic(150)[[*ALWAYS, "label"]].assign(**GENES)
TABLE["g0"] *= np.where(TABLE.label == "yes", 2.5, 1)
TIMED = TABLE.assign(days=_RNG.exponential(np.exp(6 - TABLE.glucose)))


def saved(tmp_path, table, model, reducer="none", **keys):
    spec = {"dataset": entry(table, **keys), "model": model, "reducer": reducer}
    model = medbench.fit(spec, tmp_path / "a.model")
    return model, medbench.predict(tmp_path / "a.model", table).score_yes.to_numpy()


def rows(X, y, always):
    names = np.array([f"x{x}" for x in range(X.shape[1])])
    columns = Columns(names, complete=True, always=np.isin(np.arange(X.shape[1]), always))
    return Samples(X, y, y.max() + 1, columns)


@pytest.mark.parametrize("name", sorted(REDUCERS.keys() - {"columns", "hog", "area", "embed"}))
def test_a_reducer_passes_them_on_and_treats_the_others_as_if_alone(name):
    X, y = TABLE[list(GENES)].to_numpy().copy(), (TABLE.label == "yes").to_numpy() * 1
    X[::7, 3] = np.nan
    data = rows(X, y, [3, 5])
    data = replace(data, columns=replace(data.columns, complete=False))
    others = np.flatnonzero(~data.columns.is_always)
    alone = replace(data, X=X[:, others], columns=data.columns.take(others))
    output, expected = (fit_chain([REDUCERS[name]()], x)[1] for x in (data, alone))
    np.testing.assert_allclose(output.X, np.hstack([X[:, [3, 5]], expected.X]))
    assert output.columns.names[output.columns.is_always].tolist() == ["x3", "x5"]


@pytest.mark.parametrize(
    ("name", "timed"), [("logistic", False), ("lasso", False), ("cox", True), ("lasso", True)]
)
def test_under_a_crushing_penalty_their_plain_fit_is_left(tmp_path, name, timed):
    table, keys = (TIMED, {"time": "days", "horizon": 1}) if timed else (TABLE, {})
    plain = {"name": "cox" if timed else "logistic", "penalty": "none"}
    expected = saved(tmp_path, table, plain, features=ALWAYS, **keys)[1]
    found = saved(tmp_path, table, {"name": name, "C": 1e-8}, always=ALWAYS, **keys)[1]
    assert found == pytest.approx(expected, abs=2e-4)


@settings(max_examples=12, derandomize=True, deadline=None)
@given(st.sampled_from([Logistic, Lasso]), st.integers(2, 3), st.sampled_from([5, 90]), st.data())
def test_at_the_optimum_their_score_equations_hold(model, classes, width, choices):
    rng = np.random.default_rng(width)
    X, y = rng.normal(size=(70, width)), np.arange(70) % classes
    always = choices.draw(st.lists(st.integers(0, 4), min_size=1, unique=True))
    X[:, :5] += 0.4 * y[:, None]
    fit = model(C=0.1).fit_samples(rows(X, y, always))
    scores = np.abs(X.T @ (np.eye(classes)[y] - fit.outputs(X))).max(axis=1)
    assert scores[always].max() < 0.01
    assert len(always) == width or np.delete(scores, always).max() > 0.5


@pytest.mark.parametrize("model", [Auto(), Lasso(), Logistic(C="auto")], ids=str)
def test_many_genes_neither_shrink_nor_hide_them(model):
    rng = np.random.default_rng(1)
    X = rng.normal(size=(1_150, 400))
    y = (rng.logistic(size=1_150) < X[:, :4] @ [0.7, 0.7, -0.7, 0.7]) * 1
    truth = expit(X[150:, :4] @ [0.7, 0.7, -0.7, 0.7])
    spared, plain = (
        np.abs(model.fit_samples(rows(X[:150], y[:150], x)).outputs(X[150:])[:, 1] - truth).mean()
        for x in ([0, 1, 2, 3], [])
    )
    assert spared < 0.8 * plain


@pytest.mark.parametrize("model", ["auto", "lasso", {"name": "logistic", "C": "auto"}])
def test_a_level_that_separates_the_classes_does_no_harm(tmp_path, model):
    table = TABLE.assign(ward=TABLE.ward.mask((TABLE.index < 30) & (TABLE.label == "no"), "day"))
    fit, risks = saved(tmp_path, table, model, always=ALWAYS)
    assert not fit.pipeline.model.notes_
    assert risks[table.ward == "day"].max() < 0.02 < risks[table.ward != "day"].std()


def test_the_equation_and_its_imputations_follow_them_past_the_reducers(tmp_path):
    table = TABLE.assign(glucose=TABLE.glucose.mask(TABLE.index % 5 == 0))
    model = {"name": "logistic", "penalty": "none", "imputations": 3}
    steps = {"steps": ["log2", {"name": "anova", "k": 1}]}
    fit, risks = saved(tmp_path, table, model, steps, always=ALWAYS)
    terms = medbench.explain(tmp_path / "a.model", out=tmp_path / "why").terms.set_index("term")
    b = terms.coefficient
    sums = b.intercept + b.glucose * table.glucose.fillna(table.glucose.median())
    sums += b["log2(g0)"] * np.log2(table.g0) + b["ward=" + table.ward].to_numpy()
    common = table.g0 > table.g0.quantile(0.1)
    assert risks[common] == pytest.approx(expit(sums[common]))
    assert fit.pipeline.model.pooling_ is not None
    mixed = saved(tmp_path, table, model, {"name": "pca", "k": 2}, always=ALWAYS)[0].pipeline.model
    assert mixed.pooling_ is not None and not mixed.notes_


def test_one_spec_asks_whether_the_genes_add_anything(run):
    results = run(
        dataset=entry(TABLE, features="g*", always=["Glucose", "ward"]),
        reducer=[{"name": "columns", "use": [], "as": "clinical"}, {"name": "anova", "k": 2}],
        model="lasso",
        reference="clinical + lasso",
        cv={"folds": 2},
    )
    assert sorted(set(results.folds.n_features)) == [2, 4]
    assert results.comparisons.p_added.min() < 0.01


@pytest.mark.parametrize(
    ("keys", "message"),
    [({"always": "glucos"}, "Did you mean"), ({"always": "ward", "drop": "ward"}, "no predictor")],
)
def test_it_must_name_predictors(run, keys, message):
    with pytest.raises(DataError, match=message):
        run(dataset=entry(TABLE, **keys), model="lasso")
