from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.special import expit
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import log_loss, roc_auc_score

from medbench.core.samples import Columns
from medbench.models import Auto
from medbench.models.auto import basis, flags, products, regression
from medbench.models.auto.knots import FINE, place_knots
from medbench.models.auto.likelihoods import OneClass
from medbench.models.effective_weights import effective_weights
from tests.helpers import samples

COLUMNS = Columns(np.array(list("abcde")), levels={3: ("p", "q", "r", "unseen")})


def cohort(n=300, classes=2, seed=0):
    """A straight effect, a U, a flag, a category, and a column whose gaps matter."""
    rng = np.random.default_rng(seed)
    X = rng.normal(size=(n, 5))
    X[:, 2], X[:, 3] = X[:, 2] > 0.5, rng.integers(0, 3, n)
    gaps = rng.random(n) < 0.2
    risk = X[:, 0] + X[:, 1] ** 2 - 1 + (X[:, 3] == 1) + 1.5 * gaps + rng.logistic(size=n)
    X[gaps, 4], X[::17, 3] = np.nan, np.nan
    return X, np.digitize(risk, np.quantile(risk, np.arange(1, classes) / classes))


def by_the_formula(model, row):
    """The manual's formula, one value at a time."""

    def along(heights):
        return [
            0 if np.isnan(row[j]) else np.interp(row[j], knots, each)
            for j, knots, each in zip(model.numbers_, model.knots_, heights, strict=True)
        ]

    pairs = zip(model.flag_features_, model.flag_codes_, strict=True)
    flags = np.array([np.isnan(row[j]) if code == -1 else row[j] == code for j, code in pairs])
    point = np.r_[along(model.positions_), flags * model.flag_scales_]
    bumps = np.exp(-np.square(point[: model.centres_.shape[1]] - model.centres_).sum(axis=1))
    odds = model.intercept_ + [sum(along(curves)) for curves in model.curves_]
    odds += model.flag_effects_ @ (flags - model.flag_shares_) + model.amplitudes_ @ bumps
    if (held := model.products_) is not None:
        z = point[held.axes] - held.means
        odds += held.weights @ z @ z
    return expit(odds) / expit(odds).sum()


@pytest.mark.parametrize("classes", [2, 3])
def test_the_documented_formula_gives_the_predictions(classes):
    model = Auto().fit(*cohort(classes=classes), columns=COLUMNS)
    new = np.vstack([cohort(30, seed=1)[0], [1e9, -1e9, 0.3, 3, 0], np.full(5, np.nan)])
    expected = [by_the_formula(model, row) for row in new]
    np.testing.assert_allclose(model.predict_proba(new), expected, atol=1e-9)


def test_contributions_sum_to_the_log_odds_and_recover_the_true_effects():
    X, y = cohort(3000)
    model = Auto().fit(X, y, columns=COLUMNS)
    additive, remainder = model.contributions(X)
    risk = expit(model.intercept_ + additive.sum(axis=2) + remainder)
    np.testing.assert_allclose(risk, model.predict_proba(X), atol=1e-8)
    np.testing.assert_allclose(additive.mean(axis=0), 0, atol=1e-9)
    # The intercept has no prior, so the mean risk is the prevalence.
    assert risk[:, 1].mean() == pytest.approx(y.mean(), abs=2e-3)
    truth = np.c_[X[:, 0], X[:, 1] ** 2, 0 * y, X[:, 3] == 1, 1.5 * np.isnan(X[:, 4])]
    # Farther out the outcome is certain, and the data say nothing of the curve's height.
    errors = (additive[:, 1] - truth)[np.abs(X[:, 1]) < 2]
    assert errors.std(axis=0).max() < 0.25


