from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn.linear_model import Ridge

from medbench.core.errors import FitError
from medbench.core.splitting import holdout
from medbench.models.elm.kernel.kelm import KELM
from medbench.models.elm.swarm import pso_kelm
from medbench.models.elm.swarm.flight import Motion, fly
from medbench.models.elm.swarm.pso_elm import PSOELM
from medbench.models.elm.swarm.pso_kelm import PSOKELM
from tests.helpers import blobs, samples

USUAL = Motion(np.linspace(0.9, 0.4, 60), 2.0, 2.0, 0.4)
READINGS = {
    "pso_elm": PSOELM(iterations=8),
    "hyperparameters": PSOKELM(iterations=8),
    "input_weights": PSOKELM(iterations=8, search="input_weights"),
}
readings = pytest.mark.parametrize("model", READINGS.values(), ids=READINGS)


def overlapping(n=40, p=4):
    X, y = blobs(n, p, classes=3, spread=0.5)
    return 4 * X - 2, y


def bowl(centre):
    return lambda x: (np.square(x - centre).sum(axis=1), np.zeros(len(x)))


@given(st.integers(0, 999), st.floats(-1.5, 1.5))
def test_the_swarm_finds_the_least_point_within_its_bounds(seed, centre):
    leaders = list(fly(bowl(centre), (20, 3), USUAL, 0, np.random.default_rng(seed)))
    np.testing.assert_allclose(leaders[-1].position, np.clip(centre, -1, 1), atol=0.02)
    assert (np.diff([leader.error for leader in leaders]) <= 0).all()
    assert all(bowl(centre)(x[None])[0] == error for x, error in leaders)


def test_the_swarm_does_not_stick_to_a_wall():
    for seed in range(20):
        *_, last = fly(bowl(0.93), (20, 3), USUAL, 0, np.random.default_rng(seed))
        np.testing.assert_allclose(last.position, 0.93, atol=0.005)


def test_a_near_tie_goes_to_the_smaller_size_without_drifting():
    def fitness(x):
        return 1 + np.square(x[:, 0]), 1 - x[:, 0]

    *_, last = fly(fitness, (20, 1), USUAL, 0.04, np.random.default_rng(0))
    assert 0.15 < last.position[0] < 0.3


@pytest.mark.parametrize("solver", ["cholesky", "inverse"])
@pytest.mark.parametrize(
    "model",
    [*READINGS.values(), PSOELM(hidden=50), PSOELM(hidden=5, ridge=0), PSOKELM(intercept=False)],
)
def test_batched_fitness_equals_one_fit_for_each_particle(model, solver):
    X, y = overlapping()
    weights, groups = np.random.default_rng(1).uniform(0.5, 2, 40), np.arange(40) // 2
    data = samples(X, y, weights=weights, groups=groups)
    landscape = replace(model, solver=solver)._landscape(data, np.random.default_rng(0))
    fold = holdout(y, groups, model.validation, np.random.default_rng(0))
    positions = np.random.default_rng(2).uniform(-1, 1, (6, landscape.dimensions))
    landscape.data, held = data.take(fold.train), data.take(fold.test)
    squares = [np.square(landscape.machine(x)(held.X) - held.targets()) for x in positions]
    expected = np.average(np.mean(squares, axis=2), axis=1, weights=held.weights)
    np.testing.assert_allclose(landscape.fitness(positions)[0], expected, rtol=1e-6)


def test_the_best_layer_is_refitted_on_all_rows():
    X, y = overlapping()
    model = PSOELM(iterations=5, ridge=0.3).fit(X, y)
    H = model.machines_[-1].layer(X)
    expected = Ridge(alpha=0.3).fit(H, samples(X, y).targets()).predict(H)
    np.testing.assert_allclose(model.class_scores(X), expected, atol=1e-9)


@pytest.mark.parametrize("p", [4, 90])
def test_searching_hyperparameters_ends_in_plain_kelm_even_in_the_row_span(p):
    X, y = overlapping(60, p)
    model = PSOKELM(iterations=5).fit(X[:40], y[:40])
    plain = KELM(**model.chosen()).fit(X[:40], y[:40])
    np.testing.assert_allclose(model.class_scores(X), plain.class_scores(X), atol=1e-7)


