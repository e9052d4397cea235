"""Saved models whose log odds are a sum over the user's columns, such as logistic and auto."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from dataclasses import replace
from functools import cached_property
from typing import NamedTuple

import numpy as np

from medbench.core.arrays import Floats, Ints
from medbench.core.equation import LinearForm
from medbench.core.formulas import Formula, StatedTerms, columns_in
from medbench.core.protocols import HasTerms, IsAdditive, IsLinear
from medbench.core.reducer import Reducer, Selector
from medbench.core.samples import Columns
from medbench.explaining.about_model import class_names, positive_code, shown_classes, sum_name
from medbench.explaining.background import background
from medbench.reducers.chain import Chain
from medbench.reducers.pca import PCA
from medbench.reducers.scale import Scale
from medbench.reducers.tracing import Derivation, derivations, traceable
from medbench.storage.saved_model import SavedModel

_BACKGROUND_ROWS = 200


class Parts(NamedTuple):
    # Rows × targets × the model's `features`, and rows × targets.
    by_feature: Floats
    interactions: Floats


class Additive(ABC):
    """A model whose log odds are `intercept` plus parts. Of two classes, one is a target."""

    # The user's columns that it uses.
    features: Ints
    intercept: Floats
    # Targets × classes: from each class's own log odds to the targets', calibration included.
    contrast: Floats

    def __init__(self, saved: SavedModel, steps: Sequence[Reducer]) -> None:
        self.saved, self.chain = saved, Chain(tuple(steps))
        self.derivations = derivations(steps, len(saved.columns))
        self.classes = class_names(saved)

    @abstractmethod
    def values(self, X: Floats) -> Floats:
        """The prepared columns that `derivations` describe, for each row."""

    @abstractmethod
    def parts(self, X: Floats) -> Parts: ...

    @abstractmethod
    def levels_with_effects(self, source: int) -> set[int]:
        """The codes of a category's levels that have a term of their own."""

    @abstractmethod
    def has_gap_term(self, source: int) -> bool:
        """Whether it has an effect of its own for this column's being missing."""

    def fill(self, source: int) -> float:
        """The value, or the level's code, that stands in for a missing one. NaN if none does."""
        for derivation, value in zip(self.derivations, self._at_gap.tolist(), strict=True):
            if derivation.source == source and derivation.kind != "missing":
                median = self.saved.training.quantile(0.5)[source]
                return derivation.fill if derivation.seen else _undone(derivation, value, median)
        return np.nan

    @cached_property
    def _at_gap(self) -> Floats:
        return np.asarray(self.values(np.full((1, len(self.saved.columns)), np.nan))[0])

    def sums(self, X: Floats) -> Floats:
        """The log odds, or the log cumulative hazard, as rows × targets."""
        by_feature, interactions = self.parts(X)
        return np.asarray(self.intercept + by_feature.sum(axis=2) + interactions)

    @property
    def targets(self) -> list[int]:
        """The codes of the target classes, in the model's order."""
        codes: list[int] = self.contrast.argmax(axis=1).tolist()
        return codes

    @property
    def target_names(self) -> list[str]:
        return [self.classes[code] for code in self.targets]

    @property
    def shown_targets(self) -> list[str]:
        return [shown_classes(self.saved)[code] for code in self.targets]

    def against(self) -> str:
        other = self.contrast[0].argmin()
        name = shown_classes(self.saved)[other]
        return f"'{name}'" if self.contrast[0, other] < 0 else "the other classes"

    def quantity(self) -> str:
        """What the parts add up to, in words."""
        if len(self.classes) == 2:
            return f"{sum_name(self.saved)} of '{self.shown_targets[0]}'"
        return f"log odds against {self.against()}"

    @cached_property
    def _background(self) -> Parts:
        return self.parts(background(self.saved, _BACKGROUND_ROWS))

    @cached_property
    def centre(self) -> Parts:
        """The mean parts of the background."""
        return Parts(*(part.mean(axis=0) for part in self._background))

    @property
    def sizes(self) -> Floats:
        """The standard deviation of each feature's contribution, over the background."""
        sizes: Floats = np.sqrt(self._background[0].var(axis=0).mean(axis=0))
        return sizes

    @property
    def interacts(self) -> bool:
        """Whether some of its sum belongs to no one column."""
        return False

    @property
    def reads_whole_row(self) -> bool:
        return len(traceable(self.chain.steps)) < len(self.chain.steps)

    def values_at_levels(self) -> Floats:
        """The `values` where every category holds its first level, its second… and last, a gap."""
        columns = self.saved.columns
        X = np.full((max(map(len, columns.levels.values()), default=0) + 1, len(columns)), np.nan)
        for column, levels in columns.levels.items():
            X[: len(levels), column] = np.arange(len(levels))
        return self.values(X)

    def _calibrate(self, contrast: Floats) -> Floats:
        """Sets `contrast`, and returns what calibration adds to each target's log odds."""
        calibrator = self.saved.pipeline.calibrator
        self.contrast = contrast if calibrator is None else calibrator.slope * contrast
        return np.zeros(len(contrast)) if calibrator is None else contrast @ calibrator.offsets

    def _against_first(self) -> Floats:
        each = np.eye(len(self.classes))
        if len(each) == 2 and positive_code(self.saved) == 0:
            return np.array([[1.0, -1.0]])
        return np.asarray(each[1:] - each[0])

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
        origin, unit = (np.array([x[at] for x in unscaled]) for at in (1, 2))
        self._columns = Columns(np.full(len(unit), ""), origin=origin, unit=unit)
        self.has_components = len(steps) < len(saved.pipeline.steps)
        if self.has_components:
            form = replace(form, covariance=None)
        self.equation = form.in_user_units(self._columns)
        # For each of the equation's terms but the intercept, the column that it comes from.
        bent = [x.column for x in self.equation.splines for _ in x.knots[2:]]
        self.term_columns = np.array([*range(len(unit)), *bent], dtype=np.intp)
        self._sources = np.array([x.source for x in self.derivations], np.intp)[self.term_columns]
        shift = self._calibrate(self._against_first())
        # Targets × terms, as `predict` has them.
        self.coefficients = self.contrast[:, 1:] @ self.equation.coefficients[:, :-1]
        self.intercept = self.contrast[:, 1:] @ self.equation.coefficients[:, -1] + shift
        self.features = np.unique(self._sources[self.coefficients.any(axis=0)])

    def values(self, X: Floats) -> Floats:
        return self._columns.in_user_units(self.chain.apply(X))

    def levels_with_effects(self, source: int) -> set[int]:
        used = self.coefficients.any(axis=0) & (self._sources == source)
        return {self.derivations[column].code for column in self.term_columns[used]}

    def has_gap_term(self, source: int) -> bool:
        used = self.term_columns[self.coefficients.any(axis=0) & (self._sources == source)]
        return any(self.derivations[column].kind == "missing" for column in used)

    def errors_of(self, changes: Floats) -> Floats:
        """For each target, the standard error of Σ change·coefficient over the terms."""
        covariance, used = self.form.covariance, np.flatnonzero(changes)
        assert covariance is not None and self._columns.unit is not None
        scaled = changes[used] / self._columns.unit[self.term_columns[used]]
        blocks = (used + at * (len(changes) + 1) for at in range(len(self.contrast)))
        return np.sqrt([scaled @ covariance[np.ix_(x, x)] @ scaled for x in blocks])

    def terms(self, values: Floats) -> Floats:
        return np.hstack([values, *(spline.terms(values) for spline in self.equation.splines)])

    def parts(self, X: Floats) -> Parts:
        used = self.coefficients.any(axis=0)
        products = self.terms(self.values(X))[:, None, used] * self.coefficients[:, used]
        return Parts(self._by_feature(products, self._sources[used]), np.zeros(products.shape[:2]))


