"""A model's abilities beyond fit and predict. The engine looks for these, never for a class."""

from collections.abc import Sequence
from typing import Protocol, Self, runtime_checkable

from medbench.core.arrays import Bools, Floats, Ints, Texts
from medbench.core.equation import LinearForm
from medbench.core.formulas import StatedTerms
from medbench.core.options import Options
from medbench.core.samples import Samples
from medbench.core.splitting import Fold
from medbench.core.state import Saved
from medbench.core.truth import Truth


@runtime_checkable
class ScoresGrid(Protocol):
    @classmethod
    def score_grid(
        cls, candidates: Sequence[Self], data: Samples, folds: Sequence[Fold]
    ) -> list[Floats]:
        """The scores that separate fits would give: candidates × test rows × classes, by fold.

        Every class occurs among each fold's training rows.
        """


@runtime_checkable
class Converges(Protocol):
    def curve(self) -> Floats:
        """The error that the fit minimised, at each of its iterations."""


@runtime_checkable
class Staged(Protocol):
    def staged_predictions(self, X: Floats) -> Ints | None:
        """Class codes as iterations × rows, or None unless an option asked to keep them."""


@runtime_checkable
class ReadsColumns(Protocol):
    """A model that exists already. It takes the columns that it names, in place of the features."""

    @property
    def n_estimated(self) -> int:
        """The number of coefficients that it takes from the training rows."""

    def locate(self, names: Sequence[str]) -> Options:
        """The options that follow from the names of the file's columns."""

    def input_columns(self) -> tuple[str, ...]:
        """The columns that it reads, once it has the options from `locate`."""

    def scorable(self, data: Samples) -> Bools:
        """The rows that have all that it needs."""

    def settle(self, data: Samples) -> Options:
        """The options that follow from its columns' values. It refuses those that make no sense."""

    def predictor(self, data: Samples) -> Floats:
        """Its values as a term of a regression: for a risk, the log odds or the log hazard."""

    def reversal(self) -> str:
        """Tells the user what to change if it runs the other way."""


@runtime_checkable
class IsScore(ReadsColumns, Protocol):
    """An existing model whose one column is itself the prediction."""

    def without_training(self) -> Options:
        """The options that change where every row is tested."""

    def cut_for(self, scores: Floats, truth: Truth) -> float:
        """Its cut-off for these scores of the positive class, such as patients' merged ones."""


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


@runtime_checkable
class IsLinear(Protocol):
    def linear_form(self) -> LinearForm:
        """The weights of its log odds, from which come its equation and its calculator."""


@runtime_checkable
class HasTerms(Protocol):
    def stated_terms(self) -> StatedTerms:
        """The formulas and coefficients of an equation on the user's own columns."""


@runtime_checkable
class IsAdditive(Protocol):
    intercept_: Floats

    def contributions(self, X: Floats) -> tuple[Floats, Floats]:
        """Each column's part in the log odds (rows × classes × columns), and the remainder."""

    def calculator_tables(self) -> Options:
        """The arrays from which the calculator's script computes the log odds."""


@runtime_checkable
class Describes(Protocol):
    def describe(self, class_names: Sequence[object] | None = None) -> str:
        """The whole fitted model as text, such as a tree."""
