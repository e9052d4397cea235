"""The sparse ELM's solver, and HOG."""

from collections.abc import Iterator
from dataclasses import replace
from functools import partial

import numpy as np
from skimage.feature import hog
from sklearn import linear_model

from benchmarks.harness import Row, fastest, race
from benchmarks.peers.timing import timed
from medbench.core.arrays import Floats
from medbench.core.samples import Samples
from medbench.core.splitting import kfold
from medbench.models import L1L2ELM
from medbench.models.elm.elm import ELM
from medbench.models.elm.layer import random_layer
from medbench.models.elm.sparse.elastic_net import ElasticNet
from medbench.reducers import HOG
from medbench.reducers.chain import fit_chain
from medbench.reducers.scale import Scale
from tests.helpers import catalogue

GAP = 1e-4
# Of the l1 that zeroes everything: about what `l1: auto` picks on these data.
SHARE = 0.05


def rows() -> Iterator[Row]:
    data = fit_chain([HOG(), Scale()], catalogue("lidc_outlines"))[1]
    yield _solve(data)
    yield _predict(data)
    yield _hog()


def _solve(data: Samples) -> Row:
    H, t = random_layer(data.X, 7500, "tanh", "scaled", 0)(data.X), data.targets()[:, 1]
    H, t = H - H.mean(axis=0), t - t.mean()
    by_column = np.asfortranarray(H)
    l1 = l2 = SHARE * ElasticNet(H, t).ceiling

    def gap(b: Floats) -> float:
        r = t - H @ b
        excess = np.maximum(np.abs(r @ H) - l1 / 2, 0)
        dual = 2 * r @ t - r @ r - excess @ excess / l2
        return 1 - dual / (r @ r + l1 * np.abs(b).sum() + l2 * b @ b)

    def solve() -> Floats:
        net = ElasticNet(H, t)
        net.solve(l1, l2, GAP, 1000)
        return net.b

    def descend(tol: float, selection: str) -> Floats:
        alpha = (l1 / 2 + l2) / len(t)
        peer = linear_model.ElasticNet(
            alpha, l1_ratio=l1 / (l1 + 2 * l2), fit_intercept=False, copy_X=False, tol=tol
        )
        peer.set_params(selection=selection, random_state=0)
        return peer.fit(by_column, t, check_input=False).coef_

    # The peer measures its gap in another way, so it gets the loosest `tol` that reaches ours.
    ways = {}
    for selection in ("cyclic", "random"):
        tol = 1e-2
        while gap(descend(tol, selection)) > GAP and tol > 1e-8:
            tol *= 0.7
        ways[selection] = partial(descend, tol, selection)
    ours, (selection, theirs) = timed(solve), fastest(ways)
    gaps = gap(ours.answer), gap(theirs.answer)
    apart = np.abs(H @ (ours.answer - theirs.answer)).max()
    return Row(
        "`l1l2_elm` solve, 870×7,500, equal duality gap",
        f"scikit-learn `ElasticNet`, {selection}",
        None,
        ours.seconds,
        theirs.seconds,
        bool(max(gaps) <= GAP),
        f"gaps {gaps[0]:.0e} and {gaps[1]:.0e}; outputs within {apart:.0e}",
    )


def _predict(data: Samples) -> Row:
    fold = kfold(data.y, data.groups, 5, np.random.default_rng(0))[0]
    train, test = data.take(fold.train), data.take(fold.test)
    sparse = L1L2ELM(hidden=7500).fit_samples(train)
    narrowed = Scale(to="symmetric").fit_samples(train)
    classic = ELM(hidden=7500, activation="tanh", init="uniform", ridge=0)
    classic.fit_samples(replace(train, X=narrowed.apply(train.X)))
    symmetric = narrowed.apply(test.X)
    ours, theirs = race(lambda: sparse.outputs(test.X), lambda: classic.outputs(symmetric))
    right = [np.mean(side.answer.argmax(axis=1) == test.y) for side in (ours, theirs)]
    return Row(
        f"`l1l2_elm` predict, {len(test)} patches, {sparse.size()} of 7,500 nodes kept",
        "classic `elm`, 7,500 nodes",
        20,
        ours.seconds,
        theirs.seconds,
        bool(right[0] >= right[1]),
        f"accuracy {right[0]:.1%} against {right[1]:.1%}",
    )


def _hog() -> Row:
    images = catalogue("lidc_outlines").X[:, :-1].reshape(-1, 64, 64).copy()
    ours, theirs = race(
        lambda: HOG().fit_transform(images),
        lambda: np.array([hog(image, 9, (9, 9), (2, 2), "L2-Hys") for image in images]),
    )
    apart = np.abs(ours.answer - theirs.answer).max()
    check = f"features within {apart:.0e}"
    agrees = bool(apart < 1e-6)
    return Row("`hog`, 870 patches", "scikit-image", 3, ours.seconds, theirs.seconds, agrees, check)
