"""Which of the user's columns a fitted pipeline reads, and on what scale."""

import numpy as np

from medbench.core.arrays import Floats, Ints
from medbench.core.protocols import Selects
from medbench.engine.pipeline import Pipeline
from medbench.reducers.tracing import derivations, sources, traceable


def needed_columns(pipeline: Pipeline, width: int) -> Ints:
    """Those left by the selectors that come before any step that mixes columns."""
    steps, model = pipeline.steps, pipeline.model
    apart = traceable(steps)
    needed = sources(apart, width)
    if steps and len(apart) == len(steps) and isinstance(model, Selects):
        used = np.isin(steps[-1].columns_.names, model.selection())
        needed = needed[used] if used.any() else needed
    return np.unique(needed)


def takes_any_scale(pipeline: Pipeline) -> bool:
    """Each row is ranked or normalised before anything depends on its scale."""
    steps = pipeline.steps
    return len(traceable(steps, whole_row=True)) > len(traceable(steps))


def scaled_range(pipeline: Pipeline, width: int, n_rows: int) -> tuple[Floats, Floats]:
    """Limits that no training value passed, judging by the scaling alone; else NaN.

    None of n values lies more than √n standard deviations from their mean.
    """
    limits, n_sds = np.full((2, width), np.nan), max(10, np.sqrt(n_rows))
    for derivation in derivations(traceable(pipeline.steps), width):
        bare, origin, unit = derivation.unscaled()
        if derivation.kind == "value" and derivation.operations and not bare.operations and unit:
            limits[:, derivation.source] = origin - n_sds * unit, origin + n_sds * unit
    return limits[0], limits[1]
