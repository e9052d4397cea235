"""What every registered model and reducer promises."""

from dataclasses import replace

import numpy as np
import pytest
from sklearn.base import clone
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import cross_val_score
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import MinMaxScaler

from medbench.core.errors import FitError
from medbench.core.options import options_of
from medbench.core.samples import Columns
from medbench.models import CLASSIFIERS
from medbench.reducers import REDUCERS
from medbench.reducers.chain import fit_chain, preparation
from medbench.storage.codec import decode, encode
from tests.helpers import blobs, samples
from tests.tiny_network import TINY

METHODS = {**CLASSIFIERS, **REDUCERS}
IMAGE_REDUCERS = {"hog", "area", "embed"}
# Slow defaults are cut down, for whichever methods have these options.
SMALL = {"hidden": 30, "updates": 300, "iterations": 8, "generations": 10}
# Tests download nothing.
OFFLINE = {"embed": {"weights": TINY, "size": 28}}

models = pytest.mark.parametrize("name", CLASSIFIERS)
methods = pytest.mark.parametrize("name", METHODS)
table_methods = pytest.mark.parametrize("name", [x for x in METHODS if x not in IMAGE_REDUCERS])


def make(name, seed=0):
    options = {key: value for key, value in SMALL.items() if key in options_of(METHODS[name])}
    return METHODS[name](seed=seed, **options, **OFFLINE.get(name, {}))


def data_for(name, **shape):
    return blobs(**{**shape, "p": 32 * 32} if name in IMAGE_REDUCERS else shape)


def output(method, X):
    return method.class_scores(X) if hasattr(method, "predict") else method.transform(X)


@methods
def test_it_is_documented_and_its_defaults_are_options(name):
    assert METHODS[name].__doc__ and not METHODS[name].__doc__.startswith(
        METHODS[name].__name__ + "("
    )
    assert METHODS[name].is_declared and METHODS[name].tag in (name, f"named_{name}")
    assert set(make(name).get_params()) == {"seed", "random_state", *options_of(METHODS[name])}


@methods
def test_same_seed_same_answer_from_read_only_input(name):
    X, y = data_for(name)
    X.flags.writeable = y.flags.writeable = False
    method = make(name, seed=3)
    first = output(method.fit(X, y), X)
    method.fit(*data_for(name, n=40, classes=3, seed=1))
    np.testing.assert_array_equal(output(method.fit(X, y), X), first)
    assert method.get_params() == make(name, seed=3).get_params()


@methods
def test_a_row_gets_the_same_output_alone(name):
    X, y = data_for(name, classes=3)
    method = make(name).fit(X[:45], y[:45])
    alone = np.vstack([output(method, X[row : row + 1]) for row in range(45, 60)])
    np.testing.assert_allclose(alone, output(method, X[45:]), rtol=1e-4, atol=1e-5)


@methods
def test_fitted_state_survives_arrays_and_json(name):
    X, y = data_for(name, classes=3)
    method = make(name).fit(X[:45], np.array(["a", "b", "c"])[y[:45]])
    np.testing.assert_array_equal(
        output(decode(encode(method), type(method)), X), output(method, X)
    )


@table_methods
@pytest.mark.parametrize("case", ["one feature", "constant column", "all constant", "wide", "tiny"])
def test_awkward_shapes_give_finite_output(name, case):
    X, y = blobs(
        n={"tiny": 4, "wide": 20}.get(case, 40), p={"one feature": 1, "wide": 70}.get(case, 3)
    )
    if "constant" in case:
        X[:, slice(None) if case == "all constant" else 1] = 0.5
    found = output(make(name).fit(X, y), np.vstack([X, X + 3]))
    assert np.isfinite(found).all() and len(found) == 2 * len(X) and found.shape[1] >= 1


@table_methods
def test_categories_missing_values_and_groups_after_preparation(name):
    X, y = blobs(n=80, p=5)
    X[:, 0], X[::7, 2], X[3::9, 0], X[:, 4] = y, np.nan, np.nan, np.nan
    columns = Columns(np.array(list("abcde")), levels={0: ("no", "yes", "unseen")})
    data = replace(samples(X, y, groups=np.arange(80) // 4), columns=columns)
    method = make(name)
    chain, prepared = fit_chain(preparation(method.needs, columns), data)
    method.fit_samples(prepared)
    new = chain.apply(np.vstack([X, [2, 0.5, np.nan, 0.5, 0.5]]))
    if name in CLASSIFIERS:
        assert np.mean(method.outputs(new)[:80].argmax(axis=1) == y) > 0.85
    else:
        assert method.apply(new).shape == (81, len(method.columns_))


@models
@pytest.mark.parametrize("classes", [2, 6])
def test_it_learns_text_labels_and_scores_agree(name, classes):
    X, y = blobs(n=30 * classes, classes=classes)
    labels = np.array([f"class {code}" for code in y], dtype=object)
    cut = 20 * classes
    model = make(name).fit(X[:cut], labels[:cut])
    predicted, scores = model.predict(X[cut:]), model.class_scores(X[cut:])
    assert np.mean(predicted == labels[cut:]) > 0.75
    np.testing.assert_array_equal(model.classes_[scores.argmax(axis=1)], predicted)
    if model.gives_probabilities:
        np.testing.assert_allclose(scores.sum(axis=1), 1)
        assert scores.min() >= 0


@models
def test_the_scale_of_a_score_is_what_it_claims(name):
    X, y = blobs(n=300, p=2, spread=0.6)
    y = y * (np.arange(300) < 150)
    model = make(name).fit(X, y)
    if model.score_scale != "other":
        scores = model.class_scores(X)[:, 1]
        risks = scores if model.score_scale == "probability" else (scores + 1) / 2
        assert risks.mean() == pytest.approx(y.mean(), abs=0.04)


@pytest.mark.parametrize("name", ["elm", "bp"])
def test_kept_training_outputs_are_the_real_ones(name):
    X, y = blobs(n=20, p=70, classes=3)
    model = make(name).fit(X, y)
    np.testing.assert_allclose(model.training_outputs(), model.class_scores(X), atol=1e-9)


@models
@pytest.mark.parametrize("present", [(0, 2), (1,)])
def test_a_class_missing_from_training_is_never_predicted(name, present):
    X, y = blobs(classes=3)
    scores = make(name).fit_samples(samples(X, y).take(np.isin(y, present))).outputs(X)
    assert scores.shape == (60, 3) and not np.isnan(scores).any()
    assert set(scores.argmax(axis=1)) == set(present)


@models
def test_weights_shift_the_decision(name):
    X, y = blobs(n=200, p=2, spread=0.6)
    weights = np.where(y == 1, 6.0, 1 / 3)
    assert make(name).fit(X, y, weights).predict(X).mean() > make(name).fit(X, y).predict(X).mean()


@methods
def test_it_works_inside_scikit_learn(name):
    X, y = data_for(name)
    steps = [make(name)] if name in CLASSIFIERS else [make(name), LogisticRegression(C=100)]
    scores = cross_val_score(
        clone(make_pipeline(MinMaxScaler(clip=True), *steps)), X, y, cv=2, scoring="roc_auc"
    )
    assert np.isfinite(scores).all() and (name in REDUCERS or scores.min() > 0.8)


@methods
def test_bad_input_is_refused(name):
    X, y = data_for(name)
    with pytest.raises(FitError, match="columns"):
        output(make(name).fit(X, y), X[:, :2])
    X[0, 0] = np.inf
    with pytest.raises(FitError, match="infinity"):
        make(name).fit(X, y)
