"""Cells as dates, in whichever order of day and month they show."""

import re
from collections.abc import Sequence

import numpy as np

from medbench.core.arrays import Floats
from medbench.core.errors import DataError
from medbench.data.cells.text_values import MISSING

_DAY_AND_MONTH = re.compile(r"(\d\d?)[-/. ]+(\d\d?)[-/. ]+\d{2,4}\b.*")
_MONTHS = 12


def day_numbers(texts: Sequence[str], what: str) -> Floats:
    """Days since 1970, with NaN where a cell is no date. `what` names the cells, for an error."""
    import pandas as pd

    distinct, position = np.unique([text.strip() for text in texts], return_inverse=True)
    cells = pd.Series([re.sub("[年月]", "-", x).removesuffix("日") for x in distinct], dtype=object)
    cells = cells.mask(cells.isin(MISSING))
    is_numeric = cells.str.fullmatch(_DAY_AND_MONTH, na=False)
    dates = pd.Series(np.nan, cells.index)
    for chosen, day_first in (
        (is_numeric, _is_day_first(cells[is_numeric], what)),
        (~is_numeric, False),
    ):
        found = pd.to_datetime(
            cells[chosen], errors="coerce", format="mixed", dayfirst=day_first, utc=True
        )
        dates[chosen] = (found - pd.Timestamp(0, tz="UTC")) / pd.Timedelta(days=1)
    return np.asarray(dates.to_numpy()[position])


def _is_day_first(texts: Sequence[str], what: str) -> bool:
    pairs = {
        text: (int(x[1]), int(x[2])) for text in texts if (x := _DAY_AND_MONTH.fullmatch(text))
    }
    day_first, month_first = (any(x[at] > _MONTHS for x in pairs.values()) for at in (0, 1))
    unclear = [text for text, (a, b) in pairs.items() if a != b]
    if day_first == month_first and unclear:
        why = "both orders occur" if day_first else "neither is ever over 12"
        raise DataError(
            f"In {what}, the day and the month cannot be told apart, as in '{unclear[0]}': {why}."
            " Write the dates as 2019-01-31."
        )
    return day_first


def month_text(day: float) -> str:
    return str(np.datetime64(int(day), "D").astype("datetime64[M]"))
