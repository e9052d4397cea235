"""A saved model's predictors as a reader meets them: names, units and the values they take."""

import re
from dataclasses import dataclass

import numpy as np

from medbench.core.privacy import MIN_PATIENTS
from medbench.explaining.additive import Additive
from medbench.storage.saved_model import SavedModel

_RARE = f"a level of under {MIN_PATIENTS} training patients"


def number(value: float, digits: int = 12) -> str:
    """A number with at most these significant digits, as people write it."""
    plain = np.format_float_positional(value, digits, unique=False, fractional=False, trim="-")
    return f"{value:z.{digits}g}" if len(plain) > 14 or not value else plain


@dataclass(frozen=True)
class Predictor:
    saved: SavedModel
    # Its position among the model's columns.
    source: int

    @property
    def column(self) -> str:
        return str(self.saved.columns.names[self.source])

    @property
    def name(self) -> str:
        return self.saved.glossary.name(self.column)

    @property
    def unit(self) -> str:
        return self.saved.glossary.unit(self.column)

    @property
    def label(self) -> str:
        return self.saved.glossary.with_unit(self.column)

    @property
    def is_category(self) -> bool:
        return self.source in self.saved.columns.levels

    @property
    def had_gaps(self) -> bool:
        return bool(self.saved.training.gap_shares[self.source])

    @property
    def few_values(self) -> list[float]:
        """All of a number's values in training, if they were few and none was rare."""
        common = self.saved.training.levels.get(self.source)
        if common is None or self.is_category or not np.isclose(common.shares.sum(), 1):
            return []
        return [float(x) for x in common.values]

    def text(self, value: float, digits: int = 12, *, unit: bool = True) -> str:
        """A value or a level's code, in words."""
        if self.is_category:
            level = self.saved.level_names(self.source)[int(value)]
            return self.saved.glossary.level(self.column, level)
        named = self.saved.glossary.level(self.column, figure := number(value, digits))
        if named != figure:
            return named
        if self._is_flag and value in (0, 1):
            return "yes" if value else "no"
        return f"{figure} {self.unit}".strip() if unit else figure

    @property
    def _is_flag(self) -> bool:
        is_sex = re.search(r"(?<![a-z])(sex|gender)(?![a-z])", f"{self.column} {self.name}".lower())
        return self.few_values == [0, 1] and not (is_sex or self.unit)

    def choices(self, additive: Additive) -> tuple[dict[int, str], bool]:
        """A category's levels by their codes, and whether rare ones had to be left out."""
        levels = self.saved.columns.levels[self.source]
        common = self.saved.training.levels.get(self.source)
        codes = range(len(levels)) if common is None else map(int, common.values)
        choices = {code: self.text(code) for code in codes}
        seen = {code for x in additive.derivations if x.source == self.source for code in x.seen}
        rare = [code for code in sorted(seen or range(len(levels))) if code not in choices]
        with_effects = sorted(additive.levels_with_effects(self.source).intersection(rare))
        # The rare levels are pooled, or have no effect. So one stands for all, and none is named.
        if rare and len(with_effects) < 2:
            choices[(with_effects or rare)[0]] = _RARE
        return choices, len(with_effects) > 1
