"""Rows that were made up on the line between two others, as SMOTE and its kin make them."""

import numpy as np

from medbench.core.arrays import Floats
from medbench.core.errors import listing
from medbench.core.findings import Finding
from medbench.core.kernels import squared_distances
from medbench.core.neighbourhoods import neighbourhoods
from medbench.data.checks.profile import Profile
from medbench.data.checks.resemblance import MIN_FINE_COLUMNS, fine_columns

_MAX_COLUMNS, _POOL, _PROBES, _ENDS, _MIN_ROWS = 32, 8_192, 100, 4, 10
# A column with a larger share of gaps is passed over, and with it no row.
_MAX_GAPS = 0.1
# A row is on a line if each value is within this many rounding steps of it, and chance would put
# a row on such a line this rarely.
_STEPS, _BY_CHANCE = 1.5, 0.01
# This share and count of a class must lie on lines, and under a fifth of that share of another.
_MIN_SHARE, _MIN_FOUND, _RATIO = 0.05, 5, 0.2


def made_up_rows(profile: Profile, classes: tuple[str, ...]) -> list[Finding]:
    data, fine = profile.data, fine_columns(profile.data, _MAX_COLUMNS)
    fine = fine[[name not in profile.roles.keep for name in data.columns.names[fine]]]
    if len(fine) < MIN_FINE_COLUMNS or data.columns.image_shape is not None:
        return []
    pool = next(neighbourhoods(data.X, fine, _POOL))
    X, y = data.X[np.ix_(pool, fine)], data.y[pool]
    X = X[:, np.isnan(X).mean(axis=0) < _MAX_GAPS]
    X, y = X[complete := ~np.isnan(X).any(axis=1)], y[complete]
    if X.shape[1] < MIN_FINE_COLUMNS or len(X) < _MIN_ROWS:
        return []
    X = (X - X.mean(axis=0)) / np.maximum(X.std(axis=0), 1e-100)
    gaps = np.diff(np.sort(X, axis=0), axis=0)
    steps = np.where(gaps > 1e-12, gaps, 1).min(axis=0).clip(min=1e-5)
    shares = {
        name: _share_on_lines(members, steps)
        for code, name in enumerate(classes)
        if len(members := X[y == code]) >= _MIN_ROWS
    }
    least = max(_MIN_SHARE, min(shares.values(), default=0) / _RATIO)
    if not (made := [f"'{name}'" for name, share in shares.items() if share > least]):
        return []
    message = (
        f"Many rows of class {listing(made)} lie on the line between two others, so they were made"
        " up, as SMOTE does. Testing them would inflate the results. Use the table from before it"
        ' was oversampled: rare classes need no such help here. If all are real, add `keep: ["*"]`.'
    )
    return [Finding("made_up", message, "stop")]


def _share_on_lines(X: Floats, steps: Floats) -> float:
    """The share of rows between a near row and any other, or 0 if luck could explain so few."""
    probes = X[np.random.default_rng(0).permutation(len(X))[:_PROBES]]
    lengths = np.sqrt(squared_distances(probes, X))
    lengths[lengths < 1e-6] = np.inf
    found = np.zeros(len(probes), dtype=bool)
    for ends in np.argpartition(lengths, _ENDS, axis=1)[:, :_ENDS].T:
        back = probes - X[ends]
        onward = (back @ X.T - np.vecdot(back, probes)[:, None]) / lengths
        back, line = back / steps, (X[onward.argmax(axis=1)] - X[ends]) / steps
        along = np.vecdot(back, line) / np.maximum(np.vecdot(line, line), 1e-100)
        fits = (abs(back - along[:, None] * line) <= _STEPS).all(axis=1) & (along > 0) & (along < 1)
        # One column only says where on the line the row is.
        chances = np.sort(2 * _STEPS / np.maximum(abs(line), 2 * _STEPS), axis=1)[:, 1:]
        found |= fits & (len(X) * _ENDS * chances.prod(axis=1) < _BY_CHANCE)
    return float(found.mean()) if found.sum() >= _MIN_FOUND else 0
