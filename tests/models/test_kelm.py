import tracemalloc
from itertools import product

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn.kernel_approximation import Nystroem
from sklearn.kernel_ridge import KernelRidge
from sklearn.linear_model import Ridge

from medbench.core.errors import FitError
from medbench.core.grid_scores import separate_scores
from medbench.core.kernels import KernelFunction, squared_distances
from medbench.core.leave_one_out import KernelRidgePath
from medbench.core.splitting import Fold, kfold
from medbench.models.elm.kernel import kelm, landmarks, tuner
from medbench.models.elm.kernel.held_out import HeldOutError
from medbench.models.elm.kernel.kelm import KELM
from medbench.models.elm.kernel.tuner import GAMMAS, RIDGES, sample_rows
from tests.helpers import blobs, catalogue, samples

KERNELS = ["rbf", "laplacian", "linear", "poly"]
SOLVERS = ["cholesky", "inverse"]


def overlapping(n=40, p=3, classes=3, seed=0):
    X, y = blobs(n, p, classes, seed, spread=0.5)
    return 4 * X - 2, y, np.random.default_rng(seed).uniform(0.3, 3, n)


def rings(n, seed=0):
    X = np.random.default_rng(seed).normal(size=(n, 2))
    return X, (np.hypot(*X.T) > 1.2).astype(int)


@pytest.mark.parametrize(("kernel", "solver"), list(product(KERNELS, SOLVERS)))
@pytest.mark.parametrize("weighted", [False, True])
def test_the_papers_form_is_kernel_ridge(kernel, solver, weighted):
    X, y, weights = overlapping()
    weights = weights if weighted else None
    options = {"kernel": kernel, "gamma": 0.3, "degree": 2, "coef0": 0.5}
    ours = KELM(C=8, intercept=False, solver=solver, **options).fit(X, y, weights)
    theirs = KernelRidge(alpha=1 / 8, **options).fit(X, samples(X, y).targets(), weights)
    np.testing.assert_allclose(ours.class_scores(X + 0.1), theirs.predict(X + 0.1), atol=1e-9)


@given(st.integers(0, 999), st.integers(4, 30), st.integers(1, 40), st.sampled_from(SOLVERS))
def test_a_linear_kernel_with_an_intercept_is_ridge_regression(seed, n, p, solver):
    X, y, weights = overlapping(n, p, seed=seed)
    ours = KELM(kernel="linear", C=2, solver=solver).fit(X, y, weights)
    theirs = Ridge(alpha=0.5).fit(X, samples(X, y).targets(), weights)
    np.testing.assert_allclose(ours.class_scores(X + 1), theirs.predict(X + 1), atol=1e-8)


@given(st.integers(0, 999), st.sampled_from(KERNELS))
def test_a_weight_of_two_is_a_repeated_row(seed, kernel):
    X, y, _ = overlapping(15, seed=seed)
    counts = np.random.default_rng(seed).integers(1, 4, 15)
    model = KELM(kernel=kernel, C=3, gamma=0.4)
    repeated = model.fit(X.repeat(counts, axis=0), y.repeat(counts)).class_scores(X)
    np.testing.assert_allclose(model.fit(X, y, counts).class_scores(X), repeated, atol=1e-8)


@pytest.mark.parametrize(("size", "intercept"), [(1, True), (3, True), (4, False)])
def test_self_tuning_picks_what_refitting_without_each_group_picks(size, intercept):
    X, y, weights = overlapping(12 + 2 * size, classes=2, seed=size)
    groups = np.arange(len(y)) // size
    data = samples(X, y, weights=weights)
    gaps = (X[:, None] - X)[~np.eye(len(X), dtype=bool)]
    means = {"rbf": np.square(gaps).sum(1).mean(), "laplacian": np.abs(gaps).sum(1).mean()}

    def error(options):
        model, total = KELM(intercept=intercept, **options), 0
        for held in groups == np.unique(groups)[:, None]:
            residuals = model.fit_samples(data.take(~held)).outputs(X[held]) - data.targets()[held]
            total += weights[held] @ np.square(residuals).sum(axis=1)
        return total

    grid = [
        {"kernel": kernel, "gamma": gamma / means[kernel], "C": 1 / (ridge * weights.mean())}
        for kernel, gamma, ridge in product(means, GAMMAS, RIDGES)
    ]
    tuned = KELM(intercept=intercept).fit(X, y, weights, groups=groups)
    assert tuned.chosen() == pytest.approx(min(grid, key=error))


