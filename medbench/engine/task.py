"""A task: one split and one reducer with its pending models. It is a pure function."""

import warnings
from collections.abc import Callable
from contextlib import AbstractContextManager
from dataclasses import dataclass, replace
from functools import cache, partial
from time import perf_counter
from typing import Any, NamedTuple

import numpy as np
from threadpoolctl import ThreadpoolController

from medbench.core.arrays import Floats, Ints, taken
from medbench.core.errors import MedbenchError
from medbench.core.outcome import Outcome
from medbench.core.plugin_loading import plugin_class
from medbench.core.protocols import Converges, Selects, Staged
from medbench.core.samples import Samples
from medbench.core.truth import Truth
from medbench.engine.pipeline import Pipeline
from medbench.engine.schemes import Split
from medbench.engine.seeds import Purpose, fit_seed, generator
from medbench.engine.shuffling import ShuffledRows, shuffled_fit
from medbench.engine.training import Fitted, Settings, Trainer
from medbench.records.fits import Failure, FitResult, TaskResult
from medbench.reducers.chain import Chain, fit_chain
from medbench.spec.building import build_reducer
from medbench.spec.experiment import ModelEntry, Step
from medbench.stats.aggregation import representatives, with_unlabelled

# Predicting every row of a large training set can cost more than the fit and the test.
_MAX_ROWS_FOR_TRAIN_ACCURACY = 5_000


class Ahead(NamedTuple):
    """What the leading steps that ran once for the whole dataset leave for each task to report."""

    seconds: float = 0.0
    notes: tuple[str, ...] = ()
    error: str | None = None


@dataclass(frozen=True, eq=False)
class Task:
    split: Split
    outcome: Outcome
    labelled: float
    steps: tuple[Step, ...]
    leaky: bool
    # Each model with the key of its result. A split without test rows asks for explanations.
    models: tuple[tuple[str, ModelEntry], ...]
    settings: Settings
    # Under `aggregate`, each row's patient.
    patients: Ints | None = None
    ahead: Ahead = Ahead()  # noqa: RUF009
    # For importance: how many times each feature is shuffled among the test rows, which may be 0.
    shuffles: int | None = None

    @property
    def all_steps(self) -> tuple[Step, ...]:
        return (*self.steps, *(entry.step for _, entry in self.models))


@cache
def _controller(plugins: frozenset[tuple[str, str | None, bool]]) -> Any:
    # A controller knows only the libraries that were loaded before it. And no import should count
    # towards the first fit's time.
    import scipy.linalg
    import scipy.special  # noqa: F401

    for dotted, folder, is_named in plugins:
        if is_named:
            plugin_class(dotted, folder=folder)
    return ThreadpoolController()


def one_thread(*steps: Step) -> AbstractContextManager[Any]:
    """Holds BLAS to one thread, so that neither times nor results depend on the core count."""
    plugins = frozenset((x.name, x.folder, x.given is None) for x in steps if x.is_plugin)
    limiter: AbstractContextManager[Any] = _controller(plugins).limit(limits=1)
    return limiter


def run_task(data: Samples, task: Task) -> dict[str, TaskResult]:
    if task.ahead.error is not None:
        return {key: Failure(task.ahead.error) for key, _ in task.models}
    # Workers get memory maps, and that subclass slows every small operation.
    data = replace(data, X=np.asarray(data.X), y=np.asarray(data.y))
    with one_thread(*task.all_steps):
        runner = cache(partial(_SplitRunner, data, task))
        return {key: _guarded(runner, entry) for key, entry in task.models}


def _guarded(runner: Callable[[], "_SplitRunner"], entry: ModelEntry) -> TaskResult:
    """Runs one model, and turns any error into a result so that the other cells go on."""
    with warnings.catch_warnings(record=True) as caught:
        try:
            result = runner().run(entry)
        except MedbenchError as error:
            return Failure(str(error))
        except Exception as error:
            return Failure(f"{type(error).__name__}: {error}")
    if isinstance(result, FitResult):
        result.notes.extend({str(x.message).strip().partition("\n")[0]: None for x in caught})
    return result


