"""What a saved model asks of new rows: which columns, and what it expects of them."""

from dataclasses import replace

import numpy as np

from medbench.core.arrays import Ints
from medbench.core.samples import Columns, Samples
from medbench.data.checks.copies import row_hashes
from medbench.data.checks.expected import Expected
from medbench.engine.keys import digest, fingerprints
from medbench.engine.needed_columns import needed_columns, scaled_range, takes_any_scale
from medbench.engine.pipeline import Pipeline
from medbench.storage.development import Checksums
from medbench.storage.saved_model import SavedModel


def needed_by(pipeline: Pipeline, columns: Columns) -> tuple[Ints, Columns]:
    """The positions of the columns that it reads, and those columns."""
    if columns.image_shape is not None:
        return np.arange(len(columns)), columns
    needed = needed_columns(pipeline, len(columns))
    return needed, columns.take(needed)


def expected_by(saved: SavedModel, needed: Ints) -> Expected:
    if saved.training is not None:
        return Expected.of(saved.training, needed, any_scale=takes_any_scale(saved.pipeline))
    n_rows = saved.provenance.n_rows
    floor, ceiling = scaled_range(saved.pipeline, len(saved.columns), n_rows)
    return Expected.within(n_rows, floor[needed], ceiling[needed])


def narrowed(data: Samples, pipeline: Pipeline) -> Samples:
    needed, columns = needed_by(pipeline, data.columns)
    if len(needed) == len(data.columns):
        return data
    return replace(data, X=data.X[:, needed], columns=columns)


def checksums(data: Samples, *tables: str) -> Checksums:
    """`data` holds the needed columns alone."""
    # Single precision, since saving a table again may change its last digits.
    with np.errstate(over="ignore"):
        hashes = row_hashes(data.X.astype(np.float32).astype(np.float64))
    # Two small cohorts can match on a few coarse columns, but hardly on their labels as well.
    rows = digest(np.sort(hashes + data.y))
    return Checksums(tables=tables, rows=rows, columns=fingerprints(data))
