"""Any scikit-learn-style classifier, behind the model contract."""

import inspect
import warnings
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from medbench.core.arrays import Floats
from medbench.core.classifier import Classifier
from medbench.core.errors import FitError
from medbench.core.method import Needs
from medbench.core.plugin_loading import Plugin, plugin_at_work
from medbench.core.samples import Samples


@dataclass(kw_only=True, eq=False)
class PluginClassifier(Plugin, Classifier):
    @cached_property
    def _weighs(self) -> bool:
        return "sample_weight" in inspect.signature(self._recipe.fit).parameters

    @cached_property
    def _scoring(self) -> str:
        """The method that its scores come from."""
        estimator = self.build()
        methods = (x for x in ("predict_proba", "decision_function") if hasattr(estimator, x))
        return next(methods, "")

    @property
    def needs(self) -> Needs:
        return Needs(scale="standard", weights=self._weighs, unlabelled=self.takes_unlabelled)

    @property
    def gives_probabilities(self) -> bool:
        return self._scoring == "predict_proba"

    @property
    def gives_scores(self) -> bool:
        return bool(self._scoring)

    def _fit(self, data: Samples) -> None:
        weights = {} if data.weights is None else {"sample_weight": data.weights}
        self.estimator_ = self.fit_estimator(data, **weights)
        self.shares_ = data.class_counts() / np.count_nonzero(data.known)
        with plugin_at_work(self.seed, self.folder):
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

    def _probabilities(self, X: Floats) -> Floats:
        """A kernel that reaches no labelled row gives 0/0. Such a row has only the prior."""
        probabilities = np.array(self.estimator_.predict_proba(X.copy()), dtype=float)
        if (undefined := np.isnan(probabilities).all(axis=1)).any():
            message = "it gave some rows no probabilities, so those got the classes' shares"
            warnings.warn(message, stacklevel=1)
            probabilities[undefined] = self.shares_
        return probabilities

    def _scores(self, X: Floats) -> Floats:
        with plugin_at_work(self.seed, self.folder):
            if self.gives_scores:
                return self._probabilities(X) if self.gives_probabilities else self._margins(X)
            predicted = np.asarray(self.estimator_.predict(X.copy())).ravel()
        codes = np.arange(len(self.present_))
        if not np.isin(predicted, codes).all():
            raise FitError(f"{self.dotted} does not predict classes. Is it a regressor?")
        votes: Floats = (predicted[:, None] == codes).astype(float)
        return votes
