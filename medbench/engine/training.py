"""Fits pipelines to one training set, sharing a reducer's work among its models."""

from collections import defaultdict
from copy import copy
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import product
from time import perf_counter
from typing import NamedTuple

import numpy as np

from medbench.core.arrays import Floats, Ints, taken
from medbench.core.classifier import Classifier
from medbench.core.gaps import Gaps
from medbench.core.grid_scores import grid_scores
from medbench.core.method import Needs
from medbench.core.options import Options
from medbench.core.outcome import Outcome
from medbench.core.protocols import Explains
from medbench.core.reducer import Reducer
from medbench.core.samples import Samples
from medbench.core.splitting import Fold, count_units, kfold
from medbench.core.truth import Truth
from medbench.engine.decisions import DecisionPlan, HeldOut
from medbench.engine.pipeline import Pipeline
from medbench.engine.seeds import Purpose, generator
from medbench.engine.tuning import losses
from medbench.records.fits import Explanation
from medbench.reducers.chain import Chain, fit_chain, preparation
from medbench.reducers.rare_values import RareValues
from medbench.reducers.tracing import mixes_gaps, traced_gaps
from medbench.spec.building import build_model, build_reducer, existing_model
from medbench.spec.experiment import CV, DEFAULT_INNER_FOLDS, Experiment, ModelEntry, Step
from medbench.stats.aggregation import Aggregate, Merge, with_unlabelled


@dataclass(frozen=True)
class Settings:
    seed: int
    metric: str
    inner: int | None
    robust: bool = False
    aggregate: Aggregate | None = None
    # The fit is the one that `fit` would save, so it must hold no exact range.
    is_final: bool = False


class Stage(NamedTuple):
    chain: Chain
    output: Samples
    seconds: float


class Fitted(NamedTuple):
    pipeline: Pipeline
    # The training rows as the model saw them, in its class codes.
    rows: Samples
    chosen: Options
    fit_seconds: float
    tune_seconds: float
    reduce_seconds: float

    def explanation(self) -> Explanation:
        """The model's boxes, rules or tree, if it has any."""
        model, (rows, present) = self.pipeline.model, self.rows.compacted()
        parts = model.explain(rows) if isinstance(model, Explains) and not model.is_constant else []
        return Explanation(self.pipeline.numbering.to_dataset(present), parts)


def training_settings(experiment: Experiment, cv: CV, aggregate: Aggregate | None) -> Settings:
    robust = experiment.prepare == "robust"
    return Settings(
        experiment.seed, experiment.metric, cv.inner, robust, aggregate, cv.scheme == "fixed"
    )


def is_tuned(steps: tuple[Step, ...], entry: ModelEntry) -> bool:
    return any(step.tune for step in (*steps, entry.step))


