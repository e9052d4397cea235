"""Any installed scikit-learn-style classifier, behind the model contract."""

import inspect
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from medbench.core.arrays import Floats
from medbench.core.classifier import Classifier
from medbench.core.errors import FitError
from medbench.core.method import Needs
from medbench.core.options import Options
from medbench.core.plugin import build_plugin, plugin_class, seeded_globals
from medbench.core.samples import Samples


@dataclass(kw_only=True, eq=False)
class PluginClassifier(Classifier):
    dotted: str
    options: Options

    @cached_property
    def _weighs(self) -> bool:
        return "sample_weight" in inspect.signature(plugin_class(self.dotted).fit).parameters

    @cached_property
    def _has_probabilities(self) -> bool:
        return hasattr(build_plugin(self.dotted, self.options, self.seed), "predict_proba")

    @property
    def needs(self) -> Needs:
        return Needs(scale="standard", weights=self._weighs)

    @property
    def gives_probabilities(self) -> bool:
        return self._has_probabilities

    def _fit(self, data: Samples) -> None:
        weights = {} if data.weights is None else {"sample_weight": data.weights}
        # Other models share these rows, and an estimator may write to its input.
        with seeded_globals(self.seed):
            self.estimator_ = build_plugin(self.dotted, self.options, self.seed)
            self.estimator_.fit(data.X.copy(), data.y.copy(), **weights)

    def _scores(self, X: Floats) -> Floats:
        with seeded_globals(self.seed):
            return self._estimator_scores(X)

    def _estimator_scores(self, X: Floats) -> Floats:
        if self.gives_probabilities:
            return np.asarray(self.estimator_.predict_proba(X.copy()), dtype=float)
        codes = np.arange(len(self.present_))
        by_pairs = (
            getattr(self.estimator_, "decision_function_shape", "") == "ovo" and len(codes) > 2
        )
        if hasattr(self.estimator_, "decision_function") and not by_pairs:
            margins = np.asarray(self.estimator_.decision_function(X.copy()), dtype=float)
            scores = np.column_stack([-margins, margins]) if margins.ndim == 1 else margins
            if scores.shape[1] == len(codes):
                return scores
        predicted = np.asarray(self.estimator_.predict(X.copy()))
        if not np.isin(predicted, codes).all():
            raise FitError(f"{self.dotted} does not predict classes. Is it a regressor?")
        votes: Floats = (predicted[:, None] == codes).astype(float)
        return votes
