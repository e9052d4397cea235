"""The models, and all that was learned from the training patients, in prose."""

from collections.abc import Callable, Iterator
from functools import partial

from medbench.analysis.cohorts import CohortResult
from medbench.core.classifier import Classifier
from medbench.core.follow_up import FollowUp
from medbench.core.state import Saved
from medbench.records.run import FrozenModel, Run
from medbench.report.methods.study import columns_in_words
from medbench.report.wording import capitalised, counted, in_words, metric_name
from medbench.spec.building import build_model, columns_read_by, existing_model
from medbench.spec.entries import value_text
from medbench.spec.experiment import DEFAULT_INNER_FOLDS, ModelEntry, Threshold
from medbench.spec.prose import method_in_words


class ModelProse:
    """Writes about a run's models. One alone is "the model", and several go by their labels."""

    def __init__(self, run: Run, cohorts: list[CohortResult]) -> None:
        self.run, self.cohorts = run, cohorts
        self.cells = [x.cell for cohort in cohorts for x in cohort.cells if x.ok]
        self.models = list({cell.model.series: cell.model for cell in self.cells}.values())
        # An existing score or equation reads its own columns, and is never prepared or reduced.
        self.fitted = [x for x in self.models if not columns_read_by(x)]
        self.listing = partial(columns_in_words, cohorts[0])
        folds = in_words(sorted({str(x.cv.inner or DEFAULT_INNER_FOLDS) for x in cohorts}))
        self.inner = f"cross-validation with up to {folds} folds inside each training set"

    def sentences(self) -> Iterator[str]:
        yield from self._models()
        if (frozen := self.cohorts[0].record.frozen) is not None:
            existing = existing_model(self.models[0])
            yield from _development(frozen, is_fitted=existing is None or existing.n_estimated > 0)
        else:
            yield from self._reducers()
            yield from self._follow_up()
            yield from self._preparation()
        if frozen is None or frozen.recalibrated_on is None:
            yield from self._choices()
            yield from self._cut_offs()
        final = (y for cohort in self.cohorts for x in cohort.cells for y in x.explained(Saved))
        if self.cohorts[0].is_whole_study and any(x.tag == "saved_model" for x in final):
            origin = "one fit to all the development patients"
            origin += ", rescaled by that recalibration" * bool(frozen and frozen.recalibrated_on)
            yield f"The equation that we report is from {origin}."

    def _named(self, models: list[ModelEntry]) -> str:
        if len(models) == len(self.models):
            return "the model" if len(models) == 1 else "every model"
        return in_words([f"“{x.series}”" for x in models])

    def _built(self, has: Callable[[Classifier], object]) -> list[ModelEntry]:
        """The models of which this holds with every tuned value. No plug-in is imported."""
        own = (x for x in self.models if not x.step.is_plugin)
        return [x for x in own if all(has(build_model(x.step, 0, y)) for y in x.step.choices())]

    def _models(self) -> Iterator[str]:
        phrases = {x.series: method_in_words(x.step, self.listing) for x in self.models}
        if len(phrases) == 1:
            opening = "It was" if self.cohorts[0].record.frozen else "We used"
            yield f"{opening} {phrases.popitem()[1]}."
            return
        listed = "; ".join(f"“{label}”, {phrase}" for label, phrase in phrases.items())
        yield f"We compared {len(phrases)} models: {listed}."

    def _reducers(self) -> Iterator[str]:
        entries = {x.reducer.series: x.reducer for x in self.cells if not columns_read_by(x.model)}
        phrases = {
            label: ", then ".join(method_in_words(step, self.listing) for step in entry.steps)
            for label, entry in entries.items()
        }
        given = "The model was" if len(self.models) == 1 else "Each fitted model was"
        if len(phrases) > 1:
            listed = (f"“{x}”, {y}" if y else "all the predictors" for x, y in phrases.items())
            yield f"{given} given {len(phrases)} inputs in turn: {'; '.join(listed)}."
        elif any(phrases.values()):
            whose = "Its" if len(self.models) == 1 else "Their"
            yield f"{whose} input was {phrases.popitem()[1]}."
        if any(x.code == "always" for cohort in self.cohorts for x in cohort.record.findings):
            yield (
                "Prespecified predictors were always kept, and no regression's penalty shrank them"
                " beyond a very wide normal prior."
            )
        if leaky := sorted({f"“{x.reducer.series}”" for x in self.cells if x.leaky}):
            yield (
                f"To show the effect of a leak, {in_words(leaky)} was fitted before"
                " cross-validation; those results are marked as leaky and were not ranked."
            )

    def _follow_up(self) -> Iterator[str]:
        if not (timed := [x.outcome for x in self.cohorts if isinstance(x.outcome, FollowUp)]):
            return
        if by_times := [x for x in self._built(lambda x: x.needs.times) if x in self.fitted]:
            form = "Cox's partial likelihood (Cox 1972)"
            if any(outcome.has_competing for outcome in timed):
                form = "the partial likelihood of the subdistribution hazard (Fine and Gray 1999)"
            yield f"We fitted {self._named(by_times)} by {form}, with Efron's ties (Efron 1977)."
        for model in by_times:
            if adaptation := build_model(model.step, 0).adaptation:
                yield f"In {self._named([model])}, {adaptation}."
        if others := [x for x in self.fitted if x not in by_times]:
            yield (
                f"{capitalised(self._named(others))} saw the outcome as two classes, with the"
                " training set's censoring weights where the method could take them."
            )

    def _preparation(self) -> Iterator[str]:
        if not self.fitted:
            return
        reduces = any(x.reducer.steps for x in self.cells)
        other = "Otherwise, all" if any(x.leaky for x in self.cells) else "All"
        steps = ["scaling", "coding", *["reduction"] * reduces]
        if tames := self.run.robust and not all(x.data.images for x in self.cohorts):
            steps.append("pooling of rare categories")
        yield f"{other} {in_words(steps)} was learned from the training patients alone."
        clipping = self._built(lambda x: x.needs.scale != "none" and not x.needs.extremes)
        if tames and (clipping := [x for x in self.fitted if x in clipping or x.step.is_plugin]):
            yield f"For {self._named(clipping)}, any extreme values were winsorised."
        if not any(x.data.missing for x in self.cohorts):
            return
        if imputing := self._built(lambda x: x.needs.gaps):
            yield from self._imputation(imputing)
        native = self._built(lambda x: x.needs.missing and not x.needs.gaps)
        if native := [x for x in native if x in self.fitted]:
            yield f"{capitalised(self._named(native))} took missing values as they were."
        if others := [x for x in self.fitted if x not in imputing + native]:
            marked = ", with an indicator where enough were missing" * self.run.robust
            yield (
                f"For {self._named(others)}, missing values took the training median or commonest"
                f" category{marked}."
            )

    def _imputation(self, models: list[ModelEntry]) -> Iterator[str]:
        counts = sorted({str(x.step.options.get("imputations", "several")) for x in models})
        hazard = ""
        if any(x.outcome.times is not None for x in self.cohorts):
            hazard = (
                ", which entered as the event, its cumulative hazard (White and Royston 2009) and,"
                " as an adaptation, the hazard expected from the patient's other predictors"
            )
        yield (
            f"For {self._named(models)}, missing values were imputed {in_words(counts)} times"
            " within each training set, by chained equations with predictive mean matching (van"
            f" Buuren 2018) on the predictors and the outcome{hazard}. The terms of a category or"
            " spline were matched together. The fits were pooled by Rubin's rules (Rubin 1987), and"
            " a tested patient's missing value took the training median or commonest category."
        )

    def _choices(self) -> Iterator[str]:
        if any(step.tune for x in self.cells for step in (*x.reducer.steps, x.model.step)):
            yield f"Tuned settings were chosen by {metric_name(self.run.metric)}, in {self.inner}."
        if picking := self._built(lambda x: x.picks_its_penalty):
            yield (
                f"The penalty of {self._named(picking)} maximised the marginal likelihood of each"
                " training set (MacKay 1992)."
            )
        # A cut-off on the risk forces calibration on a model that gives none.
        forced = self._built(lambda x: not x.gives_probabilities)
        forced = [x for x in forced if isinstance(x.threshold, float)]
        if calibrated := [x for x in self.models if x.calibrate or x in forced]:
            yield (
                f"The scores of {self._named(calibrated)} were turned into risks by Platt scaling"
                f" (Platt 1999), in {self.inner}."
            )
        if any(x.record.aggregate and not x.record.evaluation_only for x in self.cohorts):
            yield (
                "Tuning and cut-offs used patients' merged scores, and merged risks were calibrated"
                " by Platt scaling (Platt 1999), within each training set."
            )
        if weighted := [x for x in self.models if x.class_weight]:
            yield (
                f"Classes were weighted inversely to their size in {self._named(weighted)}, and any"
                " risks were then restored to the training prevalence."
            )

    def _cut_offs(self) -> Iterator[str]:
        risks = {x.cell.model.series for y in self.cohorts for x in y.cells if x.has_probabilities}
        by_rule: dict[str, list[ModelEntry]] = {}
        for model in self.models:
            by_rule.setdefault(self._rule(model, model.series in risks), []).append(model)
        for how, models in by_rule.items():
            whose = "" if len(by_rule) == 1 else f" by {self._named(models)}"
            yield f"Patients were classified{whose} {how}."

    def _rule(self, model: ModelEntry, gives_risks: bool) -> str:
        match rule := model.rule(self.run.metric):
            case "auto" if gives_risks:
                return f"by setting their risk against the {self._prevalence()}"
            case "auto" | "none" if columns_read_by(model) and not gives_risks:
                cut = model.step.options.get("cut", "auto")
                named = {"auto": "the best value in the training set", "median": "the median"}
                return f"with {named.get(str(cut), value_text(cut))} as the cut-off"
            case "auto":
                return (
                    "so as to serve all classes alike: where those were uneven, the cut-off"
                    f" followed the training prevalence or was chosen in {self.inner}"
                )
            case "none":
                return "according to the method's own rule"
            case "youden":
                return f"at the cut-off of largest Youden's index (Youden 1950) in {self.inner}"
            case Threshold():
                name, floor = next(x for x in vars(rule).items() if x[1])
                return f"at the cut-off for a {name} of {100 * floor:g}% or more in {self.inner}"
            case _:
                return f"as positive from a risk of {100 * rule:g}%"

    def _prevalence(self) -> str:
        if self.cohorts[0].design.truth.is_case_control:
            return "population's prevalence"
        untrained = all(x.record.evaluation_only and not x.record.frozen for x in self.cohorts)
        return "prevalence" if untrained else "prevalence in the training set"


def _development(frozen: FrozenModel, *, is_fitted: bool) -> Iterator[str]:
    how = "It had been developed" if is_fitted else "Its cut-off had been set"
    yield (
        f"{how} with medbench {frozen.version} in {frozen.dataset}"
        f" ({counted(frozen.n_rows, 'record')})."
    )
    if frozen.recalibrated_on:
        yield f"Its risks and cut-off had then been recalibrated in {frozen.recalibrated_on}."
    yield "Its preparation of the data, its parameters and its cut-off were applied unchanged."
