"""Small sets of nearby rows, within which every pair can be compared, and links between rows."""

from collections.abc import Callable, Iterator

import numpy as np

from medbench.core.arrays import Floats, Ints

# Pairs of rows, as 2 × pairs.
Links = Ints
NO_LINKS = np.empty((2, 0), dtype=np.intp)

_SIZE, _TREES = 1_024, 4


def neighbourhoods(X: Floats, columns: Ints, size: int = _SIZE, seed: int = 0) -> Iterator[Ints]:
    """The leaves of a k-d tree: rows are halved at a random column's median until few are left."""
    rng, pending = np.random.default_rng(seed), [np.arange(len(X))]
    while pending:
        if len(rows := pending.pop()) <= size:
            yield rows
            continue
        values = np.nan_to_num(X[rows, rng.choice(columns)], nan=np.inf)
        low = values < np.partition(values, len(rows) // 2)[len(rows) // 2]
        if 4 * np.count_nonzero(low) < len(rows):
            low = np.arange(len(rows)) < len(rows) // 2
        pending += [rows[~low], rows[low]]


def links_nearby(X: Floats, columns: Ints, link: Callable[[Ints], Links]) -> Links:
    """All that `link` finds in each neighbourhood, unless it finds nothing in the first.

    A cut may part two linked rows, so several trees are searched. The time is linear in the rows.
    """
    found = []
    for tree in range(_TREES if len(X) > _SIZE else 1):
        for rows in neighbourhoods(X, columns, seed=tree):
            found.append(rows[link(rows)])
            if not found[0].size:
                return NO_LINKS
    return np.hstack(found)


def links_to_first(codes: Ints | Floats) -> Links:
    """Links each row to the first that has its code. NaN is nobody's code."""
    _, first, same = np.unique(codes, return_index=True, return_inverse=True, equal_nan=False)
    rows = np.flatnonzero(first[same] != np.arange(len(codes)))
    return np.array([rows, first[same[rows]]])


def linked_sets(n_rows: int, *links: Links) -> Ints:
    """For each row, its connected component. Components are numbered by their first rows."""
    a, b = np.hstack([NO_LINKS, *links])
    root = np.arange(n_rows)
    while (apart := root[a] != root[b]).any():
        a, b = a[apart], b[apart]
        np.minimum.at(root, np.maximum(root[a], root[b]), np.minimum(root[a], root[b]))
        while ((shorter := root[root]) != root).any():
            root = shorter
    return np.asarray(np.cumsum(root == np.arange(n_rows))[root] - 1)


def joined(groups: Ints | None, links: Links, n_rows: int) -> Ints | None:
    """Groups that also keep linked rows together."""
    if not links.size:
        return groups
    if groups is None:
        return linked_sets(n_rows, links)
    return linked_sets(int(groups.max()) + 1, groups[links])[groups]
