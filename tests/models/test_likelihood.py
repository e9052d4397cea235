"""`logistic` with `penalty: none` and `splines`, against statsmodels."""

from dataclasses import replace

import numpy as np
import pytest
import statsmodels.api as sm

from medbench.core.errors import DataError, FitError
from medbench.core.samples import Columns, Samples
from medbench.models import Logistic
from medbench.reducers.chain import fit_chain, preparation
from medbench.spec.building import build_model
from medbench.spec.loading import load_experiment
from medbench.storage.codec import decode, encode

COLUMNS = Columns(np.array(["Age", "stage", "platelets"]), {1: ("I", "II", "III")}, complete=True)


def patients(seed=0, n=400, classes=2):
    rng = np.random.default_rng(seed)
    X = np.column_stack([rng.normal(60, 12, n), rng.integers(3, size=n), rng.gamma(9, 3e4, n)])
    risk = np.square(X[:, 0] - 55) / 300 + 0.5 * X[:, 1] - X[:, 2] / 3e5
    y = (np.outer(risk, np.arange(classes) / (classes - 1)) + rng.gumbel(size=(n, classes))).argmax(
        1
    )
    return Samples(X, y, classes, COLUMNS)


def fit(data, **options):
    model = Logistic(**{"penalty": "none"} | options)
    chain, prepared = fit_chain(preparation(model.needs, data.columns, robust=True), data)
    model = decode(encode(fitted := model.fit_samples(prepared)), Logistic)
    return model.equation(prepared.columns), model.outputs(chain.apply(data.X)), fitted.notes_


def design(X, quantiles=()):
    """The textbook's formula, on raw values."""
    t = np.quantile(X[:, 0], quantiles)
    cube = [np.maximum(X[:, 0] - knot, 0) ** 3 for knot in t]
    bends = [
        (cube[j] - (cube[-2] * (t[-1] - t[j]) - cube[-1] * (t[-2] - t[j])) / (t[-1] - t[-2]))
        / (t[-1] - t[0]) ** 2
        for j in range(len(t) - 2)
    ]
    return np.column_stack([X[:, 0], X[:, 2], X[:, 1] == 1, X[:, 1] == 2, *bends, np.ones(len(X))])


@pytest.mark.parametrize("seed", range(3))
@pytest.mark.parametrize(
    "quantiles", [(), (0.1, 0.5, 0.9), (0.05, 0.35, 0.65, 0.95), (0.05, 0.275, 0.5, 0.725, 0.95)]
)
def test_coefficients_and_intervals_match_statsmodels(seed, quantiles):
    data = patients(seed)
    options = {"splines": ("age",), "knots": len(quantiles)} if quantiles else {}
    equation, risks, notes = fit(data, **options)
    oracle = sm.Logit(data.y, design(data.X, quantiles)).fit(disp=0, tol=1e-12)
    assert equation.terms[:4] == ["Age", "platelets", "stage=II", "stage=III"] and not notes
    np.testing.assert_allclose(equation.coefficients[0], oracle.params, rtol=1e-7)
    np.testing.assert_allclose(np.vstack(equation.interval()).T, oracle.conf_int(), rtol=1e-7)
    np.testing.assert_allclose(risks[:, 1], oracle.predict(), atol=1e-8)
    for spline in equation.splines:
        np.testing.assert_allclose(spline.knots, np.quantile(data.X[:, 0], quantiles))


def test_three_classes_match_statsmodels():
    data = patients(classes=3)
    equation, oracle = fit(data)[0], sm.MNLogit(data.y, design(data.X)).fit(disp=0, tol=1e-12)
    np.testing.assert_allclose(equation.coefficients.T, oracle.params, rtol=1e-7)
    np.testing.assert_allclose(equation.standard_errors.T, oracle.bse, rtol=1e-7)


def test_a_patients_repeated_rows_do_not_narrow_the_intervals():
    rows = np.arange(400).repeat(3)
    data = replace(patients().take(rows), groups=rows)
    clusters = {"groups": rows, "use_correction": False}
    oracle = sm.Logit(data.y, design(data.X)).fit(disp=0, cov_type="cluster", cov_kwds=clusters)
    errors = fit(data)[0].standard_errors[0]
    np.testing.assert_allclose(errors, oracle.bse * np.sqrt(400 / 399), rtol=1e-6)


