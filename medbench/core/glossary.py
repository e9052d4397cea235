"""The names and units by which a reader knows a dataset's columns."""

import re
from dataclasses import dataclass, field
from functools import cached_property

from medbench.core.state import Saved

_YES_OR_NO = (("0", "1"), ("no", "yes"), ("n", "y"), ("false", "true"))


def is_yes_or_no(levels: tuple[str, ...]) -> bool:
    """Whether they are two levels, of which the first is a no and the second a yes."""
    return tuple(x.casefold() for x in levels) in _YES_OR_NO


@dataclass(frozen=True, kw_only=True)
class Glossary(Saved, tag="glossary"):
    """Turns a column, or a term made from one, into words. Whatever it lacks stays as it is."""

    # By column. A level's own name is under `column=level`.
    names: dict[str, str] = field(default_factory=dict)
    units: dict[str, str] = field(default_factory=dict)
    # The label's column.
    outcome: str = ""

    def name(self, term: str) -> str:
        """A column's name, or that of a term such as sex=male, log2(crp), age' or age > 65."""
        if not (parts := self._parts(term)):
            return term
        before, column, after = parts
        name = self.names.get(column, column)
        if after.startswith("="):
            return f"{name}: {self.level(column, after[1:])}"
        return before + name + after

    def unit(self, term: str) -> str:
        """The unit of a column or of its spline's term. Other terms have none."""
        return self.units.get(term) or self.units.get(term.rstrip("'"), "")

    def with_unit(self, term: str) -> str:
        """The name and then the unit, as in "Systolic pressure (mmHg)"."""
        name, unit = self.name(term), self.unit(term)
        return f"{name} ({unit})" if unit and not name.endswith(f"({unit})") else name

    def level(self, column: str, level: str) -> str:
        return self.names.get(f"{column}={level}", level)

    def in_order(self, columns: list[str]) -> list[str]:
        """The columns in the order of `names` if that has them all, and otherwise as they are."""
        places = {column: at for at, column in enumerate(self.names)}
        return sorted(columns, key=places.__getitem__) if places.keys() >= {*columns} else columns

    def classes(self, classes: tuple[str, ...]) -> tuple[str, ...]:
        """Names that stand alone: a class such as 1 or yes is given with its outcome."""
        answers = dict(zip(classes, ("no", "yes"), strict=False)) if is_yes_or_no(classes) else {}

        def named(level: str) -> str:
            is_bare = level in answers or level.lstrip("-").replace(".", "").isdigit()
            if not (self.outcome and is_bare) or f"{self.outcome}={level}" in self.names:
                return self.level(self.outcome, level)
            return f"{self.name(self.outcome)}: {answers.get(level, level)}"

        return tuple(map(named, classes))

    def _parts(self, term: str) -> tuple[str, ...]:
        """What comes before the term's column, the column, and what follows it."""
        if term in self._columns:
            return "", term, ""
        match = self._pattern.fullmatch(term) if self._columns else None
        return match.groups() if match else ()

    @cached_property
    def _columns(self) -> frozenset[str]:
        of_levels = {x for x in self.names if x.partition("=")[0] in self.names and "=" in x}
        return frozenset({*self.names, *self.units} - of_levels)

    @cached_property
    def _pattern(self) -> re.Pattern[str]:
        columns = "|".join(map(re.escape, sorted(self._columns, key=len, reverse=True)))
        return re.compile(rf"((?:\w+\()*)({columns})(=.*|\)*'*(?: *[<>].*)?)", re.DOTALL)
