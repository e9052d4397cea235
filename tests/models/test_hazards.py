"""The partial likelihood, and the three models that fit it."""

import numpy as np
import pytest
from scipy.optimize import approx_fprime
from statsmodels.duration.hazard_regression import PHReg
from statsmodels.duration.survfunc import SurvfuncRight

from medbench.core.errors import FitError
from medbench.core.hazards import Hazards, RiskSets
from medbench.core.samples import Samples, numbered_columns
from medbench.models import Auto, Cox, Lasso
from medbench.models.baselines import partial_likelihood
from tests.timed import followed, times_of


def arrays(frame):
    return frame[["a", "b", "c"]].to_numpy()


def fitted(model, frame, groups=None):
    times = times_of(frame)
    data = Samples(arrays(frame), times.has_event * 1, 2, numbered_columns(3), groups, times=times)
    return model.fit_samples(data)


@pytest.mark.parametrize("digits", [6, 0])
def test_cox_matches_statsmodels_with_efrons_ties(digits):
    frame = followed(digits=digits).assign(time=lambda x: x.time + 1)
    ours = Cox(penalty="none").fit_times(arrays(frame), frame.time, frame.status, 5).equation()
    peer = PHReg(frame.time, arrays(frame), frame.status, ties="efron").fit()
    np.testing.assert_allclose(ours.coefficients[0, :3], peer.params, atol=1e-7)
    np.testing.assert_allclose(ours.standard_errors[0, :3], peer.bse, atol=1e-7)


def loss_by_definition(frame, sums):
    """Fine and Gray's risk sets with Efron's ties, one event at a time."""
    time, status, loss = frame.time.to_numpy(), frame.status.to_numpy(), 0.0
    uncensored = times_of(frame).uncensored_until
    for moment in np.unique(time[status == 1]):
        tied = (time == moment) & (status == 1)
        stays = (status == 2) * uncensored(np.array([moment])) / uncensored(time)
        total = np.where(time >= moment, 1, stays) @ np.exp(sums)
        shares = np.arange(tied.sum()) / tied.sum()
        loss += np.log(total - shares * np.exp(sums[tied]).sum()).sum() - sums[tied].sum()
    return loss


def test_the_loss_and_its_derivatives_with_ties_and_competing_events():
    frame = followed(80, competing=0.1, digits=0)
    X, sets, weights = arrays(frame), RiskSets(times_of(frame)), np.array([0.5, -0.3, 0.1])
    hazards = sets.at(X @ weights)
    assert hazards.loss == pytest.approx(loss_by_definition(frame, X @ weights))
    gradient = approx_fprime(weights, lambda w: sets.at(X @ w).loss, 1e-7)
    np.testing.assert_allclose(-hazards.residuals @ X, gradient, atol=1e-4)
    np.testing.assert_allclose(hazards.score_residuals(X.T).sum(axis=1), -gradient, atol=1e-4)
    hessian = approx_fprime(weights, lambda w: -sets.at(X @ w).residuals @ X, 1e-7)
    np.testing.assert_allclose(hazards.information(X.T), hessian, atol=1e-4)


@pytest.mark.parametrize("n, digits", [(12, -1), (60, 0), (60, 6), (30_000, 1)])
def test_the_information_is_the_slope_of_the_score_whatever_the_ties(n, digits):
    frame = followed(n, digits=digits)
    X, sets, weights = arrays(frame), RiskSets(times_of(frame)), np.array([1.5, -0.3, 0.1])
    slopes = approx_fprime(weights, lambda w: -sets.at(X @ w).residuals @ X, 1e-7)
    np.testing.assert_allclose(sets.at(X @ weights).information(X.T), slopes, atol=1e-6 * n)


def test_conjugate_gradients_reach_the_same_ridge_fit(monkeypatch):
    frame = followed(150, competing=0.05, digits=0)
    X = np.c_[arrays(frame), np.random.default_rng(0).normal(size=(150, 40)) * np.arange(1, 41)]
    whole = Cox().fit_times(X, frame.time, frame.status, 5)
    monkeypatch.setattr(partial_likelihood, "_MANY_COLUMNS", 10)
    monkeypatch.delattr(Hazards, "information")
    conjugate = Cox().fit_times(X, frame.time, frame.status, 5)
    np.testing.assert_allclose(conjugate.outputs(X), whole.outputs(X), atol=1e-6)


def test_constant_columns_alone_leave_the_baseline():
    frame = followed(100).assign(a=1.0, b=2.0, c=0.0)
    model = fitted(Cox(penalty="none"), frame)
    assert len(model.notes_) == 3 and not model.weights_.any()
    risk = times_of(frame).incidence(np.array([5.0]))[0]
    np.testing.assert_allclose(model.outputs(arrays(frame))[:, 1], risk, atol=0.02)


def test_a_patients_repeated_rows_do_not_narrow_the_intervals():
    frame = followed(600)
    once = fitted(Cox(penalty="none"), frame).equation().standard_errors[0, :3]
    model = fitted(Cox(penalty="none"), frame.loc[frame.index.repeat(3)], np.arange(1800) // 3)
    assert model.is_robust_
    np.testing.assert_allclose(model.equation().standard_errors[0, :3], once, rtol=0.15)


def test_with_no_effect_the_risk_is_kaplan_meiers():
    frame = followed(2000)
    curve = SurvfuncRight(frame.time, frame.status)
    risk = fitted(Cox(C=1e-9), frame).outputs(arrays(frame))[:, 1]
    np.testing.assert_allclose(risk, 1 - curve.surv_prob[curve.surv_times <= 5][-1], atol=1e-3)


def test_the_lasso_meets_its_conditions_and_ends_at_cox():
    frame = followed(digits=1)
    X, sets = arrays(frame), RiskSets(times_of(frame))
    weights = np.diff(fitted(Lasso(C=0.04), frame).weights_, axis=0)[0]
    gradient = 0.04 * sets.at(X @ weights).residuals @ X
    assert weights[2] == 0 and abs(gradient[2]) < 1
    np.testing.assert_allclose(gradient[:2], np.sign(weights[:2]), atol=1e-4)
    loose, cox = fitted(Lasso(C=1e4), frame), fitted(Cox(penalty="none"), frame)
    np.testing.assert_allclose(loose.outputs(X), cox.outputs(X), atol=1e-4)


@pytest.mark.parametrize("competing", [0, 0.1])
@pytest.mark.parametrize("model", [Auto(), Lasso(), Cox(C="auto")])
def test_the_risks_are_the_true_ones(model, competing):
    new = followed(2000, seed=1)
    risk = fitted(model, followed(3000, competing=competing)).outputs(arrays(new))[:, 1]
    hazard = 0.12 * np.exp(0.8 * new.a.to_numpy() - 0.5 * new.b.to_numpy() + [[0], [0.4]])
    truth = (hazard / (hazard + competing) * -np.expm1(-5 * (hazard + competing))).mean(axis=0)
    assert np.abs(risk - truth).mean() < 0.03


def test_a_predictor_that_orders_the_events_gets_no_interval():
    frame = followed(100)
    model = fitted(Cox(penalty="none"), frame.assign(c=(frame.status == 0) * 1.0))
    assert "separation by x3" in model.notes_[0]
    assert np.isnan(model.equation().standard_errors[0]).tolist() == [False, False, True, True]


def test_cox_without_times_says_what_it_needs():
    with pytest.raises(FitError, match="fit_times"):
        Cox().fit(np.eye(4), [0, 1, 0, 1])
