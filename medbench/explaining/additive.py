"""Saved models whose log odds are a sum over the user's columns, such as logistic and auto."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from dataclasses import replace
from functools import cached_property

import numpy as np

from medbench.core.arrays import Floats, Ints
from medbench.core.equation import LinearForm, term_columns
from medbench.core.formulas import StatedTerms, columns_in
from medbench.core.privacy import MIN_PATIENTS
from medbench.core.protocols import HasTerms, IsAdditive, IsLinear
from medbench.core.reducer import Reducer, Selector
from medbench.core.samples import Columns
from medbench.explaining.about_model import About
from medbench.explaining.background import background
from medbench.explaining.predictors import Predictor
from medbench.reducers.chain import Chain
from medbench.reducers.pca import PCA
from medbench.reducers.scale import Scale
from medbench.reducers.tracing import Derivation, derivations, traceable
from medbench.storage.saved_model import SavedModel

_BACKGROUND_ROWS = 200
# It stands for a missing value among the codes of levels.
GAP = -1


class Additive(ABC):
    """A model whose log odds are `intercept` plus parts. Of two classes, one is a target."""

    # The user's columns that it uses.
    features: Ints
    intercept: Floats
    # The (column, code) of each level, or GAP, that has an effect of its own.
    flags: set[tuple[int, int]]
    # Whether some of its sum belongs to no one column.
    interacts = False

    def __init__(self, saved: SavedModel, steps: Sequence[Reducer]) -> None:
        self.saved, self.about, self.chain = saved, About(saved), Chain(tuple(steps))
        self.derivations = derivations(steps, len(saved.columns))
        self.reads_whole_row = len(traceable(steps)) < len(steps)
        each, calibrator = np.eye(len(saved.classes)), saved.pipeline.calibrator
        reference = 1 - self.about.positive if len(each) == 2 else 0
        self.against = f"'{self.about.shown_classes[reference]}'"
        # The codes of the classes whose log odds it gives.
        self.targets = [code for code in range(len(each)) if code != reference]
        # Targets × classes: from each class's own log odds to the targets', once calibrated.
        self.contrast, self._shift = each[self.targets] - each[reference], np.zeros(len(each) - 1)
        if calibrator is not None:
            self._shift = self.contrast @ calibrator.offsets
            self.contrast *= calibrator.slope

    @abstractmethod
    def parts(self, X: Floats) -> Floats:
        """Rows × targets × `features`. If it `interacts`, one more part holds the remainder."""

    def values(self, X: Floats) -> Floats:
        """The prepared columns that `derivations` describe, for each row."""
        return self.chain.apply(X)

    def sums(self, X: Floats) -> Floats:
        """The log odds, or the log cumulative hazard, as rows × targets."""
        return np.asarray(self.intercept + self.parts(X).sum(axis=2))

    @cached_property
    def predictors(self) -> list[Predictor]:
        return [Predictor(self.saved, source) for source in self.features.tolist()]

    @property
    def target_names(self) -> list[str]:
        return [self.about.classes[code] for code in self.targets]

    @property
    def shown_targets(self) -> list[str]:
        return [self.about.shown_classes[code] for code in self.targets]

    @cached_property
    def background_parts(self) -> Floats:
        return self.parts(background(self.saved, _BACKGROUND_ROWS))

    @property
    def sizes(self) -> Floats:
        """The standard deviation of each part, over the background."""
        return np.asarray(np.sqrt(self.background_parts.var(axis=0).mean(axis=0)))

    @cached_property
    def values_at_levels(self) -> Floats:
        """The `values` where every category holds its first level, its second… and last, a gap."""
        columns = self.saved.columns
        X = np.full((max(map(len, columns.levels.values()), default=0) + 1, len(columns)), np.nan)
        for column, levels in columns.levels.items():
            X[: len(levels), column] = np.arange(len(levels))
        return self.values(X)

    def fill(self, source: int) -> float:
        """The value, or the level's code, that stands in for a missing one. NaN if none does."""
        for column, value in zip(self.derivations, self.values_at_levels[-1].tolist(), strict=True):
            if column.source == source and column.kind != "missing":
                median = self.saved.training.quantile(0.5)[source]
                return column.fill if column.seen else _undone(column, value, median)
        return np.nan

    def choices(self, category: Predictor) -> tuple[dict[int, str], bool]:
        """A category's levels by their codes, and whether rare ones had to be left out."""
        source, codes = category.source, range(len(self.saved.columns.levels[category.source]))
        common = codes if category.common is None else map(int, category.common.values)
        choices = {code: category.text(code) for code in common}
        seen = {code for x in self.derivations if x.source == source for code in x.seen}
        rare = [code for code in sorted(seen or codes) if code not in choices]
        with_effects = [code for code in rare if (source, code) in self.flags]
        # The rare levels are pooled, or have no effect. So one stands for all, and none is named.
        if rare and len(with_effects) < 2:
            choices[(with_effects or rare)[0]] = (
                f"a level of under {MIN_PATIENTS} training patients"
            )
        return choices, len(with_effects) > 1

    def _by_feature(self, by_column: Floats, sources: Ints) -> Floats:
        """Sums the last axis over each feature's columns."""
        order = np.argsort(sources, kind="stable")
        starts = np.searchsorted(sources[order], self.features)
        return np.add.reduceat(by_column[..., order], starts, axis=-1)


