"""The deep Q-network against the same agent in PyTorch."""

from collections.abc import Iterator

import numpy as np

from benchmarks.harness import Row, ask_peer, peer_python
from benchmarks.peers.timing import timed
from medbench.core.splitting import holdout
from medbench.models.dqn.dqn import NLDQN
from tests.helpers import catalogue


def rows() -> Iterator[Row]:
    data = catalogue("wdbc", "unit")
    train, test = map(data.take, holdout(data.y, None, 0.2, np.random.default_rng(0)))

    model = NLDQN(validation=0)
    ours = timed(lambda: model.fit_samples(train).outputs(test.X))
    python = peer_python("torch", "torch==2.13.0", "numpy")
    theirs = ask_peer(
        python, "torch_dqn", "scores", X=train.X, y=train.y, new=test.X, updates=model.updates
    )
    # Rounding flips a ReLU now and then, so the two drift a little apart.
    gap = np.abs(ours.answer - theirs.answer).mean()
    same = np.mean(ours.answer.argmax(axis=1) == np.argmax(theirs.answer, axis=1))
    yield Row(
        "`dqn` (double, dueling, nloss), 2,000 updates on wdbc",
        "PyTorch, fused Adam",
        2,
        ours.seconds,
        theirs.seconds,
        agrees=bool(gap < 0.005 and same > 0.98),
        check=f"{same:.1%} of test rows get the same class; scores differ by {gap:.0e} on average",
    )

    fit = timed(lambda: NLDQN().fit_samples(train))
    accuracy = fit.answer.outputs(test.X).argmax(axis=1) == test.y
    check = f"test accuracy {accuracy.mean():.1%}"
    yield Row("`nl_dqn` fit on wdbc", "", 1.5, fit.seconds, None, accuracy.mean() > 0.93, check)
