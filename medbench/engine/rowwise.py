"""Runs leading steps that learn nothing from other rows, such as `hog`, once for all splits."""

from contextlib import suppress
from dataclasses import replace
from itertools import takewhile
from time import perf_counter

from medbench.core.errors import FitError
from medbench.core.samples import Samples
from medbench.engine.task import Task, one_thread
from medbench.reducers.chain import fit_chain
from medbench.spec.building import build_reducer
from medbench.spec.experiment import Step


class RowwiseSteps:
    def __init__(self) -> None:
        self._outputs: dict[tuple[int, str], tuple[Samples, float] | None] = {}

    def apply(self, data: Samples, task: Task) -> tuple[Samples, Task]:
        """The data after the task's leading row-wise steps, and the task without them."""
        steps = tuple(takewhile(_is_rowwise, task.steps))
        if (key := (id(data), repr(steps))) not in self._outputs:
            self._outputs[key] = _transformed(data, steps) if steps else None
        if (output := self._outputs[key]) is None:
            return data, task
        return output[0], replace(task, steps=task.steps[len(steps) :], rowwise_seconds=output[1])


def _is_rowwise(step: Step) -> bool:
    return not step.is_plugin and not step.tune and build_reducer(step, 0).rowwise


def _transformed(data: Samples, steps: tuple[Step, ...]) -> tuple[Samples, float] | None:
    # After an error each task meets it again, and its cells report it.
    with suppress(FitError), one_thread():
        start = perf_counter()
        chain, output = fit_chain([build_reducer(step, 0) for step in steps], data)
        # An imputer that was put in ahead of such a step does learn from other rows.
        if len(chain.steps) == len(steps):
            return output, perf_counter() - start
    return None
