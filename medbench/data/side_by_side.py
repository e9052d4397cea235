"""A later cohort's Table 1 beside that of the training rows, which are no longer at hand."""

import numpy as np

from medbench.core.arrays import Ints
from medbench.stats.description import RARE, Description, Variable, describe, with_safe_levels


def side_by_side(
    training: Description, variable: Variable, y: Ints
) -> tuple[Description, Description]:
    """Both descriptions, with the same levels or with none."""
    n_classes = len(training.n_observed) - 1
    if not training.levels:
        return training, describe(variable, y, n_classes)
    # Rebuild the training column from its counts by class and level, to give both the same levels.
    counts = np.column_stack([training.figures[1:], training.n_missing[1:]]).astype(np.intp)
    classes, levels = np.divmod(np.arange(counts.size).repeat(counts.ravel()), counts.shape[1])
    if variable.levels:
        joint = _in_levels(variable, training.levels, levels)
    else:
        numbers = np.array([*map(float, training.levels), np.nan])
        # The levels were written with six digits.
        near = np.isclose(variable.values[:, None], numbers, rtol=1e-5)
        own = np.where(near.any(axis=1), numbers[near.argmax(axis=1)], variable.values)
        joint = with_safe_levels(Variable(variable.name, np.append(numbers[levels], own)))
    return (
        describe(joint, np.append(classes, np.full(len(y), -1)), n_classes),
        describe(joint, np.append(np.full(len(classes), -1), y), n_classes),
    )


def _in_levels(variable: Variable, names: tuple[str, ...], training: Ints) -> Variable:
    """The training rows and then these. A level that training did not list counts as rare."""
    listed = [name for name in names if name != RARE]
    codes = [listed.index(x) if x in listed else len(listed) for x in variable.levels]
    own = np.array([*codes, np.nan])[np.nan_to_num(variable.values, nan=-1).astype(np.intp)]
    values = np.append(np.where(training == len(names), np.nan, training), own)
    has_rare = (values == len(listed)).any()
    return Variable(variable.name, values, (*listed, RARE) if has_rare else tuple(listed))
