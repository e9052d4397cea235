"""The terms of a published equation, as trees that are walked and never run as code."""

import re
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np

from medbench.core.arrays import Floats

# ("number", 65.0), ("column", position), ("level", position, code), ("missing", position), or
# the name of an operation followed by its operands.
Formula = tuple[Any, ...]

_OPERATIONS: dict[str, Callable[..., Any]] = {
    "+": np.add,
    "-": np.subtract,
    "*": np.multiply,
    "/": np.divide,
    "^": np.power,
    "<": np.less,
    "<=": np.less_equal,
    ">": np.greater,
    ">=": np.greater_equal,
    "=": np.equal,
    "!=": np.not_equal,
    "min": np.minimum,
    "max": np.maximum,
    "log": np.log,
    "exp": np.exp,
    "sqrt": np.sqrt,
    "abs": np.abs,
}


def quoted(name: str) -> str:
    """A column's name or a level as a term may hold it: in backticks, unless it is one word."""
    return name if re.fullmatch(r"[^\W\d]\w*", name) else f"`{name.replace('`', '``')}`"


def columns_in(formula: Formula, *, values_only: bool = False) -> set[Any]:
    """The columns that a formula reads. `values_only` passes over asking whether one is missing."""
    kind, *parts = formula
    if kind in _OPERATIONS:
        return set().union(*(columns_in(x, values_only=values_only) for x in parts))
    return set() if kind == "number" or (values_only and kind == "missing") else {parts[0]}


@dataclass(frozen=True, eq=False)
class StatedTerms:
    """The positive class's log odds, or log cumulative hazard: intercept + Σ coefficient·term."""

    texts: tuple[str, ...]
    trees: tuple[Formula, ...]
    coefficients: Floats
    intercept: float
    # The value, or the level's code, that each column takes where it is missing.
    fill: Floats

    def values(self, X: Floats) -> Floats:
        """Each term's value, as rows × terms. It is not finite where the term is undefined."""
        filled = np.where(np.isnan(X), self.fill, X)

        def value(formula: Formula) -> Floats:
            match formula:
                case ("number", number):
                    return np.full(len(X), float(number))
                case ("column", column):
                    return filled[:, column]
                case ("level", column, code):
                    return np.asarray(filled[:, column] == code, dtype=float)
                case ("missing", column):
                    return np.isnan(X[:, column]).astype(float)
            operands = [value(x) for x in formula[1:]]
            # A comparison would turn an undefined operand into a plain 0.
            undefined = np.isnan(operands).any(axis=0)
            return np.where(undefined, np.nan, _OPERATIONS[formula[0]](*operands))

        with np.errstate(all="ignore"):
            return np.column_stack([value(tree) for tree in self.trees])
