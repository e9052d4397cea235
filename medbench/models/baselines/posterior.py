"""Probabilities that still rank the rows of which a model is all but certain."""

import numpy as np

from medbench.core.arrays import Floats, softmax

_EXACT_LOG_ODDS = 20.0


def posterior(log_joint: Floats) -> Floats:
    """The softmax of each row, to within 2e-9 a class.

    Past log odds of 37 a probability rounds to 1, and such rows would tie in an AUC. So log
    odds beyond 20 grow only by their logarithm.
    """
    behind = log_joint.max(axis=1, keepdims=True) - log_joint
    near = np.minimum(behind, _EXACT_LOG_ODDS)
    return softmax(-near - np.log1p(behind - near))
