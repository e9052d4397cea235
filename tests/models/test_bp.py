import numpy as np
import pytest
from scipy.optimize import approx_fprime

from medbench.core.errors import FitError
from medbench.models import BP
from medbench.models.bp.network import Network
from tests.helpers import blobs, samples


def network_and_start(decay):
    X, y = blobs(n=12, p=3, classes=3)
    network = Network(X, samples(X, y).targets(), 1.0 + y, hidden=4, decay=decay)
    return network, np.random.default_rng(0).normal(size=4 * 4 + 3 * 5)


def test_the_gradient_matches_finite_differences():
    network, theta = network_and_start(decay=0.01)
    expected = approx_fprime(theta, network.error_at)
    network.error_at(theta)
    np.testing.assert_allclose(network.gradient(), expected, atol=1e-5)


def test_the_jacobian_matches_finite_differences():
    network, theta = network_and_start(decay=0)

    def residuals(at):
        network.error_at(at)
        return (network.residuals * np.sqrt(network.shares)).ravel()

    expected = approx_fprime(theta, residuals)
    network.error_at(theta)
    np.testing.assert_allclose(network.jacobian(), expected, atol=1e-5)


@pytest.mark.parametrize("optimizer", ["adaptive", "momentum", "lm"])
@pytest.mark.parametrize("extra", [{}, {"decay": 0.01}, {"validation": 0.3}])
def test_the_row_span_gives_the_plain_fit(optimizer, extra):
    X, y = blobs(n=30, p=80, classes=3, spread=1)
    options = {
        "optimizer": optimizer,
        "hidden": 3,
        "epochs": 6 if optimizer == "lm" else 60,
        **extra,
    }
    short, plain = (BP(row_span=x, **options).fit(X[:20], y[:20]) for x in (True, False))
    np.testing.assert_allclose(short.class_scores(X), plain.class_scores(X), atol=1e-6)
    np.testing.assert_allclose(short.curve(), plain.curve(), atol=1e-8)


def test_the_adaptive_rate_never_lets_the_error_jump():
    errors = BP(rate=50).fit(*blobs()).curve()
    assert (errors[1:] <= 1.04 * errors[:-1]).all() and errors[-1] < 0.1 * errors[0]


def test_a_fixed_rate_that_diverges_says_so():
    with pytest.raises(FitError, match="diverged"):
        BP(optimizer="momentum", rate=1e4).fit(*blobs())


def test_early_stopping_ends_a_fit_on_noise():
    X = np.random.default_rng(0).normal(size=(80, 20))
    assert len(BP(validation=0.3, epochs=2000).fit(X, np.arange(80) % 2).curve()) < 500
