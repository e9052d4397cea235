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

from medbench.core.arrays import Floats, Ints
from medbench.core.errors import MedbenchError
from medbench.core.plugin import plugin_class
from medbench.core.protocols import Converges, Explains, Staged
from medbench.core.samples import UNLABELLED, Samples
from medbench.core.splitting import hide_labels
from medbench.core.state import encode
from medbench.engine.records import Outcome
from medbench.engine.schemes import Split
from medbench.engine.seeds import Purpose, fit_seed, generator
from medbench.engine.training import Fitted, Settings, Trainer
from medbench.reducers.chain import Chain, learn_chain
from medbench.spec.experiment import ModelEntry, Step
from medbench.spec.methods import build_reducer

# Predicting every row of a large training set can cost more than the fit and the test.
_MOST_ROWS_FOR_TRAIN_ACCURACY = 5_000


@dataclass(frozen=True, eq=False)
class Task:
    split: Split
    labelled: float
    steps: tuple[Step, ...]
    leaky: bool
    # Each model with the key of its outcome. A split without test rows asks for explanations.
    models: tuple[tuple[str, ModelEntry], ...]
    settings: Settings
    # The time of the leading steps that ran once for the whole dataset.
    lead_seconds: float = 0.0


class Result(NamedTuple):
    key: str
    ok: bool
    outcome: bytes


@cache
def _controller(plugins: tuple[str, ...]) -> Any:
    # A controller knows only the libraries that were loaded before it.
    import scipy.linalg  # noqa: F401

    for dotted in plugins:
        plugin_class(dotted)
    return ThreadpoolController()


def one_thread(*steps: Step) -> AbstractContextManager[Any]:
    """Makes times comparable, and results independent of the machine's core count."""
    plugins = tuple(sorted({step.name for step in steps if "." in step.name}))
    limiter: AbstractContextManager[Any] = _controller(plugins).limit(limits=1)
    return limiter


def run_task(data: Samples, task: Task) -> list[Result]:
    # Workers get memory maps, and that subclass slows every small operation.
    y = data.y if task.split.shuffled is None else task.split.shuffled
    data = replace(data, X=np.asarray(data.X), y=np.asarray(y))
    with one_thread(*task.steps, *(entry.step for _, entry in task.models)):
        session = cache(partial(_Session, data, task))
        outcomes = [(key, _guarded(session, entry)) for key, entry in task.models]
    return [Result(key, not outcome.error, encode(outcome)) for key, outcome in outcomes]


def _guarded(session: Callable[[], "_Session"], entry: ModelEntry) -> Outcome:
    """One cell's failure must not stop the others."""
    with warnings.catch_warnings(record=True) as caught:
        try:
            outcome = session().outcome(entry)
        except MedbenchError as error:
            return Outcome(error=str(error))
        except Exception as error:
            return Outcome(error=f"{type(error).__name__}: {error}")
    outcome.notes.extend({str(x.message).strip().partition("\n")[0]: None for x in caught})
    return outcome


class _Session:
    def __init__(self, data: Samples, task: Task) -> None:
        split, seed, steps = task.split, task.settings.seed, task.steps
        own_seed = fit_seed(seed, split.repeat, split.fold)
        self.task, self.leak, self.lead_seconds = task, Chain(), task.lead_seconds
        if task.leaky:
            start = perf_counter()
            reducers = [build_reducer(step, seed) for step in steps]
            self.leak = learn_chain(reducers, data.take(split.pool))[0]
            data, steps = self.leak.carry(data), ()
            self.lead_seconds += perf_counter() - start
        train = data.take(split.train(data))
        if task.labelled < 1:
            rng = generator(seed, Purpose.HIDE, split.repeat, split.fold)
            train = replace(train, y=hide_labels(train.y, task.labelled, rng))
        self.trainer = Trainer(train, steps, task.settings, own_seed)
        self.test_X: Floats = data.X[split.test]
        self.test_y: Ints = data.y[split.test]

    def outcome(self, entry: ModelEntry) -> Outcome:
        fitted = self.trainer.fit(entry)
        pipeline, model = fitted.pipeline, fitted.pipeline.model
        if not len(self.test_y):
            return Outcome(chosen=fitted.chosen, artifacts=_explanation(fitted))
        start = perf_counter()
        prepared = pipeline.prepare(self.test_X)
        middle = perf_counter()
        predicted, scores = pipeline.decide(prepared)
        figures = fitted.seconds | {"predict_seconds": perf_counter() - middle}
        figures["reduce_seconds"] += self.lead_seconds + middle - start
        if self.task.split.shuffled is not None:
            return Outcome(truth=self.test_y, predicted=predicted, scores=scores)
        reducer = self.leak if self.task.leaky else pipeline.reducer
        columns = reducer.steps[-1].columns_ if reducer.steps else self.trainer.data.columns
        figures |= {"train_accuracy": _train_accuracy(fitted), "n_features": len(columns)}
        if not model.is_constant and (size := model.size()) is not None:
            figures["model_size"] = size
        selected = reducer.selection()
        return Outcome(
            truth=self.test_y,
            predicted=predicted,
            scores=scores,
            probabilities=pipeline.gives_probabilities,
            figures=figures,
            chosen=fitted.chosen,
            selected=None if selected is None else selected.tolist(),
            notes=[*reducer.notes(), *model.notes_],
            artifacts={} if model.is_constant else _histories(model, prepared),
        )


def _train_accuracy(fitted: Fitted) -> float:
    rows, pipeline = fitted.rows, fitted.pipeline
    if (scores := pipeline.model.training_outputs()) is not None:
        return float(np.mean(pipeline.decide_from(scores)[0] == rows.y))
    known = np.flatnonzero(rows.y != UNLABELLED)
    if len(known) > _MOST_ROWS_FOR_TRAIN_ACCURACY:
        known = np.random.default_rng(0).choice(known, _MOST_ROWS_FOR_TRAIN_ACCURACY, replace=False)
    if len(known) < len(rows):
        rows = rows.take(known)
    return float(np.mean(pipeline.decide(rows.X)[0] == rows.y))


def _histories(model: Any, prepared: Floats) -> dict[str, Any]:
    artifacts: dict[str, Any] = {}
    present = model.present_
    if isinstance(model, Converges):
        artifacts["curve"] = model.curve().astype(np.float32)
    if isinstance(model, Staged) and (staged := model.staged_predictions(prepared)) is not None:
        artifacts["staged"] = present[staged].astype(np.int16)
    return artifacts


def _explanation(fitted: Fitted) -> dict[str, Any]:
    model = fitted.pipeline.model
    if model.is_constant or not isinstance(model, Explains):
        return {}
    rows, present = fitted.rows.compacted()
    return {"present": present, **model.explain(rows)}
