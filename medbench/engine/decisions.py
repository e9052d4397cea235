"""From a model's own scores to the scores that are reported, and to a class."""

from dataclasses import dataclass

import numpy as np

from medbench.core.arrays import Floats, Ints
from medbench.core.classifier import Classifier
from medbench.core.protocols import ReadsColumn
from medbench.spec.experiment import ModelEntry, Threshold
from medbench.stats.balancing import Decision, by_prevalence, nearest_to_perfect
from medbench.stats.calibration import Calibrator, choose_cut, fit_calibrator

# Classes whose sizes are within this ratio get similar sensitivities without inner folds.
_EVEN = 1.2
_MIN_ROWS_OF_A_CLASS = 3


@dataclass(frozen=True, eq=False)
class DecisionPlan:
    """What an entry asks of one model on one training set."""

    entry: ModelEntry
    model: Classifier
    metric: str
    # The training rows of each class.
    counts: Ints
    positive: int | None

    @property
    def calibrates(self) -> bool:
        on_a_risk = isinstance(self.entry.threshold, float)
        return self.entry.calibrate or (on_a_risk and not self.model.gives_probabilities)

    @property
    def searches_balance(self) -> bool:
        """The scores are no risks, so a cut-off that suits every class needs held-out rows."""
        counts = self.counts[self.counts > 0]
        return bool(
            self.entry.rule(self.metric) == "auto"
            and self.model.score_scale == "other"
            and self.model.gives_scores
            and not isinstance(self.model, ReadsColumn)
            and not (self.calibrates or self.entry.class_weight)
            and counts.min(initial=_MIN_ROWS_OF_A_CLASS) >= _MIN_ROWS_OF_A_CLASS
            and counts.max(initial=0) > _EVEN * counts.min(initial=self.counts.max())
        )

    @property
    def needs_held_out(self) -> bool:
        rule = self.entry.threshold
        return self.calibrates or rule == "youden" or isinstance(rule, Threshold)

    def fit(self, scores: Floats | None, y_true: Ints | None) -> Decision:
        """The held-out scores are None where nothing asked for them."""
        rule, scale, calibrator = self.entry.rule(self.metric), self.model.score_scale, None
        if self.calibrates and scores is not None and y_true is not None:
            calibrator = fit_calibrator(scores, y_true, self.model.gives_probabilities)
        elif self.entry.class_weight and scale == "probability":
            # A weighted fit takes the classes for equally common. This undoes that.
            calibrator = Calibrator(1.0, np.log(np.maximum(self.counts, 1e-9)), True)
            rule = "auto" if rule == "none" else rule
        if isinstance(rule, float) and self.positive is not None:
            return Decision(calibrator, (self.positive, rule))
        if rule == "auto" and (calibrator is not None or scale == "probability"):
            return Decision(calibrator, balance=by_prevalence(self.counts))
        if rule == "auto" and scale == "least squares" and not self.entry.class_weight:
            return Decision(balance=by_prevalence(self.counts, least_squares=True))
        if scores is None or y_true is None or rule == "none":
            return Decision(calibrator)
        if rule == "auto" or self.positive is None:
            return Decision(
                balance=nearest_to_perfect(scores, y_true) if self.searches_balance else None
            )
        floors = vars(rule) if isinstance(rule, Threshold) else {}
        score = Decision(calibrator)(scores)[1][:, self.positive]
        return Decision(
            calibrator, (self.positive, choose_cut(score, y_true == self.positive, **floors))
        )
