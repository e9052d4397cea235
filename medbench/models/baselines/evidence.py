"""The ridge penalty under which the training labels are likeliest, by MacKay's update.

C is the prior variance of each weight. At the best one, C = ‖W‖²/γ, where γ counts the weights
that the data determine: Σ C·h/(1 + C·h) over the eigenvalues h of the loss's Hessian. Those are
taken as the rows' own eigenvalues times the mean curvature, so they are found only once.
"""

from dataclasses import replace

import numpy as np

from medbench.core.arrays import Floats
from medbench.core.samples import Samples
from medbench.models.baselines.log_loss import LogLoss
from medbench.models.effective_weights import effective_weights

_MAX_STEPS, _SETTLED = 60, 0.02
# Of the log odds. It keeps the weights finite when the classes are separable.
_MAX_VARIANCE = 400.0


def likeliest_cost(X: Floats, data: Samples) -> float:
    centred = X - np.average(X, axis=0, weights=data.weights)
    given = np.ones(len(X)) if data.weights is None else data.weights
    # The evidence takes rows to be independent, so a patient's many rows count for less.
    discount = effective_weights(data, centred).sum() / given.sum()
    weights = given * discount
    centred *= np.sqrt(weights)[:, None]
    gram = centred.T @ centred if len(X) > X.shape[1] else centred @ centred.T
    eigenvalues = np.maximum(np.linalg.eigvalsh(gram), 0)
    if not eigenvalues.any():
        return 1.0
    # At this C the log odds are expected to have a variance of 1. It counts as one more weight.
    C = guess = float(weights.sum() / eigenvalues.sum())
    loss = LogLoss(X, replace(data, weights=weights), C)
    point = loss.start()
    for count in range(_MAX_STEPS):
        point = loss.descend(point, *loss.direction(point)) or point
        ratios = np.outer(loss.curvature(point.P) / weights.sum(), C * eigenvalues)
        determined, squares = (ratios / (1 + ratios)).sum(), np.square(point.theta[:, :-1]).sum()
        last, C = C, min(float((squares + guess) / (determined + 1)), _MAX_VARIANCE * guess)
        if count and abs(np.log(C / last)) < _SETTLED:
            break
        loss.penalty[:-1] = 1 / C
        point = loss.at(point.theta)
    return float(C * discount)