@settings(max_examples=8, deadline=None, derandomize=True)
@given(st.integers(0, 999), st.integers(2, 4), st.integers(12, 120))
def test_names_of_classes_and_levels_and_units_change_nothing(seed, classes, n):
    X, y = cohort(n, classes, seed)
    order = np.roll(np.arange(classes), 1)
    other = X * [1000, 0.01, 1, -1, 1] + [5, 0, 1, 2, -40]
    first = Auto().fit(X, y, columns=COLUMNS).predict_proba(X)
    second = Auto().fit(other, order[y], columns=COLUMNS).predict_proba(other)
    np.testing.assert_allclose(second[:, order], first, atol=1e-6)


@pytest.mark.parametrize(
    "rule",
    [
        lambda X: X[:, 0] * X[:, 1] > 0,
        lambda X: np.abs(np.hypot(X[:, 0], X[:, 1]) - 0.7) < 0.2,
        lambda X: (X[:, 0] > 0.2) & (X[:, 1] < 0.3) | (X[:, 2] > 0.7),
    ],
    ids=["xor", "ring", "thresholds"],
)
def test_it_learns_what_no_sum_of_curves_can(rule):
    X, new = np.random.default_rng(0).uniform(-1, 1, (2, 800, 6))
    assert roc_auc_score(rule(new), Auto().fit(X, rule(X)).predict_proba(new)[:, 1]) > 0.98


@pytest.mark.parametrize("n, rate", [(12, 0.5), (400, 0.5), (1000, 0.01)])
def test_separable_classes_among_awkward_columns(n, rate):
    x = np.random.default_rng(0).normal(size=n)
    y = x > np.quantile(x, 1 - rate)
    X = np.c_[x + y, x + y, np.ones(n), np.full(n, np.nan), np.r_[1e300, np.zeros(n - 1)]]
    risk = Auto().fit(X, y).predict_proba(X)[:, 1]
    assert roc_auc_score(y, risk) == 1 and risk.mean() == pytest.approx(y.mean(), rel=0.05)


@pytest.mark.parametrize("shape", [(500, 10), (100, 2000)])
def test_on_noise_risks_stay_near_the_prevalence(shape):
    X, new = np.random.default_rng(0).normal(size=(2, *shape))
    risk = Auto().fit(X, np.arange(len(X)) % 5 == 0).predict_proba(new)[:, 1]
    assert np.abs(risk - 0.2).mean() < 0.06


def test_repeated_rows_of_a_patient_are_not_new_evidence():
    rng = np.random.default_rng(0)
    groups, (patients, new) = np.arange(600) // 10, rng.normal(size=(2, 60, 15))
    X, y = patients[groups] + rng.normal(0, 0.1, (600, 15)), groups % 2
    losses = [
        log_loss(np.arange(60) % 2, Auto().fit(X, y, groups=given).predict_proba(new))
        for given in (groups, None)
    ]
    assert losses[0] < 0.75 < losses[1]