class Curved(Additive):
    def __init__(self, saved: SavedModel, steps: Sequence[Reducer], model: IsAdditive) -> None:
        super().__init__(saved, steps)
        self.model = model
        self._sources = np.array([x.source for x in self.derivations], dtype=np.intp)
        self.features = np.unique(self._sources)
        if len(self.classes) == 2:
            shift = self._calibrate(self._against_first())
            # Each of two classes has its log odds against the other, so their difference doubles.
            self.contrast = self.contrast / 2
        else:
            shift, self.contrast = np.zeros(len(self.classes)), np.eye(len(self.classes))
        self.intercept = self.contrast @ model.intercept_ + shift

    @property
    def interacts(self) -> bool:
        return True

    def values(self, X: Floats) -> Floats:
        return self.chain.apply(X)

    def levels_with_effects(self, source: int) -> set[int]:
        columns = np.flatnonzero(self._sources == source).tolist()
        coded = {self.derivations[column].code for column in columns}
        return coded.union(*map(self.model.levels_with_effects, columns))

    def has_gap_term(self, source: int) -> bool:
        tables = self.model.calculator_tables()
        flagged = np.asarray(tables["flagColumns"])[np.asarray(tables["flagCodes"]) < 0]
        marked = any(x.source == source and x.kind == "missing" for x in self.derivations)
        return marked or source in self._sources[flagged]

    def parts(self, X: Floats) -> Parts:
        additive, remainder = self.model.contributions(self.values(X))
        by_feature = self._by_feature(self.contrast @ additive, self._sources)
        return Parts(by_feature, remainder @ self.contrast.T)


class Stated(Additive):
    """A published equation. Its terms of two or more columns are its interactions."""

    def __init__(self, saved: SavedModel, terms: StatedTerms) -> None:
        super().__init__(saved, ())
        self.terms, self.columns_read = terms, [sorted(columns_in(x)) for x in terms.trees]
        self.features = np.unique([x for read in self.columns_read for x in read])
        shift = self._calibrate(self._against_first())
        slope = self.contrast[0].max()
        self.coefficients, self.intercept = (
            slope * terms.coefficients,
            slope * terms.intercept + shift,
        )

    @property
    def interacts(self) -> bool:
        return any(len(read) != 1 for read in self.columns_read)

    def values(self, X: Floats) -> Floats:
        return np.where(np.isnan(X), self.terms.fill, X)

    def levels_with_effects(self, source: int) -> set[int]:
        return {x[2] for x in self.nodes() if x[:2] == ("level", source)}

    def has_gap_term(self, source: int) -> bool:
        return ("missing", source) in self.nodes()

    def nodes(self) -> list[Formula]:
        """Every part of every term."""
        found = list(self.terms.trees)
        for node in found:
            found += [x for x in node[1:] if isinstance(x, tuple)]
        return found

    def parts(self, X: Floats) -> Parts:
        products = self.terms.values(X) * self.coefficients
        by_feature = [
            products[:, [read == [source] for read in self.columns_read]].sum(axis=1)
            for source in self.features.tolist()
        ]
        others = products[:, [len(read) != 1 for read in self.columns_read]].sum(axis=1)
        return Parts(np.column_stack(by_feature)[:, None], others[:, None])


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
