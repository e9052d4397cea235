"""What a model may do beyond fit and predict. The engine looks for these, never for a class."""

from collections.abc import Sequence
from typing import Protocol, Self, runtime_checkable

from medbench.core.arrays import Floats, Ints, Texts
from medbench.core.samples import Samples
from medbench.core.splitting import Fold
from medbench.core.state import Saved


@runtime_checkable
class ScoresGrid(Protocol):
    @classmethod
    def score_grid(
        cls, candidates: Sequence[Self], data: Samples, folds: Sequence[Fold]
    ) -> list[Floats]:
        """For each fold, candidates × test rows × classes: what separate fits would score.

        Every class occurs among each fold's training rows.
        """


@runtime_checkable
class Converges(Protocol):
    def curve(self) -> Floats:
        """The error that the fit minimised, at each of its iterations."""


@runtime_checkable
class Staged(Protocol):
    def staged_predictions(self, X: Floats) -> Ints | None:
        """Iterations × rows of class codes, or None unless an option asked to keep them."""


@runtime_checkable
class ReadsColumn(Protocol):
    def input_column(self) -> str:
        """The one column of the user's file that it takes, in place of the features."""


@runtime_checkable
class Selects(Protocol):
    def selection(self) -> Texts:
        """The names of the prepared columns that the fit uses, for `features.csv`."""


@runtime_checkable
class Explains(Protocol):
    def explain(self, data: Samples) -> list[Saved]:
        """Boxes, rules or a tree, as records, given the prepared training rows.

        The engine calls it on one extra fit to all rows. Class codes are positions in
        `present_`, and `data` is coded likewise.
        """