def test_weights_sum_to_the_independent_rows():
    X = np.random.default_rng(0).normal(size=(20, 3)).repeat(4, axis=0)
    data, X = samples(X, np.arange(80) // 40), X - X.mean(axis=0)
    assert effective_weights(replace(data, groups=np.arange(80) // 4), X).sum() == pytest.approx(20)
    assert effective_weights(replace(data, groups=np.arange(80)), X).sum() == pytest.approx(80)
    assert effective_weights(replace(data, weights=np.full(80, 7.0)), X).sum() == pytest.approx(80)


@settings(max_examples=40, deadline=None, derandomize=True)
@given(st.integers(0, 999), st.integers(2, 200), st.integers(1, 4))
def test_knots_are_ordered_and_inside_the_range(seed, n, repeats):
    rng = np.random.default_rng(seed)
    X = np.c_[rng.lognormal(0, 2, n), np.arange(n) % 2, np.arange(n) == 0, np.arange(n) // 1.5]
    X = X[:, np.ptp(X, axis=0) > 0]
    knots = place_knots(X, FINE, repeats)
    assert (np.diff(knots) >= 0).all() and not np.isin(knots[0], X[:, 0]).any()
    varied = np.ptp(knots, axis=1) > 0
    assert (knots[:, 0] > X.min(axis=0))[varied].all() and (varied.all() or n < 3)
    assert (knots[:, -1] < X.max(axis=0))[varied].all()


@pytest.mark.parametrize("shape, sample", [((80, 6), 8000), ((20, 50), 8000), ((3000, 6), 300)])
def test_at_fixed_priors_it_is_scikit_learns_ridge(shape, sample, monkeypatch):
    monkeypatch.setattr(regression, "_SAMPLE", sample)
    rng = np.random.default_rng(0)
    X, weights = rng.normal(1, 1, shape), rng.uniform(0.5, 2, shape[0])
    y = X[:, 0] + rng.logistic(size=len(X)) > 1
    fit = regression.Regression(OneClass(1.0 * y, weights), np.ones(len(X)), rng.random(len(X)))
    fit.set_blocks([X[:, :2], X[:, 2:]], np.zeros(shape[1]))
    variances = np.full(shape[1], 0.3)
    for _ in range(20):
        fit.linearise()
        fit.step(fit.posterior(variances).mean, variances)
    peer = LogisticRegression(C=0.3, solver="newton-cholesky", tol=1e-12).fit(X, y, weights)
    np.testing.assert_allclose(fit.beta, peer.coef_[0], atol=1e-6)
    assert fit.intercept == pytest.approx(peer.intercept_[0], abs=1e-6)


def test_a_table_with_nothing_to_learn_from_gives_the_prevalence(capfd):
    ids = Columns(np.array(["id"]), levels={0: tuple(map(str, range(40)))})
    X = np.arange(40.0)[:, None]
    risk = Auto().fit(X, np.arange(40) < 10, columns=ids).predict_proba(X)[:, 1]
    np.testing.assert_allclose(risk, 0.25)
    assert not any(capfd.readouterr())


@pytest.mark.parametrize("shape", [(400, 6), (60, 900)])
def test_single_precision_gives_the_risks_of_double(monkeypatch, shape):
    rng = np.random.default_rng(0)
    X = rng.normal(size=shape) + rng.normal(size=(shape[0], 1))
    X[:, 1] = X[:, 0]
    y, risks = rng.logistic(size=len(X)) < 5 * X[:, 0], []
    for terms in (0, np.inf):
        monkeypatch.setattr(regression, "_MANY_TERMS", terms)
        monkeypatch.setattr(regression, "_DRIFT", 0)
        monkeypatch.setattr(basis, "_MANY_ROWS", terms)
        risks.append(Auto().fit(X, y).predict_proba(X + 0.3))
    assert 0 < np.abs(np.diff(risks, axis=0)).max() < 1e-3


def coded(n, spread, seed=0, levels=150, classes=2):
    """A number, a code whose levels have effects, and a copy of the code under other names."""
    rng = np.random.default_rng(seed)
    effects = np.random.default_rng(9).normal(0, spread, levels)
    chances = 1 / (np.arange(levels) + 30)
    code, x = rng.choice(levels, n, p=chances / chances.sum()), rng.normal(size=n)
    truth = x + effects[code]
    y = np.digitize(truth + rng.logistic(size=n), [1, 2][: classes - 1])
    X, names = np.c_[x, code, levels - 1 - code], tuple(map(str, range(levels)))
    return X, y, truth, Columns(np.array(list("xab")), levels={1: names, 2: names})


@pytest.mark.parametrize("spread", [0, 0.5, 2])
def test_a_tail_of_levels_predicts_as_well_as_a_column_for_each(spread, monkeypatch):
    (X, y, _, columns), (new, outcome, *_) = coded(3000, spread), coded(5000, spread, seed=1)
    losses = []
    for most in (48, 1000):
        monkeypatch.setattr(flags, "_MAX_LEVELS", most)
        losses.append(log_loss(outcome, Auto().fit(X, y, columns=columns).predict_proba(new)))
    assert losses[0] < losses[1] + 0.004


@pytest.mark.parametrize("classes", [2, 3])
def test_a_tail_follows_the_formula_and_leaves_out_rare_levels(classes):
    X, y, _, columns = coded(1200, 1, classes=classes)
    X[::50, 1] = np.nan
    model = Auto().fit(X, y, columns=columns)
    often = np.flatnonzero(np.bincount(X[:, 2].astype(int)) >= 5)
    assert set(model.flag_codes_[model.flag_features_ == 2]) == set(often) and 48 < len(often) < 150
    expected = [by_the_formula(model, row) for row in X[:40]]
    np.testing.assert_allclose(model.predict_proba(X[:40]), expected, atol=1e-9)
    np.testing.assert_allclose(model.contributions(X)[0].mean(axis=0), 0, atol=1e-9)
    assert model.predict_proba(X)[:, 0].mean() == pytest.approx(np.mean(y == 0), abs=0.01)


def test_sparse_columns_give_the_risks_of_dense_ones(monkeypatch):
    X, y, _, columns = coded(600, 1)
    X[::9, :2], risks = np.nan, []
    for cells in (0, np.inf):
        monkeypatch.setattr(flags, "_MANY_CELLS", cells)
        model = Auto().fit(X, y, columns=columns, groups=np.arange(600) // 2)
        risks.append(model.predict_proba(X))
    np.testing.assert_allclose(*risks, atol=1e-8)


def test_codes_that_begin_alike_share_an_effect():
    rng = np.random.default_rng(0)
    code, effects = rng.integers(0, 400, 6000), rng.normal(0, 0.7, 20).repeat(20)
    X, y = code[:, None] * 1.0, rng.logistic(size=6000) < effects[code]
    names, losses = np.array([f"{'ABCDEFGHIJKLMNOPQRST'[x // 20]}1.{x}" for x in range(400)]), []
    # The last model is told each code's family, and nothing else.
    for each, column in ((names, X), (rng.permutation(names), X), (names[::20], X // 20)):
        columns = Columns(np.array(["code"]), levels={0: tuple(each)})
        model = Auto().fit(column[:3000], y[:3000], columns=columns)
        losses.append(log_loss(y[3000:], model.predict_proba(column[3000:])))
    alike, shuffled, told = losses
    assert alike < (shuffled + told) / 2 < shuffled, losses


def faintly_interacting(strength, classes=2):
    """Every pair of 40 numbers interacts a little."""
    rng = np.random.default_rng(0)
    X, W = rng.normal(size=(10_000, 40)), np.triu(rng.normal(0, strength / 28, (40, 40)), 1)
    risk = X[:, 0] + np.vecdot(X @ W, X) + rng.logistic(size=len(X))
    return X, np.digitize(risk, [0, 1.5][: classes - 1])


@pytest.mark.parametrize(("strength", "least_gain"), [(0, -0.001), (1.2, 0.02)])
def test_products_learn_faint_interactions_and_cost_nothing_without(
    strength, least_gain, monkeypatch
):
    (X, y), losses = faintly_interacting(strength), []
    for patients in (np.inf, 4_000):
        monkeypatch.setattr(products, "_MIN_PATIENTS", patients)
        losses.append(log_loss(y[6000:], Auto().fit(X[:6000], y[:6000]).predict_proba(X[6000:])))
    assert losses[0] - losses[1] > least_gain


@pytest.mark.parametrize("classes", [2, 3])
def test_products_follow_the_formula_and_leave_out_what_few_patients_hold(classes):
    X, y = faintly_interacting(1.2, classes)
    X, y = X[:4000], y[:4000]
    X[:4, 5] = np.nan
    model = Auto().fit(X, y)
    expected = [by_the_formula(model, row) for row in X[:8]]
    np.testing.assert_allclose(model.predict_proba(X[:8]), expected, atol=1e-9)
    assert model.predict_proba(X)[:, 0].mean() == pytest.approx(np.mean(y == 0), abs=0.01)
    assert model.products_.weights.any(axis=(0, 1)).tolist() == [True] * 40 + [False]
