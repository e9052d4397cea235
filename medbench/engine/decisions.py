"""Turns a model's own scores into the scores that are reported, and into a class."""

from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from medbench.core.arrays import Bools, Floats, Ints
from medbench.core.classifier import Classifier
from medbench.core.protocols import IsScore, ReadsColumns
from medbench.core.truth import Truth
from medbench.spec.experiment import ModelEntry, Threshold
from medbench.stats.aggregation import Merge, majority_vote, patient_truth
from medbench.stats.balancing import Balance, Decision, by_prevalence, nearest_to_perfect
from medbench.stats.calibration import Calibrator, choose_cut, fit_calibrator, fit_hazard_calibrator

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
    def ignores_weights(self) -> bool:
        """Whether the model's risks follow the rows as they came, and so only rank them."""
        return self.training.as_sampled.is_weighted and not self.model.needs.weights

    @property
    def _is_fixed(self) -> bool:
        """Whether the model exists already, and takes no coefficient from the training rows."""
        return isinstance(self.model, ReadsColumns) and not self.model.n_estimated

    @property
    def gives_risks(self) -> bool:
        return self.model.gives_probabilities and not self.ignores_weights

    @property
    def calibrates(self) -> bool:
        on_a_risk = isinstance(self.entry.threshold, float)
        return self.entry.calibrate or (on_a_risk and not self.gives_risks)

    @property
    def searches_balance(self) -> bool:
        """Whether a cut-off that suits every class needs held-out rows, as for raw scores."""
        totals = self.training.as_sampled.totals
        present = totals[totals > 0]
        return bool(
            self.entry.rule(self.metric) == "auto"
            and self.model.score_scale == "other"
            and self.model.gives_scores
            and not isinstance(self.model, IsScore)
            and not (self.calibrates or self.entry.class_weight)
            and self.training.row_counts[totals > 0].min(initial=_MIN_ROWS) >= _MIN_ROWS
            and totals.max() > _EVEN * present.min(initial=totals.max())
        )

    @property
    def needs_held_out(self) -> bool:
        rule = self.entry.threshold
        return self.calibrates or rule == "youden" or isinstance(rule, Threshold)

    def _calibrator(self, scores: Floats, truth: Truth) -> Calibrator:
        # A model that is yet to be fitted does not know that it will be of the hazard.
        will_be = self.model.needs.times and not self.model.__sklearn_is_fitted__()
        if self.training.times is not None and (will_be or self.model.models_hazard):
            return fit_hazard_calibrator(scores, truth)
        return fit_calibrator(scores, truth, self.model.gives_probabilities)

    def _to_population(self, calibrator: Calibrator) -> Calibrator:
        """Takes a case-control sample's sampling fractions out of the log odds."""
        if not self.training.is_case_control:
            return calibrator
        totals, counts = (
            np.maximum(x.totals, 1e-9) for x in (self.training, self.training.as_sampled)
        )
        return replace(calibrator, offsets=calibrator.offsets + np.log(totals / counts))

    def fit(self, scores: Floats | None, truth: Truth | None) -> Decision:
        """The decision, from held-out scores. Those are None where nothing asked for them."""
        rule, scale, calibrator = self.entry.rule(self.metric), self.model.score_scale, None
        totals, positive = self.training.totals, self.training.positive
        if self.calibrates and scores is not None and truth is not None:
            calibrator = self._to_population(self._calibrator(scores, truth.as_sampled))
        elif self.entry.class_weight and scale == "probability":
            # A weighted fit takes the classes for equally common. This undoes that.
            calibrator = Calibrator(1.0, np.log(np.maximum(totals, 1e-9)), True)
            rule = "auto" if rule == "none" else rule
        elif self.training.is_case_control and scale == "probability":
            # A published model's or a score's risks never saw the sample's share of cases.
            if not self._is_fixed:
                calibrator = self._to_population(Calibrator(1.0, 0 * totals, True))
        elif self.ignores_weights or self.training.is_case_control:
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
        return self._with_chosen_cut(calibrator, scores, truth)

    def _with_chosen_cut(
        self, calibrator: Calibrator | None, scores: Floats, truth: Truth
    ) -> Decision:
        """Chooses the cut-off on the calibrated scores, by the entry's floor or Youden's J."""
        assert truth.positive is not None
        rule = self.entry.rule(self.metric)
        floors = vars(rule) if isinstance(rule, Threshold) else {}
        cut = choose_cut(Decision(calibrator)(scores)[1], truth, **floors)
        return Decision(calibrator, (truth.positive, cut))


@dataclass(frozen=True, eq=False)
class PatientPlan(DecisionPlan):
    """The calibration and cut-off for patients' merged scores, which are unlike any row's."""

    merge: Merge

    @property
    def _merges_risks(self) -> bool:
        return self.merge.rule != "vote" and (super().calibrates or self.gives_risks)

    @property
    def calibrates(self) -> bool:
        """Whether risks are promised. An existing score's are left as they are, unless asked."""
        on_a_risk = isinstance(self.entry.threshold, float)
        if self._merges_risks and self._is_fixed:
            return self.entry.calibrate
        return self._merges_risks or self.entry.calibrate or on_a_risk

    def fit(self, scores: Floats | None, truth: Truth | None) -> Decision:
        assert scores is not None
        assert truth is not None
        rule, positive = self.entry.rule(self.metric), truth.positive
        calibrator = fit_calibrator(scores, truth, self._merges_risks) if self.calibrates else None
        if isinstance(rule, float) and positive is not None:
            return Decision(calibrator, (positive, rule))
        if rule not in ("auto", "none") and positive is not None:
            return self._with_chosen_cut(calibrator, scores, truth)
        if calibrator is not None or self._merges_risks:
            return Decision(
                calibrator, None, by_prevalence(truth.totals) if rule == "auto" else None
            )
        if self.merge.rule == "vote":
            return majority_vote(truth.n_classes, positive)
        if isinstance(self.model, IsScore):
            return Decision(cut=(1, self.model.cut_for(scores[:, 1], truth)))
        if rule == "auto":
            return Decision(balance=nearest_to_perfect(scores, truth))
        # The likeliest class, with the scores reported as they are.
        line = fit_calibrator(scores, truth, False)
        return Decision(balance=Balance(np.full(truth.n_classes, line.slope), line.offsets))


class HeldOut(NamedTuple):
    """The rows whose scores decisions are learned from. Unlabelled ones count for their patient."""

    # Of the labelled rows.
    truth: Truth
    known: Bools
    # Under `aggregate`: the rule, and each row's patient.
    merge: Merge | None = None
    patients: Ints | None = None

    def for_patients(
        self, plan: DecisionPlan, scores: Floats
    ) -> tuple[Decision, PatientPlan, Floats]:
        """The decision for a row, the plan for the patients, and their merged scores."""
        assert self.merge is not None
        assert self.patients is not None
        of_rows = plan.fit(scores[self.known], self.truth)
        truth = patient_truth(self.truth, self.patients[self.known])
        later = PatientPlan(plan.entry, plan.model, plan.metric, truth, self.merge)
        return of_rows, later, self.merge.scores(*of_rows(scores), self.patients)

    def decisions(self, plan: DecisionPlan, scores: Floats) -> tuple[Decision, Merge | None]:
        """The decision for a row and, under `aggregate`, for a patient."""
        if self.merge is None:
            return plan.fit(scores[self.known], self.truth), None
        of_rows, later, merged = self.for_patients(plan, scores)
        return of_rows, self.merge.deciding(later.fit(merged, later.training))
