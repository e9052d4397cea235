"""Fuzzy min-max networks against hyperbox-brain, and on a tall table."""

import tracemalloc
from collections.abc import Iterator

import numpy as np

from benchmarks.harness import Row, ask_peer, peer_python
from benchmarks.peers.timing import timed
from medbench.core.splitting import hide_labels, holdout
from medbench.models import FMNN, GFMM, MSSFMM
from tests.helpers import blobs, catalogue, samples


def ask_hyperbox_brain(function, name, theta, train, **more):
    python = peer_python("hyperbox-brain", "hyperbox-brain==0.1.6")
    arguments = {"name": name, "theta": theta, "X": train.X, "y": train.y}
    return ask_peer(python, "hyperbox_brain", function, **arguments, **more)


def like_the_peer(name, theta):
    return FMNN(theta=theta, gamma=1, grow="best") if name == "fmnn" else GFMM(theta=theta, gamma=1)


def _against_the_peer(dataset, name, theta) -> Iterator[Row]:
    data = catalogue(dataset, "unit")
    train, test = map(data.take, holdout(data.y, None, 0.3, np.random.default_rng(0)))
    model, setting = like_the_peer(name, theta), f"on {dataset}, θ = {theta}"

    ours = timed(lambda: model.fit_samples(train).size())
    theirs = ask_hyperbox_brain("fit", name, theta, train)
    same, check = ours.answer == theirs.answer, f"{ours.answer} boxes against {theirs.answer}"
    yield Row(
        f"`{name}` fit {setting}", "hyperbox-brain", 3, ours.seconds, theirs.seconds, same, check
    )

    ours = timed(lambda: model.outputs(test.X).argmax(axis=1))
    theirs = ask_hyperbox_brain("predict", name, theta, train, test=test.X)
    share = np.mean(ours.answer == theirs.answer)
    work, check = f"`{name}` predict {setting}", f"{share:.1%} of test rows get the same class"
    yield Row(work, "hyperbox-brain", 3, ours.seconds, theirs.seconds, share >= 0.98, check)


def _tall(model, name, share) -> Row:
    X, y = blobs(n=22_000, p=10, classes=3, spread=0.3)
    train = samples(X[:20_000], hide_labels(y[:20_000], share, np.random.default_rng(0)))
    seconds = timed(lambda: model.fit_samples(train)).seconds
    tracemalloc.start()
    accuracy = np.mean(model.fit_samples(train).outputs(X[20_000:]).argmax(axis=1) == y[20_000:])
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    check = f"{model.size():,} boxes, test accuracy {accuracy:.1%}, {peak / 1e6:.0f} MB allocated"
    work = f"`{name}` fit, 20,000×10, {share:.0%} labels, under 1 GB"
    return Row(work, "", 30, seconds, None, bool(accuracy > 0.95 and peak < 1e9), check)


def rows() -> Iterator[Row]:
    yield from _against_the_peer("wdbc", "fmnn", 0.1)
    yield from _against_the_peer("wdbc", "gfmm", 0.1)
    yield _tall(FMNN(), "fmnn", 1.0)
    yield _tall(MSSFMM(), "mss_fmm", 0.1)
