"""Every method as one of scikit-learn's estimators."""

import pickle
import subprocess
import sys
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.special import expit
from sklearn import config_context
from sklearn.base import clone
from sklearn.ensemble import AdaBoostClassifier, BaggingClassifier
from sklearn.exceptions import NotFittedError, UnsetMetadataPassedError
from sklearn.feature_selection import RFE
from sklearn.linear_model import LogisticRegression, Ridge
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer
from sklearn.utils import estimator_checks as checks

import medbench
from medbench.core.draws import resampled_rows
from medbench.core.errors import FitError
from medbench.models import CLASSIFIERS, ELM, KNN, SVM, Lasso, Logistic
from medbench.reducers import PCA, REDUCERS, Anova
from tests.helpers import blobs
from tests.test_contract import IMAGE_REDUCERS, METHODS, make

pytestmark = pytest.mark.filterwarnings("ignore:.*does not inherit from", "ignore:Skipping check")

EQUIVALENCE = "check_sample_weight_equivalence_on_dense_data"
# Why a row of weight 2 is not the same as two copies of it, shuffled among the others.
UNLIKE_COPIES = {
    name: reason
    for names, reason in {
        "elm kelm": "leave-one-out error leaves out a weighted row whole, but only one copy",
        "lasso l1l2_elm pso_elm pso_kelm fmm_cf fmm_ga": "an inner split can part the copies",
        "dqn nl_dqn": "batches are drawn at random from the rows",
        "fmnn_cluster": "boxes grow in the order of the rows",
        "svm": "like scikit-learn's SVC, it sets γ from the rows without their weights",
        "knn": "copies take several of the k places, and a weight only strengthens one vote",
        "auto": "weights are relative, since the evidence counts the rows",
    }.items()
    for name in names.split()
}
# The same methods, with whatever the reason names set by hand.
LIKE_COPIES = {
    "elm": {"init": "uniform", "ridge": 1.0},
    "kelm": {"C": 1.0, "gamma": 0.1},
    "svm": {"gamma": 0.1, "tol": 1e-9},
}
TABLE_METHODS = [name for name in METHODS if name not in IMAGE_REDUCERS]


def expected_failures(method):
    reason = UNLIKE_COPIES.get(method.tag)
    return {EQUIVALENCE: reason} if reason else {}


@pytest.mark.parametrize("name", TABLE_METHODS)
def test_scikit_learns_checks(name):
    """Those of `parametrize_with_checks`, as one test a method."""
    method = make(name)
    results = checks.check_estimator(method, expected_failed_checks=expected_failures(method))
    assert sum(result["status"] == "passed" for result in results) > 40
    checks.check_dataframe_column_names_consistency(name, method)


@pytest.mark.parametrize("name", LIKE_COPIES)
def test_weights_are_copies_once_nothing_is_tuned(name):
    getattr(checks, EQUIVALENCE)(name, make(name).set_params(**LIKE_COPIES[name]))


@pytest.mark.filterwarnings("ignore:X does not have valid feature names")
@pytest.mark.parametrize("name", [name for name in REDUCERS if name not in IMAGE_REDUCERS])
def test_reducers_name_their_output(name):
    checks.check_transformer_get_feature_names_out(name, make(name))
    checks.check_transformer_get_feature_names_out_pandas(name, make(name))
    checks.check_get_feature_names_out_error(name, make(name))
    checks.check_set_output_transform_pandas(name, make(name))
    checks.check_global_output_transform_pandas(name, make(name))


@pytest.mark.parametrize("name", sorted(IMAGE_REDUCERS))
def test_image_reducers_pass_the_checks_that_need_no_table(name):
    method = make(name)
    for check in (
        checks.check_estimator_cloneable,
        checks.check_valid_tag_types,
        checks.check_no_attributes_set_in_init,
        checks.check_do_not_raise_errors_in_init_or_set_params,
        checks.check_parameters_default_constructible,
        checks.check_get_params_invariance,
        checks.check_set_params,
        checks.check_transformers_unfitted,
        checks.check_complex_data,
    ):
        check(name, method)
    images = np.random.default_rng(0).random((4, 32, 32))
    frame = clone(method.set_output(transform="pandas")).fit_transform(images)
    np.testing.assert_array_equal(frame.to_numpy(), make(name).fit_transform(images))


@pytest.mark.parametrize("name", CLASSIFIERS)
def test_bagging_and_boosting(name):
    X, y = blobs(n=150, classes=3, spread=0.25)
    for ensemble in (BaggingClassifier, AdaBoostClassifier):
        fitted = ensemble(make(name), n_estimators=2, random_state=0).fit(X[:90], y[:90])
        assert fitted.score(X[90:], y[90:]) > 0.7


def test_an_ensembles_members_differ_in_their_random_start():
    X, y = blobs()
    first, second = BaggingClassifier(ELM(hidden=5), 2, random_state=0).fit(X, y).estimators_
    assert not np.allclose(first.layer_.biases, second.layer_.biases)
    same = ELM(hidden=5, seed=first.random_state).fit(X, y)
    assert first.seed == 0 and np.array_equal(first.layer_.biases, same.layer_.biases)


@settings(derandomize=True, max_examples=50)
@given(st.lists(st.integers(0, 5), min_size=1).filter(any))
def test_resampled_rows_follow_their_weights(counts):
    rng, n_rows = np.random.default_rng(0), len(counts)
    assert (
        np.bincount(resampled_rows(np.array(counts) * 1.0, rng), minlength=n_rows).tolist()
        == counts
    )
    drawn = np.bincount(resampled_rows(np.array(counts) / 7, rng), minlength=n_rows)
    assert np.abs(drawn - np.array(counts) * n_rows / sum(counts)).max() < 1