def test_a_penalised_equation_gives_the_risk_and_no_interval():
    data = patients()
    equation, risks, _ = fit(data, penalty="l2", splines=("AGE",))
    terms = np.insert(design(data.X, (0.05, 0.35, 0.65, 0.95)), 2, data.X[:, 1] == 0, axis=1)
    np.testing.assert_allclose(1 / (1 + np.exp(-terms @ equation.coefficients[0])), risks[:, 1])
    assert np.isnan(equation.standard_errors).all() and equation.terms[-2] == "Age''"


def test_collinearity_is_named_and_costs_the_other_terms_nothing():
    data = patients()
    X = np.column_stack([data.X, 2 * data.X[:, 0] + data.X[:, 2] / 1e4, np.full(400, 0.1)])
    columns = replace(COLUMNS, names=np.append(COLUMNS.names, ["score", "site"]))
    equation, _, notes = fit(replace(data, X=X, columns=columns))
    assert "score follows from Age, platelets" in notes[0] and "site is constant" in notes[1]
    assert np.isnan(equation.standard_errors[0, 2:4]).all()
    others = np.delete(equation.standard_errors, [2, 3], axis=1)
    np.testing.assert_allclose(others, fit(data)[0].standard_errors)


@pytest.mark.parametrize("seed", range(5))
def test_separation_is_named_and_gets_no_interval(seed):
    data = patients(seed)
    last = data.X[:, 1] == 2
    equation, _, (note,) = fit(replace(data, y=np.where(last, 1, data.y)))
    assert note.startswith("separation by stage=III:")
    oracle = sm.Logit(data.y[~last], np.delete(design(data.X[~last]), 3, axis=1)).fit(disp=0)
    np.testing.assert_allclose(equation.standard_errors[0, :4], [*oracle.bse[:3], np.nan], 1e-5)
    first = data.X[:, 1] == 0
    equation, _, (note,) = fit(replace(data, y=np.where(first, 0, data.y)))
    oracle = sm.Logit(data.y[~first], np.delete(design(data.X[~first]), 3, axis=1)).fit(disp=0)
    np.testing.assert_allclose(equation.standard_errors[0], [*oracle.bse[:2], *[np.nan] * 3], 1e-4)
    assert "stage=II" in note and "stage=III" in note
    old = (data.X[:, 0] > 60).astype(int)
    equation, risks, (note,) = fit(replace(data, y=old))
    assert note.startswith("separation by Age") and np.isnan(equation.standard_errors).all()
    assert (risks.argmax(axis=1) == old).all()


def test_what_cannot_be_fitted_is_explained():
    with pytest.raises(FitError, match="Did you mean 'Age'"):
        Logistic(splines=("agee",)).check_columns(COLUMNS)
    with pytest.raises(FitError, match="no numeric feature matches 'stage'"):
        Logistic(splines=("stage",)).fit(patients().X, patients().y, columns=COLUMNS)
    with pytest.raises(FitError, match="cannot determine"):
        Logistic(penalty="none").fit(np.eye(4), [0, 1, 0, 1])
    X = np.arange(40.0)[:, None] % 2
    assert "stays straight" in Logistic(splines=("x1",)).fit(X, np.arange(40) % 3).notes_[0]


@pytest.mark.parametrize("word", ["none", "None", "null"])
def test_a_spec_can_ask_for_it(tmp_path, word):
    text = f"dataset: diabetes\nmodel: {{name: logistic, penalty: {word}, splines: age}}"
    (tmp_path / "spec.yaml").write_text(text)
    model = build_model(load_experiment(tmp_path / "spec.yaml").datasets[0].models[0].step, 0)
    assert model.needs.reference and model.splines == ("age",)


def test_a_set_of_predictors_may_lack_the_bent_column_but_the_dataset_may_not(run):
    sets = [{"name": "columns", "use": use} for use in (["age"], ["age", "glucose"])]
    spec = {"dataset": "diabetes", "reducer": sets, "cv": "holdout"}
    summary = run(**spec, model={"name": "logistic", "splines": ["glucose"]}).summary
    assert summary.auc.notna().tolist() == [True, True]
    with pytest.raises(DataError, match="Did you mean 'glucose'"):
        run(**spec, model={"name": "logistic", "splines": ["glucos"]})
