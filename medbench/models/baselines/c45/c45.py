"""The `c45` model."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Annotated

import numpy as np
from annotated_types import Ge, Le

from medbench.core.arrays import Floats, Ints, row_blocks
from medbench.core.classifier import ProbabilisticClassifier
from medbench.core.method import Needs
from medbench.core.options import Count, OnlyIf
from medbench.core.samples import Columns, Samples
from medbench.core.state import Saved, fitted
from medbench.models.baselines.c45.growth import Grower
from medbench.models.baselines.c45.tree import Tree, outline_text


@dataclass(kw_only=True, eq=False)
class C45(ProbabilisticClassifier, tag="c45"):
    """C4.5 decision tree: gain-ratio tests and pessimistic pruning, with Weka's J48 defaults.

    Categories split many ways, and a row with a missing value goes down every branch.
    """

    needs = Needs(missing=True, categories=True, weights=True)

    min_leaf: Annotated[Count, "Rows that at least two branches of a test must each get."] = 2
    confidence: Annotated[
        float,
        Ge(1e-12),
        Le(0.5),
        OnlyIf("prune"),
        "Level of the limit on a leaf's errors; smaller prunes more.",
    ] = 0.25
    prune: Annotated[bool, "Prune the grown tree."] = True

    tree_: Tree = fitted()
    used_: Annotated[Ints, "columns"] = fitted()
    columns_: Columns = fitted()
    seen_: dict[int, Floats] = fitted()

    def _fit(self, data: Samples) -> None:
        grower = Grower(data, self.min_leaf, self.confidence)
        root = grower.grow()
        if self.prune:
            grower.prune(root)
        self.tree_, self.used_ = Tree.of(root)
        self.columns_ = data.columns.take(self.used_)
        self.seen_ = {x: np.unique(data.X[:, self.used_[x]]) for x in self.columns_.levels}

    def _scores(self, X: Floats) -> Floats:
        X = X.take(self.used_, axis=1)
        for column, seen in self.seen_.items():
            X[~np.isin(X[:, column], seen), column] = np.nan
        # A row with missing values may reach every leaf.
        n_paths = self.tree_.n_leaves if np.isnan(X).any() else 1
        return np.vstack([self.tree_.class_shares(X[rows]) for rows in row_blocks(len(X), n_paths)])

    def size(self) -> int:
        return self.tree_.n_leaves

    def describe(self, class_names: Sequence[object] | None = None) -> str:
        """The tree as text, in the user's column names. Classes are `classes_` unless named."""
        if class_names is None:
            class_names = list(getattr(self, "classes_", range(self.n_classes_)))
        names = [class_names[code] for code in self.present_]
        if self.is_constant:
            return f"every row: {names[0]}"
        return outline_text(self.tree_.outline(self.columns_), names)

    def explain(self, data: Samples) -> list[Saved]:
        return [*self.tree_.outline(self.columns_)]
