"""A set of predictors that the user names."""

from dataclasses import dataclass
from typing import Annotated

import numpy as np

from medbench.core.arrays import Ints
from medbench.core.errors import FitError, suggestion
from medbench.core.method import Needs
from medbench.core.names import matching
from medbench.core.reducer import Selector
from medbench.core.samples import Columns, Samples


@dataclass(kw_only=True, eq=False)
class NamedColumns(Selector, tag="named_columns"):
    """A set of predictors: keeps the columns that are named, so that sets can be compared."""

    needs = Needs(missing=True, categories=True, unlabelled=True)
    rowwise = True

    use: Annotated[tuple[str, ...], "Names, in any letter case; `*` stands for any text."] = ("*",)

    def check_columns(self, columns: Columns) -> None:
        self.named(columns)

    def _select(self, data: Samples) -> Ints:
        return self.named(data.columns)

    def named(self, columns: Columns) -> Ints:
        """The positions of the named columns, and of those of `always`."""
        names = columns.names.tolist()
        kept = set(np.flatnonzero(columns.is_always).tolist())
        for pattern in [self.use] if isinstance(self.use, str) else self.use:
            if not (positions := matching(pattern, names)):
                raise FitError(
                    f"`use`: no feature matches '{pattern}'. {suggestion(pattern, names)}"
                )
            kept.update(positions)
        if not kept:
            raise FitError("`use` needs at least one column.")
        return np.array(sorted(kept))

    def selection(self) -> None:
        """Reports no selection, since the user chose these and not the data."""