class Linear(Additive):
    """A linear model. `equation` is its own, before calibration, on the unscaled columns."""

    def __init__(self, saved: SavedModel, steps: Sequence[Reducer], form: LinearForm) -> None:
        super().__init__(saved, steps)
        self.form, unscaled = form, [x.unscaled() for x in self.derivations]
        self.derivations = [x[0] for x in unscaled]
        origin, self._unit = (np.array([x[at] for x in unscaled]) for at in (1, 2))
        self._columns = Columns(np.full(len(origin), ""), origin=origin, unit=self._unit)
        self.has_components = len(steps) < len(saved.pipeline.steps)
        if self.has_components:
            form = replace(form, covariance=None)
        self.equation = form.in_user_units(self._columns)
        # For each of the equation's terms but the intercept, the column that it comes from.
        self.term_columns = term_columns(self._columns, form.splines)
        # Targets × terms, as `predict` has them.
        self.coefficients = self.contrast[:, 1:] @ self.equation.coefficients[:, :-1]
        self.intercept = self.contrast[:, 1:] @ self.equation.coefficients[:, -1] + self._shift
        self._used = self.coefficients.any(axis=0)
        used = [self.derivations[column] for column in self.term_columns[self._used].tolist()]
        self._sources, self.flags = np.array([x.source for x in used], np.intp), _flags(used)
        self.features = np.unique(self._sources)

    def values(self, X: Floats) -> Floats:
        return self._columns.in_user_units(self.chain.apply(X))

    def terms(self, values: Floats) -> Floats:
        return np.hstack([values, *(spline.terms(values) for spline in self.equation.splines)])

    def parts(self, X: Floats) -> Floats:
        terms = self.terms(self.values(X))[:, None, self._used]
        return self._by_feature(terms * self.coefficients[:, self._used], self._sources)

    def errors_of(self, changes: Floats) -> Floats:
        """For each target, the standard error of Σ change·coefficient over the terms."""
        covariance, used = self.form.covariance, np.flatnonzero(changes)
        assert covariance is not None
        scaled = changes[used] / self._unit[self.term_columns[used]]
        blocks = (used + at * (len(changes) + 1) for at in range(len(self.contrast)))
        return np.sqrt([scaled @ covariance[np.ix_(x, x)] @ scaled for x in blocks])


class Curved(Additive):
    """A model with a curve for each column, and interactions."""

    interacts = True

    def __init__(self, saved: SavedModel, steps: Sequence[Reducer], model: IsAdditive) -> None:
        super().__init__(saved, steps)
        self.model, self.tables, n_classes = model, model.calculator_tables(), len(saved.classes)
        self._sources = np.array([x.source for x in self.derivations], dtype=np.intp)
        self.features = np.unique(self._sources)
        columns, codes = (np.asarray(self.tables[x]) for x in ("flagColumns", "flagCodes"))
        own = zip(self._sources[columns].tolist(), codes.tolist(), strict=True)
        self.flags = _flags(self.derivations).union(own)
        # Each class has its log odds against all the others, so of two, their difference doubles.
        self.contrast /= 2
        if n_classes > 2:
            self.targets, self.against = [*range(n_classes)], "the other classes"
            self.contrast, self._shift = np.eye(n_classes), np.zeros(n_classes)
        self.intercept = self.contrast @ model.intercept_ + self._shift

    def parts(self, X: Floats) -> Floats:
        additive, remainder = self.model.contributions(self.values(X))
        by_feature = self._by_feature(self.contrast @ additive, self._sources)
        return np.dstack([by_feature, remainder @ self.contrast.T])