class _SplitRunner:
    def __init__(self, data: Samples, task: Task) -> None:
        split, seed, steps = task.split, task.settings.seed, task.steps
        self.task, self.leaky_reducer, self.shared_seconds = task, Chain(), task.ahead.seconds
        outcome = task.outcome if split.donors is None else task.outcome.take(split.donors)
        if task.leaky:
            reducers, start = [build_reducer(step, seed) for step in steps], perf_counter()
            self.leaky_reducer = fit_chain(reducers, outcome.for_fitting(data).take(split.pool))[0]
            data, steps = self.leaky_reducer.transform_samples(data), ()
            self.shared_seconds += perf_counter() - start
        train = split.train(data)
        outcome = outcome.take(train)
        if task.labelled < 1:
            rng = generator(seed, Purpose.HIDE, split.repeat, split.fold)
            outcome = outcome.with_labels_hidden(task.labelled, rng)
        seed, patients = fit_seed(seed, split.repeat, split.fold), taken(task.patients, train)
        self.trainer = Trainer(data.take(train), outcome, steps, task.settings, seed, patients)
        rows = with_unlabelled(split.test, task.patients, task.outcome.known)
        self.test, self.patients = data.take(rows), taken(task.patients, rows)

    def run(self, entry: ModelEntry) -> TaskResult:
        fitted, trainer = self.trainer.fit(entry), self.trainer
        if not len(self.test):
            return fitted.explanation()
        if (shuffles := self.task.shuffles) is None:
            return self._tested(fitted)
        test, outcome = self.task.split.test, self.task.outcome
        kept: Ints = np.arange(len(test))
        if self.patients is not None:
            kept = representatives(outcome.y[test], outcome.positive, self.patients[kept])
        held_out = ShuffledRows(self.test.X, test[kept], kept, self.patients)
        return shuffled_fit(fitted.pipeline, trainer.data, held_out, shuffles, trainer.seed)

    def _tested(self, fitted: Fitted) -> FitResult:
        task, split = self.task, self.task.split
        pipeline, model, start = fitted.pipeline, fitted.pipeline.model, perf_counter()
        X = pipeline.prepare(self.test.X)
        prepare_seconds = perf_counter() - start
        result = pipeline.test(X, self.test.columns, self.patients, len(split.test))
        if split.is_nested or split.donors is not None:
            return replace(result, donors=taken(split.donors, split.test))
        reducer = self.leaky_reducer if task.leaky else pipeline.reducer
        selected = reducer.selection()
        if isinstance(model, Selects) and not model.is_constant:
            selected, result = model.selection(), replace(result, model_selects=True)
        return replace(
            result if model.is_constant else _with_iterations(result, pipeline, X),
            train_accuracy=_train_accuracy(fitted),
            fit_seconds=fitted.fit_seconds,
            tune_seconds=fitted.tune_seconds,
            reduce_seconds=fitted.reduce_seconds + self.shared_seconds + prepare_seconds,
            chosen=fitted.chosen,
            cut_off=pipeline.cut_off(task.outcome.positive),
            selected=None if selected is None else selected.tolist(),
            notes=[*task.ahead.notes, *reducer.notes(), *model.notes_],
        )


def _train_accuracy(fitted: Fitted) -> float:
    rows, pipeline = fitted.rows.labelled(), fitted.pipeline
    if (scores := pipeline.model.training_outputs()) is None:
        if len(rows) > _MAX_ROWS_FOR_TRAIN_ACCURACY:
            rng = np.random.default_rng(0)
            rows = rows.take(rng.choice(len(rows), _MAX_ROWS_FOR_TRAIN_ACCURACY, replace=False))
        scores = pipeline.model.outputs(rows.X)
    weights: Floats = np.ones(len(rows))
    if rows.times is not None:
        weights = rows.times.weights() if rows.weights is None else rows.weights
    return Truth(rows.y, weights, rows.n_classes).accuracy(pipeline.decision(scores)[0])


def _with_iterations(result: FitResult, pipeline: Pipeline, X: Floats) -> FitResult:
    model = pipeline.model
    codes = pipeline.numbering.to_dataset(model.present_).astype(np.int16)
    staged = (
        model.staged_predictions(X[: len(result.y_pred)]) if isinstance(model, Staged) else None
    )
    return replace(
        result,
        curve=model.curve().astype(np.float32) if isinstance(model, Converges) else None,
        staged=None if staged is None else codes[staged],
    )
