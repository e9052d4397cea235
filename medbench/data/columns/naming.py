"""Matches the spec's `names` and `units` to a table's columns."""

from collections import Counter

from medbench.core.glossary import Glossary
from medbench.data.cells.text_values import code_text, named_levels
from medbench.data.columns.labels import check_values_occur
from medbench.data.columns.roles import Roles, columns_named
from medbench.data.source import Source
from medbench.data.table import Table, column_name


def glossary_of(table: Table, source: Source, roles: Roles) -> Glossary:
    """The spec's names and units, over the file's own variable labels."""
    label, also = roles.of["label"], [*source.scores, *(x.column for x in source.subgroups)]
    # Subgroups, scores and sites go by the spec's spelling.
    spellings = {
        x: table.names[at] for x in (*also, source.site or "") if (at := table.index(x)) is not None
    }
    used = {label, *roles.features, *spellings.values()}
    # A label that two variables share would not tell them apart.
    shares = Counter(table.descriptions.values())
    names = {x: text for x, text in table.descriptions.items() if x in used and shares[text] == 1}
    for key, name in (source.names or {}).items():
        column, _, level = key.partition("=")
        if not level or table.index(key) is not None:
            names[table.resolve(key, "names")] = column_name(name)
            continue
        column = table.resolve(column, "names")
        merged = [*(source.classes or ())] if column == label else []
        if not named_levels(merged, [level]):
            check_values_occur(table, column, (level,), "names")
        levels = [*merged, *code_text(table[column], frozenset()).levels]
        names.setdefault(column, column)
        names |= {f"{column}={levels[x]}": column_name(name) for x in named_levels(levels, [level])}
    units = {
        column: column_name(unit)
        for key, unit in (source.units or {}).items()
        for column in columns_named(table, (key,), "units")
    }

    def under_each_spelling(texts: dict[str, str]) -> dict[str, str]:
        respelled = {
            spelling + key.removeprefix(column): text
            for spelling, column in spellings.items()
            for key, text in texts.items()
            if key == column or key.startswith(f"{column}=")
        }
        return {key: text for key, text in (texts | respelled).items() if text}

    return Glossary(
        names=under_each_spelling(names), units=under_each_spelling(units), outcome=label
    )
