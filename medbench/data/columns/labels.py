"""The class column: its classes, and their merging."""

from typing import NamedTuple

from medbench.core.arrays import Ints
from medbench.core.errors import DataError, listing, suggestion
from medbench.core.findings import Finding
from medbench.data.cells.numbers import numbers_among
from medbench.data.cells.text_values import code_text, named_levels, with_initials_merged
from medbench.data.limits import MAX_CLASSES
from medbench.data.source import Names
from medbench.data.table import Table, objects


class Labels(NamedTuple):
    y: Ints
    classes: tuple[str, ...]
    findings: list[Finding]


def read_labels(
    table: Table,
    name: str,
    missing: frozenset[str],
    merges: dict[str, Names] | None,
    *,
    training: bool = False,
) -> Labels:
    """The label's classes. Only `training` merges initials: new rows follow its classes."""
    coded = code_text(table[name], missing)
    if merges:
        merged = {new: named_levels(coded.levels, olds) for new, olds in merges.items()}
        renamed = {code: new for new, codes in merged.items() for code in codes}
        if len(renamed) < sum(map(len, merged.values())):
            raise DataError("`classes` puts one label into two classes.")
        levels = [renamed.get(code, level) for code, level in enumerate(coded.levels)]
        cells = objects([*levels, ""])[coded.codes]
        coded = code_text(cells, frozenset({""}))._replace(merged=coded.merged)
    coded = with_initials_merged(coded) if training else coded
    spellings = [listing([repr(way) for way in ways], 4) for ways in coded.merged]
    notes = [
        Finding("merged_spellings", f"In the label, {x} are read as one value.") for x in spellings
    ]
    return Labels(coded.codes, coded.levels, notes)


def check_values_occur(table: Table, name: str, values: Names, key: str) -> None:
    """Refuses a value that the column lacks, which would silently merge or exclude nothing."""
    levels = code_text(table[name], frozenset()).levels
    for value in values:
        if not named_levels(levels, [value]):
            hint = suggestion(value, levels)
            raise DataError(f"`{key}` names '{value}', which column '{name}' never holds. {hint}")


def check_classes(labels: Labels, name: str) -> None:
    classes, count = labels.classes, len(labels.classes)
    if count < 2:
        held = f"only the class '{classes[0]}'" if classes else "no labels"
        raise DataError(f"The label column '{name}' holds {held}; at least two are needed.")
    numbers = numbers_among(classes)
    fractional = len(numbers) == count and any(value % 1 for value in numbers)
    rare = (labels.y >= 0).sum() < 3 * count
    if count > MAX_CLASSES or (count > 10 and rare) or (count > 20 and fractional):
        raise DataError(
            f"The label column '{name}' has {count:,} distinct values ({listing(classes, 4)}), so"
            f" it looks like a measurement or an id. medbench takes up to {MAX_CLASSES} classes:"
            " choose another `label`, or merge values with `classes`."
        )
