"""A later cohort's Table 1 beside that of the training rows, which are no longer at hand."""

from dataclasses import replace

import numpy as np

from medbench.core.arrays import Ints
from medbench.core.privacy import RARE
from medbench.stats.description import Description, Variable, describe


def side_by_side(
    training: Description, variable: Variable, y: Ints
) -> tuple[Description, Description]:
    """Both descriptions, with the same levels or with none. A level that is new counts as rare."""
    n_classes = len(training.n_observed) - 1
    if not training.levels:
        return training, describe(variable, y, n_classes)
    listed, known = [x for x in training.levels if x != RARE], ~np.isnan(variable.values)
    distinct, position = np.unique(variable.values[known], return_inverse=True)
    names = [variable.levels[int(x)] if variable.levels else f"{x:g}" for x in distinct]
    codes = np.full(len(y), np.nan)
    codes[known] = np.array([listed.index(x) if x in listed else len(listed) for x in names])[
        position
    ]
    if RARE not in training.levels and (codes == len(listed)).any():
        figures = np.column_stack([training.figures, 0 * training.figures[:, 0]])
        training = replace(training, levels=(*listed, RARE), figures=figures)
    return training, describe(variable._replace(values=codes, levels=training.levels), y, n_classes)