@given(st.integers(0, 999), st.booleans(), st.booleans(), st.sampled_from([1, 3]))
def test_a_cholesky_factor_gives_the_eigendecompositions_errors(seed, intercept, weighted, size):
    X, y, weights = overlapping(140, seed=seed)
    K, T = KernelFunction("rbf", 4.0 ** -(seed % 4))(X, X), samples(X, y).targets()
    weights, groups = weights if weighted else None, np.arange(140) // size
    expected = KernelRidgePath(K, T, weights, intercept=intercept).errors(RIDGES[::4], groups)
    for dtype, allowed in [(np.float64, 1e-8), (np.float32, 5e-3)][: 1 + intercept]:
        error = HeldOutError(K, T, weights, groups, intercept=intercept, dtype=dtype)
        np.testing.assert_allclose([error(ridge) for ridge in RIDGES[::4]], expected, allowed)


@pytest.mark.parametrize("name", ["ionosphere", "glass", "thyroid", "checkerboard"])
@pytest.mark.parametrize("options", [{}, {"C": 4}, {"intercept": False}])
def test_the_descent_ends_at_the_best_of_the_whole_grid(monkeypatch, name, options):
    if name == "checkerboard":
        X = np.random.default_rng(0).normal(size=(250, 2))
        data = samples(X, (np.floor(X).sum(axis=1) % 2).astype(int))
    else:
        data = catalogue(name, "standard")
    descended = KELM(**options).fit_samples(data).chosen()
    monkeypatch.setattr(tuner, "_FEW_ROWS", 1_000)
    assert descended == KELM(**options).fit_samples(data).chosen()


@pytest.mark.parametrize(
    ("given_options", "picked"),
    [
        ({"C": 1}, {"kernel", "gamma"}),
        ({"gamma": 1}, {"kernel", "C"}),
        ({"kernel": "linear"}, {"C"}),
        ({"kernel": "poly"}, {"gamma", "C"}),
    ],
)
def test_the_chosen_values_give_the_same_model(given_options, picked):
    X, y, _ = overlapping()
    tuned = KELM(**given_options).fit(X, y)
    assert set(tuned.chosen()) == picked
    again = KELM(**given_options, **tuned.chosen()).fit(X, y)
    np.testing.assert_allclose(again.class_scores(X), tuned.class_scores(X), atol=1e-9)


@pytest.mark.parametrize("count", ["all", 30])
def test_copies_of_a_patient_do_not_fool_the_tuning(count):
    rng = np.random.default_rng(0)
    groups = np.arange(120) // 4
    X, y = rng.normal(size=(30, 5))[groups], (np.arange(30) % 2)[groups]
    fooled = KELM(landmarks=count).fit(X, y).chosen()["C"]
    assert KELM(landmarks=count).fit(X, y, groups=groups).chosen()["C"] < fooled / 10