class Trainer:
    """Fits models to one training set. It holds no test row, so nothing here can see one."""

    def __init__(
        self,
        data: Samples,
        outcome: Outcome,
        steps: tuple[Step, ...],
        settings: Settings,
        seed: int,
        patients: Ints | None = None,
    ) -> None:
        self.patients = patients
        self.numbering = outcome.model_numbering()
        self.outcome = outcome.renumbered(self.numbering)
        data = self.outcome.for_fitting(data)
        rare = RareValues(pools=settings.robust).fit_samples(data)
        self._first = Chain(() if rare.is_idle else (rare,))
        self._unpooled, self.data = data, self._first.transform_samples(data)
        self.steps, self.settings, self.seed = steps, settings, seed
        self.variants = list(product(*(step.choices(settings.seed) for step in steps)))
        self._reduced: dict[int, Stage] = {}
        self._prepared: dict[tuple[int, Needs], Stage] = {}
        self._inner_reducers: dict[tuple[int, int], Chain] = {}

    def fit(self, entry: ModelEntry) -> Fitted:
        if self._first.steps and existing_model(entry) is not None:
            # An equation's term for a level holds however few of these patients have it.
            trainer = copy(self)
            trainer.data, trainer._first = self._unpooled, Chain()
            trainer._reduced, trainer._prepared = {}, {}
            return trainer.fit(entry)
        notes: list[str] = []
        variant, choice = 0, entry.step.choices(self.settings.seed)[0]
        plan = self._plan(entry, model := build_model(entry.step, self.seed, choice))
        start = perf_counter()
        searches = plan.searches_balance and count_units(self.data.y, self.data.groups) > 1
        searches |= plan.needs_held_out or self.patients is not None
        if is_tuned(self.steps, entry) or searches:
            variant, choice, scores = self._tune(entry, notes)
            model = build_model(entry.step, self.seed, choice)
            decision, merge = self._held_out.decisions(self._plan(entry, model), scores)
            tune_seconds = perf_counter() - start
        else:
            decision, merge, tune_seconds = plan.fit(None, None), None, 0.0
        reduced, prepared = self._stages(variant, _needs(model, entry))
        rows = _weighted(prepared.output, model, entry)
        if model.needs.gaps and mixes_gaps(self.data, reduced.chain.steps):
            notes.append("a reducer mixes the columns, so missing values were imputed only once")
        start = perf_counter()
        model.fit_samples(rows)
        seconds = perf_counter() - start, tune_seconds, reduced.seconds + prepared.seconds
        model.notes_ += notes
        chosen = {
            f"{step.name}.{key}": value
            for step, values in zip(self.steps, self.variants[variant], strict=True)
            for key, value in values.items()
        }
        chosen |= choice | ({} if model.is_constant else model.chosen())
        if (cut := (merge or decision).cut) is not None:
            chosen |= {"threshold": cut[1]}
        reducer = Chain((*self._first.steps, *reduced.chain.steps))
        pipeline = Pipeline(
            reducer, prepared.chain, model, self.numbering, *decision, merge, plan.ignores_weights
        )
        return Fitted(pipeline, rows, chosen, *seconds)

    def _plan(self, entry: ModelEntry, model: Classifier) -> DecisionPlan:
        return DecisionPlan(entry, model, self.settings.metric, self._truth)

    @cached_property
    def _truth(self) -> Truth:
        return self.outcome.for_deciding(self.data).take(self.data.known)

    def _fit_reducer(self, variant: int, data: Samples) -> Stage:
        values = zip(self.steps, self.variants[variant], strict=True)
        # Building one may import it, which is no part of its time.
        reducers, start = [build_reducer(x, self.seed, y) for x, y in values], perf_counter()
        chain, output = fit_chain(reducers, data)
        return Stage(chain, output, perf_counter() - start)

    def _preparation(self, needs: Needs, data: Samples) -> list[Reducer]:
        robust = self.settings.robust
        return preparation(
            needs, data.columns, robust=robust, rounded=robust and self.settings.is_final
        )

    def _stages(self, variant: int, needs: Needs) -> tuple[Stage, Stage]:
        if variant not in self._reduced:
            self._reduced[variant] = self._fit_reducer(variant, self.data)
        reduced = self._reduced[variant]
        if (variant, needs) not in self._prepared:
            start = perf_counter()
            rows = reduced.output.with_the_censored() if needs.times else reduced.output
            usable = rows.known | needs.unlabelled
            rows = rows if needs.unlabelled else rows.labelled()
            chain, output = fit_chain(self._preparation(needs, rows), rows, spares=False)
            if gaps := self._gaps(needs, reduced.chain, chain):
                output = replace(output, gaps=gaps.take(usable))
            self._prepared[variant, needs] = Stage(chain, output, perf_counter() - start)
        return reduced, self._prepared[variant, needs]

    def _gaps(self, needs: Needs, reducer: Chain, preparing: Chain) -> Gaps | None:
        if not needs.gaps or self.data.columns.complete:
            return None
        return traced_gaps(self.data.X, (*reducer.steps, *preparing.steps))

    @cached_property
    def _folds(self) -> list[Fold]:
        count = self.settings.inner or DEFAULT_INNER_FOLDS
        folds = kfold(self.data.y, self.data.groups, count, generator(self.seed, Purpose.INNER))
        known = self.data.known
        return [x._replace(test=with_unlabelled(x.test, self.patients, known)) for x in folds]

    @cached_property
    def _held_out(self) -> HeldOut:
        tested, positive = np.concatenate([x.test for x in self._folds]), self.outcome.positive
        known = self.data.known[tested]
        truth = self.outcome.for_deciding(self.data).take(tested[known])
        merge = None if (rule := self.settings.aggregate) is None else Merge(rule, positive)
        return HeldOut(truth, known, merge, taken(self.patients, tested))

    def _tune(self, entry: ModelEntry, notes: list[str]) -> tuple[int, Options, Floats]:
        """The best reducer variant and model options, with their out-of-fold scores."""
        choices = entry.step.choices(self.settings.seed)
        fold = np.arange(len(self._folds)).repeat([len(x.test) for x in self._folds])
        models = [build_model(entry.step, self.seed, choice) for choice in choices]
        alike: dict[Needs, list[int]] = defaultdict(list)
        for index, model in enumerate(models):
            alike[_needs(model, entry)].append(index)
        batches = list(product(range(len(self.variants)), alike.items()))
        leaders, failures = [], []
        while batches:
            variant, (needs, indices) = batches.pop()
            try:
                scores = self._out_of_fold([models[x] for x in indices], needs, variant, entry)
            except ValueError as error:
                # One value that these rows cannot take should not cost the whole cell.
                failures.append(error)
                batches += [(variant, (needs, [x])) for x in indices if len(indices) > 1]
                continue
            plans = [self._plan(entry, models[x]) for x in indices]
            of_each = losses(plans, scores, self._held_out, fold)
            best = of_each.index(min(of_each))
            leaders.append(((of_each[best], variant, indices[best]), scores[best].copy()))
        if not leaders:
            raise failures[0]
        ((loss, _), variant, index), held_out = min(leaders, key=lambda leader: leader[0])
        if failures:
            notes.append("tuning left out values that could not be fitted")
        if np.isinf(loss) and len(choices) * len(self.variants) > 1:
            notes.append(f"tuning used balanced accuracy: {self.settings.metric} was undefined")
        return variant, choices[index], held_out

    def _out_of_fold(
        self, models: list[Classifier], needs: Needs, variant: int, entry: ModelEntry
    ) -> Floats:
        """Each model's held-out scores. Every step is refitted inside each inner fold."""
        data = self.data.with_the_censored() if needs.times else self.data
        usable = data.known | needs.unlabelled
        folds = [Fold(fold.train[usable[fold.train]], fold.test) for fold in self._folds]
        data = _weighted(data, models[0], entry)
        if not self.steps and not self._preparation(needs, data):
            return np.concatenate(grid_scores(models, data, folds), axis=1)
        scores = []
        for index, fold in enumerate(folds):
            reduced = (reducer := self._inner_reducer(variant, index)).transform_samples(data)
            steps = self._preparation(needs, reduced)
            chain = fit_chain(steps, reduced.take(fold.train), spares=False)[0]
            rows = replace(chain.transform_samples(reduced), gaps=self._gaps(needs, reducer, chain))
            scores += grid_scores(models, rows, [fold])
        return np.concatenate(scores, axis=1)

    def _inner_reducer(self, variant: int, fold: int) -> Chain:
        if self.steps and (variant, fold) not in self._inner_reducers:
            rows = self.data.take(self._folds[fold].train)
            self._inner_reducers[variant, fold] = self._fit_reducer(variant, rows).chain
        return self._inner_reducers.get((variant, fold), Chain())


def _needs(model: Classifier, entry: ModelEntry) -> Needs:
    return replace(model.needs, scale=entry.scale or model.needs.scale, weights=False)


def _weighted(data: Samples, model: Classifier, entry: ModelEntry) -> Samples:
    if entry.class_weight:
        return data.with_classes_balanced()
    return data if data.weights is None or model.needs.weights else replace(data, weights=None)
