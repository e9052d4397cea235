"""Rows that are far nearer each other than the spacing of their neighbours allows."""

import numpy as np

from medbench.core.arrays import Floats
from medbench.core.kernels import squared_distances
from medbench.core.neighbourhoods import NO_LINKS, Links, links_nearby
from medbench.core.samples import Samples
from medbench.data.checks.resemblance import MIN_FINE_COLUMNS, count_values, fine_columns, ranked

_NEIGHBOURS, _MIN_ROWS, _MAX_COLUMNS, _THUMBNAIL = 40, 24, 256, 16
# A patient's rows lie within this share of the distance to the next row, and chance must explain
# at most this share of such gaps.
_NEARER, _FALSE_GAPS = 0.65, 0.05
# Under this share of rows with a gap, only much nearer rows are linked. Over the next, so are
# any rows that are as near as most of the linked ones.
_FEW, _MUCH_NEARER, _ABOUND, _AS_NEAR = 0.1, 0.4, 0.2, 0.75
# What a gap is taken to hide: a quarter of the variance of a rank.
_GAP_VARIANCE = 1 / 48


def near_links(data: Samples) -> Links:
    if data.columns.image_shape is not None:
        X = _thumbnails(data.X, data.columns.image_shape)
        pixels = np.argsort(X.std(axis=0))[X.shape[1] // 2 :]
        return links_nearby(X, pixels, lambda rows: _across_gaps(_correlated(X[rows])))
    if len(fine := fine_columns(data, _MAX_COLUMNS)) < MIN_FINE_COLUMNS:
        return NO_LINKS
    return links_nearby(data.X, fine, lambda x: _across_gaps(_in_rank(data.X[np.ix_(x, fine)])))


def _thumbnails(X: Floats, shape: tuple[int, ...]) -> Floats:
    images = X[:, : np.prod(shape)].reshape(len(X), *shape)
    for axis in (1, 2):
        step = max(images.shape[axis] // _THUMBNAIL, 1)
        images = np.add.reduceat(images, np.arange(0, images.shape[axis], step), axis=axis)
    return images.reshape(len(X), -1)


def _correlated(images: Floats) -> Floats:
    """2·(1 − correlation) between images, less the mean image. Brightness plays no part."""
    images = images - images.mean(axis=0)
    images -= images.mean(axis=1, keepdims=True)
    images /= np.maximum(np.linalg.norm(images, axis=1, keepdims=True), 1e-12)
    return squared_distances(images, images) + 1e-6


def _in_rank(X: Floats) -> Floats:
    """Squared distances in rank. Rounding and gaps hide differences, which are allowed for."""
    ranks = ranked(X)
    hidden = np.where(np.isnan(X), _GAP_VARIANCE, 1 / (12 * count_values(X) ** 2)).sum(axis=1)
    return np.asarray(squared_distances(ranks, ranks) + hidden + hidden[:, None])


def _across_gaps(squares: Floats) -> Links:
    """Links each row to its k nearest where the next is far: rows spread evenly would not be.

    In m dimensions, the ratio r of the kth distance to the next has the p-value r^(k·m).
    """
    if (n_rows := len(squares)) < _MIN_ROWS:
        return NO_LINKS
    np.fill_diagonal(squares, np.inf)
    count = min(_NEIGHBOURS, n_rows * 2 // 3)
    logs = np.log(np.sort(np.partition(squares, count, axis=1)[:, :count], axis=1)) / 2
    dimension = np.log(2) / max(np.median(logs[:, -1] - logs[:, count // 2 - 1]), 1e-3)
    gaps, k = np.diff(logs), np.arange(1, count)
    # Each k has a share of the level, and small sets have most of it.
    p = np.where(gaps > -np.log(_NEARER), np.exp(-gaps * k * dimension) * k * (k + 1), 1)
    least = p.min(axis=1)
    # Benjamini and Hochberg's step up.
    passes = np.sort(least) <= _FALSE_GAPS * np.arange(1, n_rows + 1) / n_rows
    level = np.sort(least)[passes].max(initial=0)
    share = np.mean(least <= level)
    is_gap = (p <= level) & ((share >= _FEW) | (gaps > -np.log(_MUCH_NEARER)))
    radii = np.where(is_gap, logs[:, :-1], -np.inf).max(axis=1)
    if share > _ABOUND:
        radii = np.maximum(radii, np.quantile(radii[least <= level], _AS_NEAR))
    return np.argwhere(squares <= np.exp(2 * radii + 1e-9)[:, None]).T
