"""Turns a model's own scores into the scores that are reported, and into a class."""

from dataclasses import dataclass

import numpy as np

from medbench.core.arrays import Floats
from medbench.core.classifier import Classifier
from medbench.core.protocols import ReadsColumn
from medbench.core.truth import Truth
from medbench.spec.experiment import ModelEntry, Threshold
from medbench.stats.balancing import Decision, by_prevalence, nearest_to_perfect
from medbench.stats.calibration import Calibrator, choose_cut, fit_calibrator

# Classes whose sizes are within this ratio get similar sensitivities without inner folds.
_EVEN = 1.2
# The fewest rows of a class from which a cut-off is chosen.
_MIN_ROWS = 3


@dataclass(frozen=True, eq=False)
class DecisionPlan:
    """The calibration and cut-off that an entry asks of one model on one training set."""

    entry: ModelEntry
    model: Classifier
    metric: str
    training: Truth

    @property
    def calibrates(self) -> bool:
        on_a_risk = isinstance(self.entry.threshold, float)
        return self.entry.calibrate or (on_a_risk and not self.model.gives_probabilities)

    @property
    def searches_balance(self) -> bool:
        """Whether a cut-off that suits every class needs held-out rows, as for raw scores."""
        totals = self.training.totals
        present = totals[totals > 0]
        return bool(
            self.entry.rule(self.metric) == "auto"
            and self.model.score_scale == "other"
            and self.model.gives_scores
            and not isinstance(self.model, ReadsColumn)
            and not (self.calibrates or self.entry.class_weight)
            and self.training.row_counts[totals > 0].min(initial=_MIN_ROWS) >= _MIN_ROWS
            and totals.max() > _EVEN * present.min(initial=totals.max())
        )

    @property
    def needs_held_out(self) -> bool:
        rule = self.entry.threshold
        return self.calibrates or rule == "youden" or isinstance(rule, Threshold)

    def fit(self, scores: Floats | None, truth: Truth | None) -> Decision:
        """The decision, from held-out scores. Those are None where nothing asked for them."""
        rule, scale, calibrator = self.entry.rule(self.metric), self.model.score_scale, None
        totals, positive = self.training.totals, self.training.positive
        if self.calibrates and scores is not None and truth is not None:
            calibrator = fit_calibrator(scores, truth, self.model.gives_probabilities)
        elif self.entry.class_weight and scale == "probability":
            # A weighted fit takes the classes for equally common. This undoes that.
            calibrator = Calibrator(1.0, np.log(np.maximum(totals, 1e-9)), True)
            rule = "auto" if rule == "none" else rule
        elif self.training.is_weighted and not self.model.needs.weights:
            # Its risks follow the rows as they came, and not their weights.
            totals = self.training.row_counts
        if isinstance(rule, float) and positive is not None:
            return Decision(calibrator, (positive, rule))
        if rule == "auto" and (calibrator is not None or scale == "probability"):
            return Decision(calibrator, balance=by_prevalence(totals))
        if rule == "auto" and scale == "least squares" and not self.entry.class_weight:
            return Decision(balance=by_prevalence(totals, least_squares=True))
        if scores is None or truth is None or rule == "none":
            return Decision(calibrator)
        if rule == "auto" or positive is None:
            balance = nearest_to_perfect(scores, truth) if self.searches_balance else None
            return Decision(balance=balance)
        floors = vars(rule) if isinstance(rule, Threshold) else {}
        cut = choose_cut(Decision(calibrator)(scores)[1], truth, **floors)
        return Decision(calibrator, (positive, cut))