def test_a_layer_in_the_row_span_is_a_layer_on_the_original_columns():
    X, y = overlapping(30, 90)
    model = PSOELM(iterations=3).fit(X, y)
    assert model.machines_[-1].layer.weights.shape == (20, 30)
    np.testing.assert_allclose(model.span_(X) @ model.span_.basis, X, atol=1e-9)
    assert PSOELM(iterations=3, row_span=False).fit(X, y).machines_[-1].layer.weights.shape[1] == 90


@readings
def test_the_swarm_lowers_its_error_and_stops_at_the_tolerance(model):
    X, y = overlapping()
    curve = replace(model, iterations=20, particles=5).fit(X, y).curve()
    assert len(curve) == 20 and curve[-1] < curve[0]
    stopped = replace(model, iterations=20, particles=5, tolerance=curve[0]).fit(X, y).curve()
    np.testing.assert_array_equal(stopped, curve[: np.argmax(curve < curve[0]) + 1])


@readings
@pytest.mark.parametrize("p", [4, 90])
def test_each_stage_is_the_model_of_a_flight_cut_short(model, p):
    X, y = overlapping(70, p)
    steady = replace(model, first_inertia=0.6, last_inertia=0.6)
    kept = replace(steady, stages=True).fit(X[:30], y[:30])
    staged = kept.staged_predictions(X)
    assert staged.shape == (8, 70)
    for iterations in (1, 4, 8):
        short = replace(steady, iterations=iterations).fit(X[:30], y[:30])
        np.testing.assert_array_equal(staged[iterations - 1], short.predict(X))
        assert short.staged_predictions(X) is None


@readings
def test_the_control_draws_afresh_and_keeps_the_last(model):
    X, y = overlapping()
    control = replace(model, move="redraw", stages=True).fit(X, y)
    assert len(set(control.curve())) == 8 and (np.diff(control.curve()) > 0).any()
    np.testing.assert_array_equal(control.staged_predictions(X)[-1], control.predict(X))


@readings
def test_it_stays_at_chance_on_wide_noise(model):
    X, y = np.random.default_rng(0).normal(size=(1_060, 300)), np.arange(1_060) % 2
    assert abs(replace(model).fit(X[:60], y[:60]).score(X[60:], y[60:]) - 0.5) < 0.05


def test_copies_of_a_patient_do_not_fool_the_swarm():
    groups = np.arange(120) // 4
    X, y = np.random.default_rng(0).normal(size=(30, 5))[groups], (np.arange(30) % 2)[groups]
    model = PSOKELM(iterations=5)
    assert model.fit(X, y).curve()[-1] < 0.3 and model.fit(X, y, groups=groups).curve()[-1] > 0.6


@readings
def test_duplicate_rows_and_a_class_of_one_row(model):
    X, y = blobs(20)
    X, y = np.vstack([X, X, [[3, 3, 3, 3]]]), np.concatenate([y, y, [2]])
    unpenalised = {"ridge": 0} if isinstance(model, PSOELM) else {"C": 1e300}
    assert replace(model, **unpenalised).fit(X, y).score(X, y) == 1


def test_on_tall_data_the_swarm_sees_a_sample_and_the_last_fit_takes_landmarks(monkeypatch):
    monkeypatch.setattr(pso_kelm, "PILOT_ROWS", 50)
    X, y = blobs(400)
    model = PSOKELM(iterations=3, landmarks=30).fit(X, y)
    assert model.score(X, y) > 0.98 and model.size() <= 30 and "sample" in model.notes_[0]


@pytest.mark.parametrize(
    ("model", "remedy"),
    [(PSOKELM(landmarks="all"), "`landmarks`"), (PSOELM(particles=10**7), "`particles`")],
)
def test_what_cannot_fit_in_memory_is_refused(model, remedy):
    with pytest.raises(FitError, match=remedy):
        model.fit(*blobs(50_000))