@pytest.mark.parametrize("p", [3, 80])
@pytest.mark.parametrize("more", [[], [{"landmarks": 9}]])
def test_a_shared_grid_equals_separate_fits(p, more):
    X, y, weights = overlapping(45, p)
    data = samples(X, y, weights=weights, groups=np.arange(45) // 2)
    # The last rows are in no fold.
    folds = kfold(y[:40], data.groups[:40], 3, np.random.default_rng(0))
    grid = [{"kernel": k, "gamma": g, "C": C} for k, g, C in product(KERNELS, [0.01, 0.2], [1, 50])]
    grid += [{}, {"C": 2}, {"gamma": 0.2, "intercept": False, "solver": "inverse"}, *more]
    models = [KELM(**options) for options in grid]
    for shared, fold in zip(KELM.score_grid(models, data, folds), folds, strict=True):
        np.testing.assert_allclose(shared, separate_scores(models, data, fold), atol=1e-7)


@given(
    st.integers(0, 999), st.integers(3, 30), st.sampled_from(KERNELS), st.booleans(), st.booleans()
)
def test_many_values_of_C_at_once_equal_separate_fits(seed, n, kernel, intercept, weighted):
    X, y, weights = overlapping(n, classes=2, seed=seed)
    data, fold = samples(X, y, weights=weights if weighted else None), Fold(np.arange(n - 1), [-1])
    models = [KELM(kernel=kernel, gamma=0.3, C=4.0**x, intercept=intercept) for x in range(-2, 6)]
    shared = KELM.score_grid(models, data, [fold])[0]
    np.testing.assert_allclose(shared, separate_scores(models, data, fold), atol=1e-7)


@pytest.mark.parametrize("kernel", ["rbf", "laplacian", "poly"])
def test_landmarks_are_ridge_on_nystroem_features(kernel):
    X, y, weights = overlapping(90, p=5)
    ours = KELM(kernel=kernel, gamma=0.2, C=5, landmarks=12).fit(X, y, weights)
    features = Nystroem(kernel, gamma=0.2, n_components=12).fit(ours.machine_.rows).transform
    theirs = Ridge(alpha=0.2).fit(features(X), samples(X, y).targets(), weights)
    assert ours.size() == 12
    np.testing.assert_allclose(ours.class_scores(X), theirs.predict(features(X)), atol=1e-7)


def test_redundant_landmarks_are_dropped_and_the_fit_is_then_exact():
    X, y, _ = overlapping(90)
    reduced, exact = (KELM(kernel="linear", C=5, landmarks=m).fit(X, y) for m in (20, "all"))
    assert reduced.size() == 3
    np.testing.assert_allclose(reduced.class_scores(X), exact.class_scores(X), atol=1e-9)


@pytest.mark.parametrize(("n", "size"), [(150, 150), (400, 60)])
def test_tall_data_is_tuned_on_a_sample_and_then_takes_landmarks(monkeypatch, n, size):
    monkeypatch.setattr(kelm, "PILOT_ROWS", 80)
    monkeypatch.setattr(landmarks, "_MAX_ROWS_TO_TUNE_ON", 200)
    monkeypatch.setattr(landmarks, "_MOST_LANDMARKS", 80)
    monkeypatch.setattr(landmarks, "_MOST_WORK", 200 * 80**2)
    monkeypatch.setattr(landmarks, "_FEWEST_LANDMARKS", 40)
    model = KELM().fit(*rings(n), groups=np.arange(n) // 3)
    assert model.score(*rings(500, seed=1)) > 0.93
    assert size / 2 < model.size() <= size
    assert any("landmarks" in note for note in model.notes_) == (size < n)


def test_landmarks_never_hold_a_row_by_landmark_matrix():
    X, y = rings(60_000)
    model = KELM(kernel="laplacian", gamma=1, C=1, landmarks=200)
    tracemalloc.start()
    accuracy = model.fit(X, y).score(X, y)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert accuracy > 0.97 and peak < 8 * 60_000 * 200


@pytest.mark.parametrize(
    "options", [{"C": 1, "gamma": 1}, {"landmarks": "all"}, {"landmarks": 50_000}]
)
def test_a_kernel_too_large_is_refused(options):
    with pytest.raises(FitError, match="`landmarks`"):
        KELM(**options).fit(*rings(200_000))


@pytest.mark.parametrize(("kernel", "solver"), list(product(KERNELS, SOLVERS)))
@pytest.mark.parametrize("options", [{"gamma": 0.5}, {}, {"landmarks": 25}])
def test_duplicate_rows_with_a_huge_C_still_give_the_labels(kernel, solver, options):
    X, y = blobs(20)
    model = KELM(kernel=kernel, solver=solver, C=1e300, **options)
    assert model.fit(np.vstack([X, X]), np.tile(y, 2)).score(X, y) == 1
    assert "landmarks" in options or "lowered" in model.notes_[0]


@given(
    st.sampled_from(KERNELS),
    st.sampled_from([1e-300, 1e-12, 1, 1e12, 1e300, "auto"]),
    st.sampled_from([1e-300, 1, 1e18, 1e300, "auto"]),
    st.sampled_from([0, 1e-9, 1, 1e9]),
    st.sampled_from(["all", 5]),
)
def test_extreme_options_give_finite_scores_or_name_a_remedy(kernel, C, gamma, scale, count):
    X, y, _ = overlapping(10)
    X, y = scale * np.vstack([X, X]), np.concatenate([y, y[::-1]])
    try:
        scores = KELM(kernel=kernel, C=C, gamma=gamma, landmarks=count).fit(X, y).class_scores(X)
    except FitError as error:
        assert "`gamma`" in str(error)
    else:
        assert np.isfinite(scores).all()


def test_it_stays_at_chance_on_wide_noise():
    rng = np.random.default_rng(0)
    X, y = rng.normal(size=(1_060, 300)), np.arange(1_060) % 2
    assert abs(KELM().fit(X[:60], y[:60]).score(X[60:], y[60:]) - 0.5) < 0.05


def test_with_no_options_it_learns_wine():
    data = catalogue("wine", "standard")
    assert KELM().fit(data.X[::2], data.y[::2]).score(data.X[1::2], data.y[1::2]) > 0.94


@given(st.integers(0, 999), st.integers(1, 40), st.integers(2, 30))
def test_a_sample_has_the_size_asked_for(seed, most, classes):
    rng = np.random.default_rng(seed)
    rows = sample_rows(rng.integers(classes, size=30), most, rng)
    assert len(set(rows)) == len(rows) == min(most, 30)


def test_distances_of_stacks():
    A, B = np.random.default_rng(0).normal(size=(2, 3, 5, 4))
    for other in (A, B[:, :2]):
        expected = np.square(A[:, :, None] - other[:, None]).sum(axis=3)
        np.testing.assert_allclose(squared_distances(A, other), expected, atol=1e-12)
