"""The user's columns that a fitted pipeline reads, and whether their scale matters."""

from dataclasses import replace

import numpy as np

from medbench.core.arrays import Ints
from medbench.core.protocols import Selects
from medbench.core.samples import Columns, Samples
from medbench.engine.pipeline import Pipeline
from medbench.reducers.tracing import sources, traceable


def takes_any_scale(pipeline: Pipeline) -> bool:
    """Whether each row is ranked or normalised before anything depends on its scale."""
    steps = pipeline.steps
    return len(traceable(steps, whole_row=True)) > len(traceable(steps))


def needed_by(pipeline: Pipeline, columns: Columns) -> tuple[Ints, Columns]:
    """The positions of the columns that the pipeline reads, and those columns."""
    if columns.image_shape is not None:
        return np.arange(len(columns)), columns
    steps, model = pipeline.steps, pipeline.model
    # Only selectors that come before any step that mixes the columns can spare one.
    apart = traceable(steps)
    needed = sources(apart, len(columns))
    if steps and len(apart) == len(steps) and isinstance(model, Selects):
        used = np.isin(steps[-1].columns_.names, model.selection())
        needed = needed[used] if used.any() else needed
    return np.unique(needed), columns.take(np.unique(needed))


def narrowed(data: Samples, pipeline: Pipeline) -> Samples:
    needed, columns = needed_by(pipeline, data.columns)
    if len(needed) == len(data.columns):
        return data
    return replace(data, X=data.X[:, needed], columns=columns)
