"""Rows that nearly repeat one another, where no column says whose they are."""

import numpy as np

from medbench.core.findings import Finding
from medbench.core.samples import UNLABELLED
from medbench.data.checks.profile import Profile
from medbench.data.checks.resemblance import Distances, is_below

_ROWS, _POOL, _FAR = 300, 3000, 20


def near_copies(profile: Profile) -> list[Finding]:
    """A row's nearest neighbour is far nearer than its 20th, and far likelier to share its label.

    Repeat visits, augmented images and synthetic oversampling all look like this.
    """
    if profile.has_group:
        return []
    pool = np.flatnonzero(profile.independent_y != UNLABELLED)[:_POOL]
    if len(pool) < 3 * _FAR:
        return []
    distances, y = Distances(profile.data, profile.rows[pool]), profile.y[pool]
    ranks = np.nan_to_num(distances.ranks[:, ~distances.categorical], nan=0.5)
    # In few dimensions, or with few values, some other row is always close.
    n_values = 1 + np.count_nonzero(np.diff(np.sort(ranks.T)), axis=1)
    if np.count_nonzero(n_values >= 10) < 4:
        return []
    rows = np.random.default_rng(0).permutation(len(pool))[:_ROWS]
    norms = np.square(ranks).sum(axis=1)
    squares = norms[rows, None] + norms - 2 * ranks[rows] @ ranks.T
    squares[np.arange(len(rows)), rows] = np.inf
    nearest, far = squares.argmin(axis=1), np.argpartition(squares, _FAR - 1)[:, _FAR - 1]
    each = np.arange(len(rows))
    close = 16 * squares[each, nearest] < squares[each, far]
    if close.mean() < 0.5:
        return []
    near_differ, far_differ = (np.mean((y[x] != y[rows])[close]) for x in (nearest, far))
    if not is_below(near_differ, far_differ, int(close.sum()), 0.2, 1e-5):
        return []
    message = (
        f"{close.mean():.0%} of the rows nearly repeat another row of their class. If those are one"
        " patient's, or were generated from each other, the results are inflated: add a column"
        " that says so as the `group`. If not, add `group: none`."
    )
    return [Finding("near_copies", message, "caveat")]
