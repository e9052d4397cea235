"""A logistic or Cox model as a paper prints it, and the update of its intercept and slope."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, replace
from typing import Annotated, Any, Literal

import numpy as np
import scipy

from medbench.core.arrays import Bools, Floats, posterior
from medbench.core.classifier import ProbabilisticClassifier
from medbench.core.errors import FitError, suggestion
from medbench.core.formulas import Formula, StatedTerms, columns_in
from medbench.core.hazards import risks_from
from medbench.core.method import Needs
from medbench.core.options import InnerShare, Options
from medbench.core.samples import Samples
from medbench.core.state import fitted
from medbench.models.baselines import partial_likelihood
from medbench.models.baselines.likelihood import maximum_likelihood
from medbench.models.published.binding import bound, check_values_occur, value_of
from medbench.models.published.parsing import Names, parse, term_error, tidied

MAX_TERMS = 2_000


@dataclass(kw_only=True, eq=False)
class PublishedEquation(ProbabilisticClassifier, tag="equation"):
    """A published equation: a logistic or Cox model as a paper prints it.

    With s = `intercept` + Σ coefficient·term, the risk of the positive class is 1/(1 + exp(−s)),
    or 1 − `baseline_survival`^exp(s). It has one cell whatever the reducers, and may read dropped
    columns.
    """

    terms: Annotated[
        dict[str, float] | None,
        'Each term and its coefficient: `{age: 0.05, "sex=male": 0.2, "log(crp)": 0.3}`.',
    ] = None
    intercept: Annotated[
        float | None, "The constant. In a Cox model, minus any mean that the paper subtracts."
    ] = None
    baseline_survival: Annotated[
        InnerShare | None, "Makes it a Cox model: the survival to the horizon when the sum is 0."
    ] = None
    if_missing: Annotated[
        dict[str, str] | None,
        "The value that a column takes where it is missing. Without one, such rows are left out.",
    ] = None
    update: Annotated[
        Literal["none", "intercept", "slope"],
        "Refits the intercept or baseline in each training set; `slope` also scales every"
        " coefficient by one factor.",
    ] = "none"
    # The file's spellings of the columns that the terms name. `locate` finds them.
    columns: tuple[str, ...] = ()

    trees_: tuple[tuple[object, ...], ...] = fitted()
    fill_: Annotated[Floats, "features"] = fitted()
    slope_: float = fitted()
    # On the scale of the log odds, or of the log cumulative hazard.
    constant_: float = fitted()

    @property
    def needs(self) -> Needs:
        return Needs(missing=True, categories=True, weights=True, times=self.models_hazard)

    @property
    def models_hazard(self) -> bool:
        return self.baseline_survival is not None

    @property
    def n_estimated(self) -> int:
        return ("none", "intercept", "slope").index(self.update)

    def locate(self, names: Sequence[str]) -> Options:
        if not self.terms or (self.intercept is None and not self.models_hazard):
            raise FitError("`equation` needs `terms`, and an `intercept` or a `baseline_survival`.")
        if len(self.terms) > MAX_TERMS:
            raise FitError(f"`equation` takes at most {MAX_TERMS:,} terms.")
        known = Names(names)
        used = set().union(*(columns_in(parse(text, known)) for text in self.terms))
        return {"columns": tuple(name for name in names if name in used)}

    def input_columns(self) -> tuple[str, ...]:
        return self.columns

    def scorable(self, data: Samples) -> Bools:
        trees = self._trees(data)
        unstated = np.isnan(self._stated_fill(data))
        read = set().union(*(columns_in(x, values_only=True) for x in trees))
        for text, tree in zip(self.terms or (), trees, strict=True):
            for column in (columns_in(tree) - columns_in(tree, values_only=True)) & read:
                if unstated[column]:
                    name = self.columns[column]
                    advice = f"Add `if_missing: {{{name}: VALUE}}` for its other terms."
                    raise term_error(text, f"'{name}' may be missing. {advice}")
        return np.asarray(~np.isnan(data.X[:, [x for x in read if unstated[x]]]).any(axis=1))

    def settle(self, data: Samples) -> Options:
        if self.models_hazard and self.n_estimated and data.times is None:
            raise FitError("To update a Cox equation, add the follow-up: `time` and `horizon`.")
        published = self._as_published(data)
        for text, tree in zip(published.texts, published.trees, strict=True):
            with _blaming(text):
                check_values_occur(tree, data)
        _sums(published, data.X)
        return {}

    def predictor(self, data: Samples) -> Floats:
        return _sums(self._as_published(data), data.X)

    def reversal(self) -> str:
        return "Check that it predicts the class that `positive` names."

    def stated_terms(self) -> StatedTerms:
        terms = self.terms or {}
        coefficients = self.slope_ * np.array(list(terms.values()), dtype=float)
        return StatedTerms(tuple(terms), self.trees_, coefficients, self.constant_, self.fill_)

    def chosen(self) -> Options:
        updated: Options = {"intercept": self.constant_, "slope": self.slope_}
        if self.models_hazard:
            hazard = np.exp(self.constant_ - self.slope_ * (self.intercept or 0))
            updated = {"baseline_survival": float(np.exp(-hazard)), "slope": self.slope_}
        return dict(list(updated.items())[: self.n_estimated])

    def _trees(self, data: Samples) -> tuple[Formula, ...]:
        names, trees = Names(self.columns), dict[Any, str]()
        for text in self.terms or ():
            parsed = parse(text, names)
            with _blaming(text):
                tree = bound(parsed, data)
            if trees.setdefault(tree, text) != text:
                raise FitError(f"The terms '{trees[tree]}' and '{text}' are the same. Keep one.")
        return tuple(trees)

    def _stated_fill(self, data: Samples) -> Floats:
        fill, names = np.full(len(self.columns), np.nan), Names(self.columns)
        for typed, value in (self.if_missing or {}).items():
            if (name := names.find(tidied(typed))) is None:
                hint = suggestion(typed, self.columns)
                raise FitError(f"`if_missing` names '{typed}', which no term reads. {hint}")
            column = self.columns.index(name)
            try:
                fill[column] = value_of(str(value), column, data)
            except FitError as error:
                raise FitError(f"In `if_missing`, {error}") from None
        return fill

    def _as_published(self, data: Samples) -> StatedTerms:
        """The equation before any update. Only a new patient's gap takes a median from `data`."""
        fill = self._stated_fill(data)
        for column in np.flatnonzero(np.isnan(fill) & ~np.isnan(data.X).all(axis=0)):
            known = data.X[~np.isnan(data.X[:, column]), column]
            is_level = column in data.columns.levels
            fill[column] = np.bincount(known.astype(int)).argmax() if is_level else np.median(known)
        terms, constant = self.terms or {}, self.intercept or 0.0
        if self.baseline_survival is not None:
            constant += float(np.log(-np.log(self.baseline_survival)))
        trees, coefficients = self._trees(data), np.array(list(terms.values()), dtype=float)
        return StatedTerms(tuple(terms), trees, coefficients, constant, np.nan_to_num(fill))

    def _fit(self, data: Samples) -> None:
        published = self._as_published(data)
        self.trees_, self.fill_ = published.trees, published.fill
        self.slope_, self.constant_ = 1.0, published.intercept
        if not self.n_estimated:
            return
        sums = _sums(replace(published, intercept=0.0), data.X)
        if self.update == "slope":
            self.slope_ = self._slope(sums, data)
        offset = partial_likelihood.log_baseline if self.models_hazard else _intercept
        self.constant_ = offset(self.slope_ * sums, data)

    def _slope(self, sums: Floats, data: Samples) -> float:
        maximised = partial_likelihood.maximised if self.models_hazard else maximum_likelihood
        estimate = maximised(sums[:, None], ["sum"], data)
        if estimate.notes:
            self.note("the training rows do not determine the slope, so it stayed 1")
        return 1.0 if estimate.notes else float(estimate.coefficients.flat[0])

    def _scores(self, X: Floats) -> Floats:
        sums = _sums(self.stated_terms(), X)
        return risks_from(sums) if self.models_hazard else posterior(np.c_[0 * sums, sums])


@contextmanager
def _blaming(term: str) -> Iterator[None]:
    try:
        yield
    except FitError as error:
        raise term_error(term, str(error)) from None


def _sums(terms: StatedTerms, X: Floats) -> Floats:
    values = terms.values(X)
    for text, count in zip(terms.texts, (~np.isfinite(values)).sum(axis=0), strict=True):
        if count:
            raise FitError(
                f"The term '{text}' has no finite value in {count:,} of the rows, as for the log of"
                " 0. Correct those values, or give the term a floor, as in log(max(crp, 0.1))."
            )
    return np.asarray(terms.intercept + values @ terms.coefficients)


def _intercept(sums: Floats, data: Samples) -> float:
    """The intercept at which the mean risk is the observed one, which is the likeliest."""
    share = np.average(data.y, weights=data.weights)
    centre = scipy.special.logit(share)

    def excess(intercept: float) -> float:
        risks = scipy.special.expit(sums + intercept)
        return float(np.average(risks, weights=data.weights) - share)

    return float(scipy.optimize.brentq(excess, centre - sums.max() - 1, centre - sums.min() + 1))
