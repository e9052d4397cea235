"""Logistic regression on mostly constant columns, against the dense route and scikit-learn."""

import numpy as np
import pytest
from sklearn.linear_model import LogisticRegression

from medbench.core.samples import Samples
from medbench.models import Logistic
from medbench.models.baselines import sparse_rows
from tests.helpers import samples


@pytest.mark.parametrize("n_classes", [2, 3])
def test_the_sparse_route_gives_the_same_fit(monkeypatch, n_classes):
    rng = np.random.default_rng(n_classes)
    X = np.hstack([rng.normal(size=(2400, 3)), 2.0 * (rng.random((2400, 100)) < 0.04) - 0.3])
    y = (X @ rng.normal(0, 0.5, (103, n_classes)) + rng.gumbel(size=(2400, n_classes))).argmax(1)
    plain = samples(X, y)
    data = Samples(X, y, n_classes, plain.columns, groups=np.sort(rng.integers(1500, size=2400)))
    dense = Logistic(C="auto").fit_samples(data)
    monkeypatch.setattr(sparse_rows, "_MIN_VALUES", 1)
    assert sparse_rows.usual_values(X) is not None and sparse_rows.usual_values(X[:, :3]) is None
    sparse = Logistic(C="auto").fit_samples(data)
    assert pytest.approx(dense.C_, rel=1e-3) == sparse.C_
    peer = LogisticRegression(C=sparse.C_, tol=1e-10, max_iter=2000).fit(X, y)
    np.testing.assert_allclose(sparse.outputs(X), peer.predict_proba(X), atol=1e-4)