class Stated(Additive):
    """A published equation. Its terms of two or more columns are its interactions."""

    def __init__(self, saved: SavedModel, terms: StatedTerms) -> None:
        super().__init__(saved, ())
        self.terms, self.columns_read = terms, [sorted(columns_in(x)) for x in terms.trees]
        self.features = np.unique([x for read in self.columns_read for x in read])
        # For each term, its one feature's position among them. An interaction has none.
        position = {(source,): at for at, source in enumerate(self.features.tolist())}
        self.owners = [position.get(tuple(read)) for read in self.columns_read]
        self.interacts = None in self.owners
        slope = self.contrast[0, self.targets[0]]
        self.coefficients = slope * terms.coefficients
        self.intercept = slope * terms.intercept + self._shift
        # Every part of every term.
        self.nodes = list(terms.trees)
        for node in self.nodes:
            self.nodes += [x for x in node[1:] if isinstance(x, tuple)]
        self.flags = {x[1:] for x in self.nodes if x[0] == "level"}
        self.flags |= {(x[1], GAP) for x in self.nodes if x[0] == "missing"}

    def values(self, X: Floats) -> Floats:
        return np.where(np.isnan(X), self.terms.fill, X)

    def parts(self, X: Floats) -> Floats:
        parts = np.zeros((len(X), 1, len(self.features) + self.interacts))
        for at, part in zip(self.owners, (self.terms.values(X) * self.coefficients).T, strict=True):
            parts[:, 0, -1 if at is None else at] += part
        return parts


def _flags(columns: list[Derivation]) -> set[tuple[int, int]]:
    return {(x.source, x.code if x.kind == "level" else GAP) for x in columns if x.kind != "value"}


def additive_form(saved: SavedModel) -> Additive | None:
    """The model as a sum over columns. None if it has none, or a step mixes them past undoing."""
    model, steps = saved.pipeline.model, saved.pipeline.steps
    head = traceable(steps, whole_row=True)
    if len(model.present_) < max(len(saved.classes), 2) or saved.columns.image_shape:
        return None
    if isinstance(model, HasTerms):
        return Stated(saved, model.stated_terms())
    if isinstance(model, IsAdditive):
        return Curved(saved, head, model) if len(head) == len(steps) else None
    if not isinstance(model, IsLinear):
        return None
    form, tail = model.linear_form(), steps[len(head) :]
    if tail and form.splines:
        return None
    weights, intercept = form.weights, form.intercept
    # Principal components are linear in the columns, so their weights can be mapped back.
    for step in reversed([part for whole in tail for part in _with_its_scaling(whole)]):
        if isinstance(step, PCA):
            weights = weights @ step.axes_
        elif isinstance(step, Scale) and step.clipped_ is None:
            weights = weights * step.factor_
            intercept = intercept - weights @ step.origin_
        elif isinstance(step, Selector):
            weights = weights @ np.eye(step.n_features_in_)[step.selected_]
        else:
            return None
    return Linear(saved, head, replace(form, weights=weights, intercept=intercept))


def _with_its_scaling(step: Reducer) -> list[Reducer]:
    return [step.scale_, step] if isinstance(step, PCA) else [step]


def _undone(derivation: Derivation, value: float, median: float) -> float:
    """A prepared median in its column's own unit."""
    for kind, a, b in reversed(derivation.operations):
        if kind == "scale":
            value = a + (value / b if b else 0)
        elif kind == "log2":
            # All values up to the floor have one logarithm.
            value = float(np.fmin(a, median)) if np.isclose(2**value, a, atol=0) else 2**value
    return value


def value_name(saved: SavedModel, derivation: Derivation) -> str:
    """The name of a transformed column, such as log2(crp)."""
    name = str(saved.columns.names[derivation.source])
    for operation in derivation.operations:
        if operation.kind not in ("scale", "clip"):
            name = f"{operation.kind}({name})"
    return name
