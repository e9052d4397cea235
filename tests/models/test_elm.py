import numpy as np
import pytest
from scipy.special import expit

from medbench.core.activations import activate
from medbench.core.grid_scores import grid_scores, separate_scores
from medbench.core.splitting import kfold
from medbench.models.elm.elm import ELM
from tests.helpers import blobs, catalogue, samples

Z = np.linspace(-900, 900, 7).tolist() + np.linspace(-2, 2, 9).tolist()


@pytest.mark.parametrize(
    ("name", "formula"),
    {
        "sigmoid": expit,
        "tanh": np.tanh,
        "relu": lambda z: z.clip(0),
        "sine": np.sin,
        "hardlim": lambda z: z >= 0,
        "radbas": lambda z: np.exp(-z * z),
        "tribas": lambda z: (1 - abs(z)).clip(0),
    }.items(),
)
def test_activations(name, formula):
    np.testing.assert_allclose(activate(np.array(Z), name), formula(np.array(Z)), atol=1e-15)


@pytest.mark.parametrize(("name", "hidden"), [("diabetes", 20), ("diabetes", 300), ("colon", 100)])
def test_the_classic_form_is_the_pseudo_inverse(name, hidden):
    data = catalogue(name, "symmetric")
    model = ELM(hidden=hidden, init="uniform", ridge=0).fit_samples(data)
    W, b = model.layer_.weights, model.layer_.biases
    assert -1 <= W.min() < -0.9 and 0.9 < W.max() <= 1 and 0 <= b.min() <= b.max() <= 1
    H = expit(data.X @ W.T + b)
    np.testing.assert_allclose(
        model.outputs(data.X), H @ np.linalg.pinv(H) @ data.targets(), atol=1e-5
    )


def test_the_scaled_start_has_unit_variance_however_wide():
    data = catalogue("colon", "standard")
    assert (data.X @ ELM().fit_samples(data).layer_.weights.T).var() == pytest.approx(1, abs=0.15)


@pytest.mark.parametrize("ridge", [0, 0.1, "auto"])
@pytest.mark.parametrize("activation", ["sigmoid", "hardlim"])
def test_the_width_search_equals_separate_fits(ridge, activation):
    X, y = blobs(n=45, p=8, classes=3, spread=0.5)
    data = samples(2 * X - 1, y, weights=1.0 + y)
    candidates = [
        ELM(hidden=hidden, ridge=ridge, activation=activation, init=init)
        for hidden in (1, 4, 12, 25, 60)
        for init in ("scaled", "uniform")
    ]
    folds = kfold(y, None, 3, np.random.default_rng(0))
    for fold, shared in zip(folds, grid_scores(candidates, data, folds), strict=True):
        np.testing.assert_allclose(shared, separate_scores(candidates, data, fold), atol=1e-4)


@pytest.mark.parametrize("ridge", [0, "auto"])
def test_float32_predicts_as_float64_does(ridge):
    data = catalogue("wdbc", "standard")
    single, double = (
        ELM(hidden=50, ridge=ridge, dtype=x).fit_samples(data).outputs(data.X)
        for x in ("float32", "float64")
    )
    np.testing.assert_allclose(single, double, atol=0.02)
