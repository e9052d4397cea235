"""The one way to read new rows: a test file's, and those given to a saved model."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, fields, replace
from typing import Any, Literal

import numpy as np

from medbench.core.arrays import Ints
from medbench.core.errors import DataError, suggestion
from medbench.core.names import matching
from medbench.core.samples import Columns
from medbench.core.state import Saved
from medbench.data.cells.text_values import MISSING, Coded, missing_spellings, recode
from medbench.data.columns.features import Features, match_features
from medbench.data.columns.images import image_features
from medbench.data.columns.labels import Labels, read_labels
from medbench.data.columns.missing import general_codes, respelled
from medbench.data.opening import open_table
from medbench.data.readers.grid import SAMPLE_COLUMN
from medbench.data.source import Codes, Matrix, Missing, Names, Source, all_codes
from medbench.data.table import Table

_ANNOTATION = re.compile(
    r"(?:[\W_]*(?:gene|probe|transcript|entrez|ensembl|refseq|exon|tx|id|symbol|name|title|type"
    r"|description|chr|chromosome|start|end|stop|position|strand|length|effective|width|gc|content"
    r"|gweight|gorder|mean|total|sum))+",
    re.IGNORECASE,
)


@dataclass(frozen=True, kw_only=True)
class FileLayout(Saved, tag="file_layout"):
    """The way that the training file was read, so that new files are read alike."""

    id: str | None
    group: str | None
    image: str | None
    missing: Missing
    exclude: dict[str, Names] | None
    transpose: bool
    duplicates: Literal["mean"] | None
    comment: str | None
    decimal: Literal[".", ","] | None
    width: int
    encoding: str | None
    # Whether DICOM images without units keep their stored values, and do not run from 0 to 1.
    unscaled_dicom: bool
    header: Literal[False] | None = None
    keep: Names = ()
    mixed_decimals: Names = ()
    detection_limits: Names = ()

    @classmethod
    def of(cls, source: Source, width: int, encoding: str | None = None) -> "FileLayout":
        # A gene matrix's columns of annotations are left out of new files too. Other exclusions
        # may name patients, and a model is made to be handed on.
        samples = source.id or SAMPLE_COLUMN
        excluded = (source.exclude or {}).get(samples, ()) if source.transpose else ()
        annotations = tuple(filter(_ANNOTATION.fullmatch, excluded))
        differing: dict[str, Any] = {
            "group": source.group_column,
            "exclude": {samples: annotations} if annotations else None,
            "width": width,
            "encoding": encoding,
            "unscaled_dicom": False,
            "header": False if source.header is False else None,
        }
        same = {x.name: getattr(source, x.name) for x in fields(cls) if x.name not in differing}
        return cls(**same, **differing)


@dataclass(frozen=True, eq=False)
class Schema:
    """Training's decisions about its file: the layout, the predictors and the classes."""

    layout: FileLayout
    columns: Columns
    classes: tuple[str, ...]
    label: str | None

    def read(
        self,
        file: Matrix,
        *,
        hints: Sequence[str] = (),
        missing: Codes = (),
        exclude: dict[str, Names] | None = None,
        verbatim: Sequence[str | None] = (),
    ) -> "NewRows":
        """Opens the file. `verbatim` names further columns whose text must stay as it was typed."""
        layout, names = self.layout, self.columns.names
        codes = all_codes(layout.missing, missing)
        if file.label and self.label in codes and file.label != self.label:
            codes = all_codes(codes, {file.label: codes[self.label]})
        absent = missing_spellings(general_codes(codes))
        as_read, rows = open_table(
            replace(file, usual_encoding=layout.encoding),
            hints or ([layout.image] if layout.image else names[:3].tolist()),
            absent,
            all_codes((file.transpose and layout.exclude) or {}, exclude or {}),
            verbatim=[*names[list(self.columns.levels)].tolist(), *filter(None, verbatim)],
        )
        table = respelled(as_read, codes, layout.detection_limits, layout.mixed_decimals)
        return NewRows(self, file, as_read, table, rows, absent)


@dataclass(frozen=True, eq=False)
class NewRows:
    schema: Schema
    file: Matrix
    # As the file has it, and with the codes for missing values emptied.
    as_read: Table
    table: Table
    # Each row's position in the file.
    rows: Ints
    # The spellings of a missing value.
    absent: frozenset[str]

    @property
    def keep(self) -> frozenset[str]:
        """The columns whose guards training waived."""
        names = self.table.names
        return frozenset(
            names[x] for name in self.schema.layout.keep for x in matching(name, names)
        )

    def features(self) -> Features:
        table, columns, layout = self.table, self.schema.columns, self.schema.layout
        if columns.image_shape is not None:
            name = table.resolve(table.roles.get("image") or layout.image or "image", "image")
            return image_features(table, name, columns.image_shape, unscaled=layout.unscaled_dicom)
        if table.unnamed and table.width != layout.width:
            raise DataError(
                f"{table.origin} has {table.width:,} columns without names, and training had"
                f" {layout.width:,}."
            )
        return match_features(table, columns, self.absent, self.keep)

    def labels(self, column: str, merges: dict[str, Names] | None, advice: str = "") -> Labels:
        """The labels, in training's classes. `advice` ends the error for any other class."""
        table, classes = self.table, self.schema.classes
        labels = read_labels(table, table.resolve(column, "label"), MISSING, merges)
        y = recode(Coded(labels.y, labels.classes, []), classes, unknown=-2)
        if len(unknown := np.flatnonzero(y == -2)):
            label = labels.classes[labels.y[unknown[0]]]
            raise DataError(
                f"{table.origin} has the label '{label}' ({table.where(unknown)}), which training"
                f" never saw. {suggestion(label, classes)}{advice}"
            )
        return Labels(y, classes, labels.findings)
