"""Any scikit-learn-style classifier, behind the model contract."""

import inspect
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from medbench.core.arrays import Floats
from medbench.core.classifier import Classifier
from medbench.core.errors import FitError
from medbench.core.method import Needs
from medbench.core.options import Options
from medbench.core.plugin_loading import build_plugin, plugin_at_work, plugin_class
from medbench.core.samples import Samples


@dataclass(kw_only=True, eq=False)
class PluginClassifier(Classifier):
    dotted: str
    options: Options
    # Where its module lies, if that is beside the spec.
    folder: str | None = None

    @cached_property
    def _weighs(self) -> bool:
        cls = plugin_class(self.dotted, folder=self.folder)
        return "sample_weight" in inspect.signature(cls.fit).parameters

    @cached_property
    def _scoring(self) -> str:
        """The method that its scores come from."""
        estimator = self._build()
        return next(
            (x for x in ("predict_proba", "decision_function") if hasattr(estimator, x)), ""
        )

    def _build(self) -> Any:
        return build_plugin(self.dotted, self.options, self.seed, self.folder)

    @property
    def needs(self) -> Needs:
        return Needs(scale="standard", weights=self._weighs)

    @property
    def gives_probabilities(self) -> bool:
        return self._scoring == "predict_proba"

    @property
    def gives_scores(self) -> bool:
        return bool(self._scoring)

    def _fit(self, data: Samples) -> None:
        weights = {} if data.weights is None else {"sample_weight": data.weights}
        self.estimator_ = self._build()
        # Other models share these rows, and an estimator may write to its input.
        with plugin_at_work(self.seed, self.folder):
            self.estimator_.fit(data.X.copy(), data.y.copy(), **weights)
            if self._scoring == "decision_function" and not self._has_a_margin_a_class(data):
                self._scoring = ""

    def _has_a_margin_a_class(self, data: Samples) -> bool:
        """Whether there is a margin for each class. Those between pairs are no scores."""
        if data.n_classes == 2:
            return True
        by_pairs = getattr(self.estimator_, "decision_function_shape", "") == "ovo"
        return not by_pairs and self._margins(data.X[:2]).shape[1] == data.n_classes

    def _margins(self, X: Floats) -> Floats:
        margins = np.asarray(self.estimator_.decision_function(X.copy()), dtype=float)
        margins = margins.reshape(len(X), -1)
        return np.hstack([-margins, margins]) if margins.shape[1] == 1 else margins

    def _scores(self, X: Floats) -> Floats:
        with plugin_at_work(self.seed, self.folder):
            return self._estimator_scores(X)

    def _estimator_scores(self, X: Floats) -> Floats:
        if self.gives_probabilities:
            return np.asarray(self.estimator_.predict_proba(X.copy()), dtype=float)
        if self.gives_scores:
            return self._margins(X)
        codes = np.arange(len(self.present_))
        predicted = np.asarray(self.estimator_.predict(X.copy())).ravel()
        if not np.isin(predicted, codes).all():
            raise FitError(f"{self.dotted} does not predict classes. Is it a regressor?")
        votes: Floats = (predicted[:, None] == codes).astype(float)
        return votes
