"""A whole fitted pipeline in one file of arrays and JSON."""

from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

import numpy as np

from medbench.core.arrays import Ints
from medbench.core.errors import MedbenchError
from medbench.core.files import write_atomically
from medbench.core.findings import Finding
from medbench.core.glossary import Glossary
from medbench.core.options import Options
from medbench.core.privacy import RARE, numbered_level
from medbench.core.samples import Columns
from medbench.core.state import Saved
from medbench.data.alignment import Alignment
from medbench.data.checksums import Checksums
from medbench.data.schema import FileLayout
from medbench.data.training_summary import TrainingSummary
from medbench.engine.embedding import without_network
from medbench.engine.pipeline import Pipeline
from medbench.models.hyperbox.explanation import BoxRules
from medbench.records.run import Environment, cell_name
from medbench.reducers.rare_values import RareValues
from medbench.spec.experiment import ModelEntry, ReducerEntry
from medbench.stats.aggregation import Aggregate
from medbench.storage.codec import FormatError, build, encode, unpack
from medbench.storage.development import Development
from medbench.storage.upgrades import upgraded

FORMAT = 4

_MAGIC = b"medbench model "


@dataclass(frozen=True, kw_only=True, eq=False)
class Provenance(Saved, tag="provenance"):
    dataset: str
    overview: str
    n_rows: int
    findings: list[Finding]
    reducer: ReducerEntry
    model: ModelEntry
    chosen: Options
    environment: Environment


@dataclass(frozen=True, kw_only=True, eq=False)
class SavedModel(Saved, tag="saved_model"):
    pipeline: Pipeline
    columns: Columns
    classes: tuple[str, ...]
    layout: FileLayout
    provenance: Provenance
    training: TrainingSummary
    development: Development
    rules: BoxRules | None = None
    # The training cohort, and any on which it was recalibrated.
    fitted_to: tuple[Checksums, ...] = ()
    recalibrated_on: str | None = None
    # What each command that uses the model must say of it.
    caveats: tuple[Finding, ...] = ()
    # Under `align`, the scale to which new rows are moved.
    alignment: Alignment | None = None

    @property
    def title(self) -> str:
        """What it is, in words that stay the same when it is fitted again."""
        about = self.provenance
        updated = f", and recalibrated on {self.recalibrated_on}" if self.recalibrated_on else ""
        return f"{cell_name(about.reducer, about.model)}, trained on {about.dataset}{updated}"

    @property
    def glossary(self) -> Glossary:
        return self.development.glossary

    @cached_property
    def needed(self) -> Ints:
        """The positions of the columns that it reads."""
        return self.pipeline.needed(self.columns)

    def __repr__(self) -> str:
        return f"<SavedModel: {self.title}>"

    def level_names(self, column: int) -> tuple[str, ...]:
        """A category's levels as a page may show them: the rare ones without their names."""
        names, common = self.columns.levels[column], self.training.levels.get(column)
        if common is None:
            return names
        pooled = any(isinstance(x, RareValues) and x.pools for x in self.pipeline.steps)
        return tuple(
            name if code in common.values else RARE if pooled else numbered_level(code)
            for code, name in enumerate(names)
        )

    @property
    def aggregate(self) -> Aggregate | None:
        return None if self.pipeline.merge is None else self.pipeline.merge.rule


def is_saved_model(path: Path) -> bool:
    with path.open("rb") as stream:
        return stream.read(len(_MAGIC)) == _MAGIC


def save_model(model: SavedModel, path: Path) -> None:
    write_atomically(path, b"%s%d\n" % (_MAGIC, FORMAT) + encode(model))


def load_model(path: Path) -> SavedModel:
    if not path.is_file() or not is_saved_model(path):
        raise MedbenchError(f"{path} is not a model that `medbench fit` saved.")
    heading, _, blob = path.read_bytes().partition(b"\n")
    version = int(digits) if (digits := heading.removeprefix(_MAGIC)[:9]).isdigit() else 0
    if version > FORMAT:
        raise MedbenchError(f"{path} has format {version}, from a newer medbench. Upgrade it.")
    try:
        tree = unpack(blob)
        model = build(tree if version == FORMAT else upgraded(tree, version), SavedModel)
        _try_one_row(model)
    except FormatError as error:
        raise MedbenchError(f"{path} is damaged: {error}.") from None
    return model


def _try_one_row(model: SavedModel) -> None:
    """Checks that the objects fit together, each having been checked alone."""
    network, pipeline = without_network(model.pipeline)
    columns = model.columns if network is None else network.columns_
    row = np.full((1, len(columns)), 0.0 if columns.complete else np.nan)
    try:
        scores = pipeline.predict(pipeline.prepare(row))[1]
    except (ValueError, LookupError, TypeError, AttributeError) as error:
        raise FormatError(f"its arrays do not fit together ({error})") from None
    if len(model.training.low) != len(model.columns):
        raise FormatError("its summary of training does not match its columns")
    if scores.shape != (1, len(model.classes)):
        raise FormatError("its scores do not match its classes")
