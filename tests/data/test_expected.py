import numpy as np
import pytest

from medbench.data.checks.expected import Expected
from medbench.data.training_summary import summarise
from tests.helpers import samples

KINDS = {
    "age": lambda rng, n: rng.normal(55, 11, n).round(),
    "albumin": lambda rng, n: rng.normal(35, 4, n),
    "crp": lambda rng, n: rng.lognormal(2, 1.2, n).round(1),
    "white cells": lambda rng, n: rng.lognormal(9, 0.6, n),
    "pack years": lambda rng, n: rng.gamma(2, 10, n) * (rng.random(n) < 0.3),
    "admissions": lambda rng, n: rng.poisson(0.5, n),
    "flag": lambda rng, n: rng.random(n) < 0.1,
    "saturation": lambda rng, n: np.minimum(rng.normal(100, 4, n).round(), 100),
    "change": lambda rng, n: rng.standard_t(3, n),
}


def table(n, seed):
    rng = np.random.default_rng(seed)
    return np.column_stack([draw(rng, n) for draw in KINDS.values()])


def expected_from(X):
    summary = summarise(samples(X, np.arange(len(X)) % 2), None)
    return Expected.of(summary, np.arange(X.shape[1]), any_scale=False)


@pytest.mark.parametrize("n", [30, 200, 3000])
def test_rows_like_trainings_are_almost_never_far(n):
    new, far = table(2000, 99), []
    for seed in range(15):
        expected = expected_from(training := table(n, seed))
        assert not (expected.far_values(training) | expected.unusual_values(training)).any()
        far.append(expected.far_values(new).any(axis=1).mean())
    assert np.mean(far) < 0.002


@pytest.mark.parametrize(
    ("column", "far", "near"),
    [
        ("age", [620, 200, -1, 0.5], [98, 18]),
        ("albumin", [3.5, 350, -3, 0], [52, 18]),
        ("crp", [-1, 99999], [0, 600]),
        ("white cells", [7.5, 7.5e6], [900, 90000]),
        ("pack years", [-9, 9999], [0, 0.5, 150]),
        ("admissions", [-1, 99], [0, 7]),
        ("flag", [-1, 9], [0, 1]),
        ("saturation", [0.97, 970], [84]),
        ("change", [-999, 999], [-20, 20]),
    ],
)
def test_slips_are_far_and_extreme_patients_are_not(column, far, near):
    at = list(KINDS).index(column)
    for seed in range(5):
        X = np.full((len(far + near), len(KINDS)), np.nan)
        X[:, at] = far + near
        found = expected_from(table(400, seed)).far_values(X).any(axis=1)
        assert found.tolist() == [True] * len(far) + [False] * len(near)


def test_a_gene_may_switch_on_but_a_row_may_not_change_its_scale():
    rng = np.random.default_rng(0)
    genes = rng.uniform(3, 12, 800) + rng.normal(0, 0.2, (60, 800))
    expected, new = expected_from(genes[:50]), genes[50:]
    new[0, new[0].argmin()], new[1], new[2], new[3, 0] = 12, 2 ** new[1], new[2] - 1, 1e4
    assert np.flatnonzero(expected.far_values(new).any(axis=1)).tolist() == [1, 2, 3]
    assert not expected.unusual_values(new).any()
