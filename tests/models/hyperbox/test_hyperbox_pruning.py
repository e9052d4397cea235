from itertools import product

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from medbench.models import FMMCF, FMMGA, FMNN, MODELS
from medbench.models.hyperbox.confidence import confident_boxes, validation_split
from medbench.models.hyperbox.genetic import Fitness
from tests.helpers import blobs, catalogue, samples


def plain_fitness(boxes, kept, X, y, weights):
    if not kept.any():
        return 0
    subset = boxes.take(kept)
    return 10 * weights @ (subset.labels[subset.winners(X)] == y) / weights.mean() - len(subset)


def test_fitness_of_a_population_equals_predicting_with_each_subset():
    rng = np.random.default_rng(0)
    X, y, weights = rng.random((150, 3)), rng.integers(3, size=150), rng.uniform(1, 3, 150)
    boxes = FMNN().fit(X, y).boxes_
    subsets = rng.random((len(boxes), 70)) < np.linspace(0, 1, 70) ** 2
    expected = [plain_fitness(boxes, kept, X, y, weights) for kept in subsets.T]
    np.testing.assert_allclose(Fitness(boxes, X, y, weights)(subsets), expected)


def test_evolution_finds_the_best_subset_of_a_few_boxes():
    X, y = blobs(n=30, p=2, spread=0.3)
    boxes, ones = FMNN(theta=0.2).fit(X, y).boxes_, np.ones(30)
    assert 7 <= len(boxes) <= 14
    every = np.array(list(product([False, True], repeat=len(boxes)))).T
    pruned = FMMGA(theta=0.2).fit(X, y).boxes_
    found = plain_fitness(pruned, np.ones(len(pruned), dtype=bool), X, y, ones)
    assert found == Fitness(boxes, X, y, ones)(every).max()


@given(
    name=st.sampled_from(["fmnn", "gfmm", "rfmn", "ss_fmm", "mss_fmm"]),
    prune=st.sampled_from(["cf", "ga"]),
    seed=st.integers(0, 1000),
    theta=st.floats(0, 0.5),
    group_size=st.integers(1, 30),
)
def test_pruning_leaves_every_class_a_box(name, prune, seed, theta, group_size):
    rng = np.random.default_rng(seed)
    y = rng.permutation(np.r_[0, 1, 2, 3, rng.integers(-1, 2, 26)])
    groups = np.arange(30) // group_size
    # So light that the fitness would gladly give up these classes.
    data = samples(rng.random((30, 2)), y, groups=groups, weights=np.where(y > 1, 1e-3, 1))
    model = MODELS[name](theta=theta, prune=prune, min_confidence=1, generations=15, seed=seed)
    assert set(model.fit_samples(data).boxes_.labels) == {0, 1, 2, 3}


@pytest.mark.parametrize(("least", "kept"), [(0.1, [0, 1, 2, 9]), (0.2, [0, 1, 9]), (0.6, [0, 9])])
def test_confidence_is_half_usage_and_half_accuracy(least, kept):
    boxes = FMNN(theta=0).fit(np.array([[0], [1], [2], [3], [9]]), [0, 0, 0, 0, 1]).boxes_
    # The boxes of class 0 score 1, ½, ⅛ and 0; that of class 1 wins nothing.
    X, y = np.array([[0.0, 0, 0, 0, 1, 1, 2]]).T, np.array([0, 0, 0, 0, 0, 0, 1])
    assert confident_boxes(boxes, X, y, least).low.ravel().tolist() == kept


def test_validation_rows_come_from_other_groups():
    X, y = blobs()
    data = samples(X, y, groups=np.arange(60) // 5)
    builders, judges = validation_split(data, 0.3, np.random.default_rng(0))
    assert len(builders) + len(judges) == 60 and not set(builders.groups) & set(judges.groups)


@pytest.mark.parametrize("kind", [FMMCF, FMMGA])
def test_pruning_halves_the_boxes_on_wine(kind):
    data = catalogue("wine", "unit")
    whole, pruned = (x().fit(data.X[::2], data.y[::2]) for x in (FMNN, kind))
    assert pruned.size() < whole.size() / 2 and pruned.score(data.X[1::2], data.y[1::2]) > 0.85
