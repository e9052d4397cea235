"""The dataset keys of a spec: where a table is, and what its columns are for."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Annotated, Any, Literal, NamedTuple

from medbench.core.options import Count, InnerShare, Positive

Names = tuple[str, ...]
# Codes for all features, or for each column, where "*" stands for all features.
Missing = Names | dict[str, Names]
# The same as a caller may give them.
Codes = Sequence[object] | Mapping[str, Sequence[object]]

ALL_FEATURES = "*"
NO_GROUP = NO_TIME = "none"
# The values of a `split` column, and the names of a folder's parts.
TRAINING = {"train", "training", "val", "valid", "validation"}
TESTING = {"test", "testing"}


def by_column(missing: Missing) -> dict[str, Names]:
    return missing if isinstance(missing, dict) else {ALL_FEATURES: missing}


def all_codes(*given: Codes) -> dict[str, Names]:
    """Merges lists of codes, for all features or by column, into one mapping."""
    merged: dict[str, Names] = {}
    for codes in given:
        by_name = codes if isinstance(codes, Mapping) else {ALL_FEATURES: codes}
        for name, values in by_name.items():
            listed = [values] if isinstance(values, str | int | float) else values
            merged[name] = (*merged.get(name, ()), *map(str, listed))
    return merged


@dataclass(frozen=True, kw_only=True)
class GroupPattern:
    column: Annotated[str, "The column whose text holds the patient, or `path` for images."] = ""
    pattern: Annotated[str, "A regular expression: its first group, or else its match."] = ""


class Subgroup(NamedTuple):
    column: str
    # Where each band after the first starts. Without any, each level is a subgroup.
    cuts: tuple[float, ...] = ()


@dataclass(frozen=True, kw_only=True, eq=False)
class File:
    path: Annotated[Path | None, "A file or an image folder, relative to the spec."] = None
    sheet: Annotated[str | None, "The sheet of a workbook."] = None
    member: Annotated[str | None, "The file inside a zip."] = None
    variable: Annotated[str | None, "The table or matrix in a MATLAB, R or .npz file."] = None
    encoding: Annotated[str | None, "A code page, such as cp1251."] = None
    comment: Annotated[str | None, "Lines that start with this are skipped."] = None
    decimal: Annotated[Literal[".", ","] | None, "The decimal mark, if it is ambiguous."] = None
    header: Annotated[
        Count | Literal[False] | None, "The header's line, or `false` for columns c1, c2…"
    ] = None
    channels: Annotated[Literal["grey", "colour"], "`colour` keeps an image's channels."] = "grey"
    id: Annotated[str | None, "The column that names each row."] = None
    # A DataFrame, given in place of a path from Python.
    frame: Any = None
    # The training file's stated mark, for new rows that do not show their own.
    usual_decimal: str | None = None
    # The training file's code page, for new rows that are not in Unicode.
    usual_encoding: str | None = None


@dataclass(frozen=True, kw_only=True, eq=False)
class Matrix(File):
    label: Annotated[str | None, "The class column."] = None
    transpose: Annotated[bool, "Samples are columns, and features are rows."] = False
    labels: Annotated[
        File | None, "`{path, id}` of a second file with the label and other roles."
    ] = None
    prevalence: Annotated[
        InnerShare | None, "For a case-control sample: the population's share of positives."
    ] = None
    duplicates: Annotated[Literal["mean"] | None, "Merges features that share a name."] = None


@dataclass(frozen=True, kw_only=True, eq=False)
class Source(Matrix):
    name: Annotated[str | None, "A dataset of the catalogue, in place of `path`."] = None
    positive: Annotated[str | None, "The class that sensitivity is about."] = None
    time: Annotated[
        str | dict[str, str] | None,
        "The follow-up: a column, `{from, to, event}`, or `none` if every outcome is known.",
    ] = None
    horizon: Annotated[Positive | None, "With `time`: the time of the risk, in its unit."] = None
    competing: Annotated[
        Names | dict[str, str],
        "Labels that end the chance of the event, or `{column}` of a yes/no column that does.",
    ] = ()
    group: Annotated[
        str | GroupPattern | None,
        "The patient, whose rows never straddle a split: a column, `{column, pattern}` or `none`.",
    ] = None
    site: Annotated[str | None, "The hospital or batch."] = None
    image: Annotated[str | None, "The column of image paths."] = None
    features: Annotated[
        Names, "Use only these columns. In every list of columns, `*` is a wildcard."
    ] = ()
    drop: Annotated[Names, "Leave these columns out."] = ()
    always: Annotated[
        Names, "No reducer touches these predictors, and no regression's penalty shrinks them."
    ] = ()
    keep: Annotated[Names, "Waive every guard on these columns."] = ()
    categorical: Annotated[Names, "Read these columns as categories."] = ()
    numeric: Annotated[Names, "Read these columns as numbers."] = ()
    mixed_decimals: Annotated[Names, "In these columns, both 2,5 and 2.5 are fractions."] = ()
    detection_limits: Annotated[Names, "In these columns, <0.5 is read as 0.5, and >90 as 90."] = ()
    missing: Annotated[
        Missing, "Codes for a gap: a list for all features, or `{column: [codes]}`."
    ] = ()
    classes: Annotated[dict[str, Names] | None, "Merge classes: `{new: [old, old]}`."] = None
    exclude: Annotated[dict[str, Names] | None, "Leave out rows: `{column: [values]}`."] = None
    sample: Annotated[Count | None, "Take this many rows, seeded and stratified."] = None
    test: Annotated[Matrix | None, "An external test set: a path, or its own file keys."] = None
    split: Annotated[
        str | dict[str, str] | None,
        "A column of `train` and `test`, or `{column, from}`: the test set's first date or number.",
    ] = None
    align: Annotated[
        bool | Names,
        "Moves a test set, and a saved model's new rows, to training's mean and SD: in all the"
        " measurements that they share, or in these columns.",
    ] = False
    subgroups: Annotated[
        tuple[Subgroup, ...], "Results by level, or by band: `[sex, {age: [65, 80]}]`."
    ] = ()
    aggregate: Annotated[
        Literal["mean", "max", "vote"] | None,
        "One prediction for each `group`, so that metrics count patients.",
    ] = None
    expected_r2: Annotated[
        InnerShare | None, "The Cox-Snell R² to expect, for the minimum sample size."
    ] = None
    names: Annotated[
        dict[str, str] | None,
        "For reports and the calculator: `{sbp: Systolic pressure}`, or a level's `{sex=1: Male}`.",
    ] = None
    units: Annotated[dict[str, str] | None, "Shown beside the names: `{sbp: mmHg}`."] = None
    # The columns that `score` models read, and those that the terms of an `equation` name.
    scores: Names = ()
    inputs: Names = ()
    # The column of the user's own folds, which `cv` names.
    fold_column: str | None = None

    @property
    def group_column(self) -> str | None:
        if isinstance(self.group, GroupPattern):
            return self.group.column
        return None if self.group == NO_GROUP else self.group

    @property
    def has_follow_up(self) -> bool:
        return self.time not in (None, NO_TIME)

    def columns_by_role(self) -> dict[str, str | None]:
        """The columns that the keys with several forms name."""
        split = self.split.get("column") if isinstance(self.split, dict) else self.split
        roles = {"group": self.group_column, "split": split, "fold": self.fold_column}
        if isinstance(self.time, dict):
            roles |= {"start": self.time.get("from"), "time": self.time["to"]}
            roles["event"] = self.time.get("event")
        elif self.has_follow_up:
            roles["time"] = self.time
        if isinstance(self.competing, dict):
            roles["competing"] = self.competing["column"]
        return roles
