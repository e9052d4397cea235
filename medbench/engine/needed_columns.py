"""The former home of `Pipeline.needed`."""

from medbench.core.arrays import Ints
from medbench.core.samples import Columns
from medbench.engine.pipeline import Pipeline


def needed_by(pipeline: Pipeline, columns: Columns) -> tuple[Ints]:
    return (pipeline.needed(columns),)
