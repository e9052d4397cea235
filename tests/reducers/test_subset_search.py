from itertools import combinations

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from medbench.reducers.selection.search import Redundancies, best_first, with_locally_predictive

seeds = st.integers(0, 10_000)


def problem(seed, count):
    rng = np.random.default_rng(seed)
    upper = np.triu(rng.uniform(0.05, 0.6, (count, count)), 1)
    matrix, asked = upper + upper.T, []

    def measure(first, second):
        asked.extend(map(frozenset, zip(first.tolist(), second.tolist(), strict=True)))
        return matrix[first, second]

    return rng.beta(1, 4, count), matrix, Redundancies(measure, count), asked


def merit(features, relevance, matrix):
    features = list(features)
    return relevance[features].sum() / np.sqrt(len(features) + matrix[features][:, features].sum())


def plain_best_first(relevance, matrix, patience):
    frontier, seen, best, stale = [(0, frozenset())], set(), (0, frozenset()), 0
    while frontier and stale < patience:
        parent = frontier.pop(0)[1]
        new = {parent | {f} for f in range(len(relevance)) if f not in parent} - seen
        seen |= new
        children = [(merit(child, relevance, matrix), child) for child in new]
        stale += 1
        if children and max(children)[0] > best[0] + 1e-5:
            best, stale = max(children), 0
        frontier = sorted(frontier + children, reverse=True)[:patience]
    return best


@given(seeds, st.sampled_from([1, 4, 20, 120]), st.integers(1, 6))
def test_pruning_changes_nothing(seed, count, patience):
    relevance, matrix, redundancies, _ = problem(seed, count)
    found = best_first(relevance, redundancies, patience)
    value, features = plain_best_first(relevance, matrix, patience)
    assert set(found.features) == features and found.merit == pytest.approx(value)


@given(seeds)
def test_with_enough_patience_it_finds_the_optimum(seed):
    relevance, matrix, redundancies, _ = problem(seed, 5)
    subsets = (x for size in range(1, 6) for x in combinations(range(5), size))
    optimum = max(merit(subset, relevance, matrix) for subset in subsets)
    assert best_first(relevance, redundancies, 32).merit == pytest.approx(optimum, abs=1e-5)


def test_no_pair_is_measured_twice_and_the_bound_spares_many():
    relevance, _, redundancies, asked = problem(0, 3000)
    found = best_first(relevance, redundancies, 5)
    # Without the bound, each chosen feature would meet nearly all the others.
    assert len(asked) < 0.75 * 3000 * len(found.features)
    with_locally_predictive(found.features, relevance, redundancies)
    assert len(asked) == len(set(asked))


@given(seeds)
def test_locally_predictive_features_are_added_one_by_one(seed):
    relevance, matrix, redundancies, _ = problem(seed, 30)
    expected = [3, 7]
    for feature in np.argsort(-relevance):
        if feature not in expected and (matrix[feature, expected] <= relevance[feature]).all():
            expected.append(feature)
    assert with_locally_predictive([3, 7], relevance, redundancies) == expected
