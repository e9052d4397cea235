"""The ridge penalty under which the training labels are likeliest, by MacKay's update.

C is the prior variance of each weight. At the best one, C = ‖W‖²/γ, where γ counts the weights
that the data determine: Σ C·h/(1 + C·h) over the eigenvalues h of the loss's Hessian. Those are
taken as the rows' own eigenvalues times the mean curvature, so they are found only once.
"""

import numpy as np

from medbench.core.arrays import Floats
from medbench.core.samples import Samples
from medbench.models.baselines.log_loss import LogLoss, Point
from medbench.models.effective_weights import effective_weights

_MAX_STEPS, _SETTLED = 60, 0.02
# Of the log odds. It keeps the weights finite when the classes are separable.
_MAX_VARIANCE = 400.0


def likeliest_cost(loss: LogLoss, X: Floats, data: Samples) -> tuple[float, Point]:
    """Finds the likeliest C, leaves it in `loss`, and also gives a point near the minimum."""
    total, point = float(loss.weights.sum()), loss.start()
    mean = loss.mean if loss.sparse is None else loss.sparse.mean
    # The evidence takes rows to be independent, so a patient's many rows count for less.
    discount = float(effective_weights(data, X, mean).sum()) / total
    eigenvalues = _eigenvalues(loss, data) if loss.sparse is None else loss.sparse.squares[:-1]
    # With this variance of the weights, that of the log odds is 1. It counts as one more weight.
    guess = total / (float(eigenvalues.sum()) or total)
    C = guess * discount
    for count in range(_MAX_STEPS):
        point = loss.with_cost(C, point)
        point = loss.descend(point, *loss.direction(point)) or point
        ratios = np.outer(loss.curvature(point.P) / total, C * eigenvalues)
        determined = (ratios / (1 + ratios)).sum()
        squares = np.square(point.theta[:, loss.shrunk]).sum()
        variance = min(float((squares + guess) / (determined + 1)), _MAX_VARIANCE * guess)
        last, C = C, variance * discount
        if count and abs(np.log(C / last)) < _SETTLED:
            break
    return C, loss.with_cost(C, point)


def _eigenvalues(loss: LogLoss, data: Samples) -> Floats:
    centred = loss.Z[:, :-1]
    if (weights := data.weights) is not None:
        centred = (centred - weights @ centred / weights.sum()) * np.sqrt(weights)[:, None]
    if n_free := loss.shrunk.start:
        # Only what the free columns leave of the others can determine their weights.
        free, centred = np.hsplit(centred, [n_free])
        centred = centred - free @ np.linalg.lstsq(free, centred)[0]
    gram = centred.T @ centred if len(centred) > centred.shape[1] else centred @ centred.T
    return np.asarray(np.maximum(np.linalg.eigvalsh(gram), 0))
