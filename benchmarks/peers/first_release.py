"""An earlier medbench as the peer, imported from a folder that holds its package."""

import sys

from benchmarks.peers.timing import Timed, timed


def kelm(folder, X, y, new) -> Timed:
    sys.path.insert(0, folder)
    import medbench.models

    assert medbench.models.__file__.startswith(folder)
    seconds, model = timed(lambda: medbench.models.KELM().fit(X, y))
    return Timed(seconds, model.decision_function(new))
