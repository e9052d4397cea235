"""Runs leading steps that learn nothing from other rows, such as `hog`, once for all splits."""

from contextlib import suppress
from dataclasses import replace
from itertools import takewhile
from time import perf_counter

from medbench.core.errors import FitError, MedbenchError
from medbench.core.samples import Samples
from medbench.engine.embedding import embedded
from medbench.engine.task import Ahead, Task, one_thread
from medbench.reducers.chain import fit_chain
from medbench.spec.building import build_reducer
from medbench.spec.experiment import Step


class RowwiseSteps:
    def __init__(self, threads: int | None = None) -> None:
        self._threads = threads
        # The output, the count of steps that gave it, and what they leave to report.
        self._outputs: dict[tuple[int, str], tuple[Samples, int, Ahead]] = {}

    def apply(self, data: Samples, task: Task) -> tuple[Samples, Task]:
        """The data after the task's leading row-wise steps, and the task without them."""
        steps = tuple(takewhile(_is_rowwise, task.steps))
        if (key := (id(data), repr(steps))) not in self._outputs:
            self._outputs[key] = self._transformed(data, steps)
        output, count, ahead = self._outputs[key]
        return output, replace(task, steps=task.steps[count:], ahead=ahead)

    def _transformed(self, data: Samples, steps: tuple[Step, ...]) -> tuple[Samples, int, Ahead]:
        try:
            network, data, left = embedded(data, steps, self._threads)
        except MedbenchError as error:
            # Tasks cannot meet this error for themselves, since they have no original images.
            return replace(data, originals=None), 0, Ahead(error=str(error))
        # The network is not trained here, and its time would only tell what was in the cache.
        start = perf_counter()
        # After any other error each task meets it again, and its cells report it.
        with suppress(FitError), one_thread():
            chain, output = fit_chain([build_reducer(step, 0) for step in left], data)
            # An imputer that was put in ahead of such a step does learn from other rows.
            if len(chain.steps) == len(left):
                data, left = output, ()
        notes = () if network is None else tuple(network.notes_)
        count = len(steps) - len(left)
        return data, count, Ahead(perf_counter() - start, notes) if count else Ahead()


def _is_rowwise(step: Step) -> bool:
    return not step.is_plugin and not step.tune and build_reducer(step, 0).rowwise
