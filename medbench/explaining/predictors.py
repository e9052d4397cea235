"""A saved model's predictors as a reader meets them: names, units and the values they take."""

import re

import numpy as np

from medbench.storage.saved_model import SavedModel


def number(value: float, digits: int = 12) -> str:
    """A number with at most these significant digits, as people write it."""
    plain = np.format_float_positional(value, digits, unique=False, fractional=False, trim="-")
    return f"{value:z.{digits}g}" if len(plain) > 14 or not value else plain


class Predictor:
    """The model's column at the position `source`."""

    def __init__(self, saved: SavedModel, source: int) -> None:
        self.saved, self.source, self.column = saved, source, str(saved.columns.names[source])
        self.name, self.unit = saved.glossary.name(self.column), saved.glossary.unit(self.column)
        self.label = saved.glossary.with_unit(self.column)
        self.is_category = source in saved.columns.levels
        # A category's levels as the file has them, except those too rare to be named.
        self.levels = saved.level_names(source) if self.is_category else ()
        self.gap_share = float(saved.training.gap_shares[source])
        # Its levels or values that were not rare in training. A number with many has none.
        self.common = common = saved.training.levels.get(source)
        # All of a number's values in training, if they were few and none was rare.
        self.few_values: list[float] = []
        if common is not None and not self.is_category and np.isclose(common.shares.sum(), 1):
            self.few_values = common.values.tolist()

    def quantile(self, probability: float) -> float:
        """Training's, at the nearest stored probability: 0 and 1 give its central 98%."""
        return float(self.saved.training.quantile(probability)[self.source])

    def text(self, value: float, digits: int = 12, *, unit: bool = True) -> str:
        """A value or a level's code, in words."""
        plain = self.levels[int(value)] if self.is_category else number(value, digits)
        if (named := self.saved.glossary.level(self.column, plain)) != plain or self.is_category:
            return named
        is_sex = re.search(r"(?<![a-z])(sex|gender)(?![a-z])", f"{self.column} {self.name}".lower())
        if self.few_values == [0, 1] and value in (0, 1) and not (is_sex or self.unit):
            return "yes" if value else "no"
        return f"{plain} {self.unit}".strip() if unit else plain