def test_frames_as_users_have_them():
    X, y = blobs()
    frame = pd.DataFrame(X, columns=list("abcd")).astype({"a": "Float64"})
    labels = pd.Series(np.array(["no", "yes"])[y], dtype="string")
    frame.loc[0, "a"], labels[1] = pd.NA, pd.NA
    assert Anova(k=2).fit(frame, labels).get_support().sum() == 2
    with pytest.raises(FitError, match="missing values"):
        Logistic().fit(frame, labels)
    with pytest.raises(FitError, match=r"numbers.*'male'"):
        Logistic().fit(frame.assign(a="male"), labels)
    model = Logistic().fit(frame.fillna(0.5), labels)
    assert model.classes_.tolist() == ["no", "yes"]
    with pytest.raises(FitError, match="same order"):
        model.predict(frame.fillna(0.5)[list("dcba")])


def test_names_pass_through_a_pipeline_and_a_reducer_may_precede_a_regressor():
    X, y = blobs()
    to_array = FunctionTransformer(np.asarray, feature_names_out="one-to-one")
    steps = make_pipeline(to_array, Anova(k=2)).fit(pd.DataFrame(X, columns=list("abcd")), y)
    assert steps.get_feature_names_out().tolist() == ["abcd"[x] for x in steps[-1].selected_]
    assert make_pipeline(PCA(), Ridge()).fit(X, X[:, 0]).score(X, X[:, 0]) > 0.9


@pytest.mark.parametrize("options", [{"k": 0}, {"k": 1.5}, {"metric": "cosine"}, {"k": None}])
def test_a_bad_option_is_named(options):
    with pytest.raises(FitError, match=f"`{next(iter(options))}` cannot be"):
        KNN(**options).fit(*blobs())


def test_scikit_learn_stays_optional_and_its_error_can_be_pickled():
    with pytest.raises(NotFittedError) as caught:
        KNN().predict([[1.0]])
    assert isinstance(pickle.loads(pickle.dumps(caught.value)), NotFittedError)
    program = (
        "import sys; from medbench.reducers import PCA; PCA().fit_transform([[1, 2], [3, 5]]);"
        " assert not {'sklearn', 'pandas'} & set(sys.modules)"
    )
    subprocess.run([sys.executable, "-c", program], check=True)


def test_the_manuals_example_runs(capsys):
    page = (Path(__file__).parents[1] / "docs/methods/scikit-learn.md").read_text("utf-8")
    exec(page.split("```python\n")[1].split("```")[0], {})
    assert float(capsys.readouterr().out) > 0.9


@pytest.mark.parametrize("n_classes", [2, 3])
def test_coefficients_and_log_odds_are_logistic_regression_s(n_classes):
    X, y = blobs(classes=n_classes, spread=0.4)
    ours, peer = Logistic().fit(X, y), LogisticRegression(tol=1e-10).fit(X, y)
    np.testing.assert_allclose(ours.coef_, peer.coef_, atol=1e-3)
    far = np.vstack([X, 100 * X])
    margins = [x.decision_function(far).reshape(len(far), -1) for x in (ours, peer)]
    if n_classes > 2:
        margins = [x - x[:, :1] for x in margins]
    np.testing.assert_allclose(*margins, rtol=1e-2, atol=0.05)


@pytest.mark.parametrize("name", ["auto", "knn", "lasso", "naive_bayes"])
def test_any_model_of_probabilities_gives_finite_log_odds(name):
    X, y = blobs(spread=0.3)
    model = make(name).fit(X, y)
    margins = model.decision_function(X)
    assert np.isfinite(margins).all()
    np.testing.assert_allclose(expit(margins), model.predict_proba(X)[:, 1], atol=1e-8)


@pytest.mark.parametrize("model", [Logistic(), Lasso(), SVM(kernel="linear")], ids=repr)
def test_recursive_elimination_finds_the_columns_that_count(model):
    X = np.random.default_rng(0).normal(size=(120, 6))
    y = X[:, 1] > X[:, 4]
    assert RFE(model, n_features_to_select=2).fit(X, y).get_support(indices=True).tolist() == [1, 4]
    assert model.fit(X, y).coef_[0, 1] > 0
    assert not any(hasattr(x, "coef_") for x in (clone(model), KNN().fit(X, y), SVM().fit(X, y)))


def test_metadata_is_routed_through_clones_and_pipelines():
    X, y = blobs(spread=0.5)
    weights = np.where(y, 9.0, 1.0)
    with config_context(enable_metadata_routing=True):
        assert make_pipeline(Anova(k=2), Logistic()).fit(X, y).score(X, y) > 0.5
        with pytest.raises(UnsetMetadataPassedError):
            make_pipeline(Logistic()).fit(X, y, sample_weight=weights)
        model = Logistic().set_fit_request(sample_weight="w").set_score_request(sample_weight=False)
        steps = make_pipeline(Anova(k=4).set_fit_request(groups=False), model)
        routed = clone(steps).fit(X, y, w=weights, groups=np.arange(60) // 2)
    np.testing.assert_allclose(routed[-1].coef_, Logistic().fit(X, y, weights).coef_)


def test_the_package_and_its_methods_print_briefly():
    assert (repr(KNN()), repr(KNN(k=1)), repr(Anova(k=3))) == ("KNN()", "KNN(k=1)", "Anova(k=3)")
    assert {"run", "fit", "predict", "__version__"} <= set(dir(medbench))
