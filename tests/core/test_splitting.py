import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from medbench.core.splitting import hide_labels, holdout, kfold, shuffled_rows

labels = st.lists(st.integers(0, 3), min_size=12, max_size=80).map(np.array)
rngs = st.integers(0, 99).map(np.random.default_rng)


@given(labels, st.integers(2, 10), rngs)
def test_folds_partition_the_rows_and_spread_each_class_evenly(y, count, rng):
    folds = kfold(y, None, count, rng)
    assert sorted(np.concatenate([fold.test for fold in folds])) == list(range(len(y)))
    by_class = np.array([np.bincount(y[fold.test], minlength=4) for fold in folds])
    assert np.ptp(by_class, axis=0).max() <= 1 and np.ptp(by_class.sum(axis=1)) <= 1


@given(labels, rngs)
def test_no_group_straddles_a_split_even_through_unlabelled_rows(y, rng):
    groups = rng.permutation(len(y)) % 7
    y[:3] = -1
    for train, test in [*kfold(y, groups, 5, rng), holdout(y, groups, 0.3, rng)]:
        assert len(test) and len(train) and (y[test] >= 0).all()
        assert not set(groups[train]) & set(groups[test])


@given(labels, st.integers(1, 8), rngs)
def test_holdout_has_its_size_and_leaves_every_class_in_training(y, size, rng):
    train, test = holdout(y, None, size, rng)
    assert len(test) == size and set(y[train]) == set(y)


def test_holdout_is_stratified():
    y = np.repeat([0, 1], [500, 268])
    assert np.bincount(y[holdout(y, None, 192, np.random.default_rng(0)).test]).tolist() == [
        125,
        67,
    ]


@given(labels, st.integers(0, 99))
def test_hidden_labels_are_nested_and_keep_one_a_class(y, seed):
    few, more = (hide_labels(y, x, np.random.default_rng(seed)) for x in (0.01, 0.5))
    assert sorted(few[few >= 0]) == sorted(set(y))
    assert (more[few >= 0] == y[few >= 0]).all() and (more[more >= 0] == y[more >= 0]).all()


def test_one_mixed_group_does_not_pin_the_others():
    groups = np.repeat(np.arange(20), np.arange(2, 22))
    y = groups % 2
    y[0] = 1
    assert np.mean(y[shuffled_rows(y, groups, np.random.default_rng(0))] != y) > 0.2


@given(rngs, st.booleans())
def test_shuffling_moves_whole_groups(rng, mixed):
    groups = rng.permutation(np.arange(90) // 3)
    y = rng.integers(2, size=90) if mixed else groups % 2
    shuffled = y[shuffled_rows(y, groups, rng)]
    assert sorted(np.bincount(groups, shuffled)) == sorted(np.bincount(groups, y))
    assert (np.bincount(groups, shuffled) != np.bincount(groups, y)).any()
