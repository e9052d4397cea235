"""intelelm's particle-swarm ELM, run in its own environment."""

import numpy as np

from benchmarks.peers.timing import timed


def out_of_fold(X, y, fold_of, hidden, particles, iterations):
    from intelelm import MhaElmClassifier

    def predictions():
        predicted = np.empty_like(y)
        for fold in np.unique(fold_of):
            held = fold_of == fold
            model = MhaElmClassifier(
                layer_sizes=(hidden,),
                act_name="sigmoid",
                obj_name="AS",
                optim="OriginalPSO",
                optim_params={"epoch": iterations, "pop_size": particles},
                seed=0,
            )
            predicted[held] = model.fit(X[~held], y[~held]).predict(X[held])
        return predicted

    with np.errstate(over="ignore"):
        return timed(predictions)
