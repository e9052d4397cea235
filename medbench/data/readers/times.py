"""Dates as ISO text, which is then treated as in a CSV file, and durations as numbers."""

import re
from datetime import date, datetime, time, timedelta

import numpy as np

from medbench.core.arrays import Floats
from medbench.core.findings import Finding
from medbench.data.table import Cells, objects

DAY = timedelta(days=1)
DAY_SECONDS = DAY.total_seconds()

# In Stata, SAS and SPSS, a date is a number that only its display format marks.
# For each unit, the formats whose numbers count it. Milliseconds and seconds make a duration.
_STATA = {
    "milliseconds": r"tc[^cyndjl]*m{2}[^cyndjl]*",
    "millisecond": r"tc.*",
    "day": r"t?d.*",
    "week": r"tw.*",
    "month": r"tm.*",
    "quarter": r"tq.*",
    "half": r"th.*",
    "year": r"ty.*",
}
_SAS = {
    "seconds": r"time(ampm)?|hhmm|hour|mmss|tod|nltim\w+|\w+8601(t[mxz]|lz)",
    "second": r"date(time|ampm)|mdyampm|dt(date|monyy|wkdatx|year|yyqc)|nldatm\w*|\w{3}dfdt"
    r"|\w+8601(d[ntxz]|lx)",
    "day": r"(ddmmyy|mmddyy|yymmdd|mmyy|yymm|yyqr?)[bcdnps]?|(h|heb)?date|(week|word)dat[ex]"
    r"|(week|jul)?day|(yy)?week[uvw]|month|monyy|yymon|(mon|dow)name|qtrr?|year|julian|pdjul[gi]"
    r"|minguo|nengo|nldate\w*|\w{3}df(d[den]|dwn|m[ny]|w[dk]x)|\w+8601da",
}
_SPSS = {"seconds": r"[dm]?time", "second": r"[aejs]?date|datetime|ymdhms|(q|mo|wk)yr"}
_PACKAGES = {"dta": _STATA, "sas7bdat": _SAS, "xport": _SAS, "sav": _SPSS, "por": _SPSS}

DURATIONS = ("milliseconds", "seconds")
_SECONDS = {"millisecond": 0.001, "second": 1, "day": DAY_SECONDS}
_IN_A_YEAR = {"week": 52, "month": 12, "quarter": 4, "half": 2, "year": 1}


def iso_text(moment: date | time) -> str:
    return str(moment).removesuffix(" 00:00:00")


def iso_dates(seconds: Cells, epoch: datetime) -> Cells:
    """Seconds since the epoch as ISO text, which is empty where they make no date."""
    first, last = ((x - epoch).total_seconds() for x in (datetime.min, datetime(9999, 12, 31)))
    return objects(
        [
            iso_text(epoch + timedelta(seconds=round(x, 3))) if first <= x <= last else ""
            for x in seconds.tolist()
        ]
    )


def duration_note(name: str, unit: str) -> Finding:
    return Finding("duration", f"'{name}' is a duration, and is read as a number of {unit}.")


def time_unit(kind: str, form: str | None) -> str | None:
    """The unit that a column of this format counts, or None if it is no date or duration."""
    name = (form or "").lower().lstrip("%-").rstrip("0123456789.")
    return next((x for x, forms in _PACKAGES[kind].items() if re.fullmatch(forms, name)), None)


def dates(kind: str, numbers: Floats, unit: str) -> Cells:
    """Each count as a date in ISO text. A week or a longer period gives its first day."""
    epoch = datetime(1582, 10, 14) if _PACKAGES[kind] is _SPSS else datetime(1960, 1, 1)
    if unit in _SECONDS:
        return iso_dates(numbers * _SECONDS[unit], epoch)
    years, part = np.divmod(numbers - 1960 * (unit == "year"), _IN_A_YEAR[unit])
    months, days = (0, 7 * part) if unit == "week" else (part * 12 / _IN_A_YEAR[unit], 0)
    starts = np.datetime64(epoch, "M") + (12 * years + months).astype("m8[M]")
    elapsed = (starts - np.datetime64(epoch, "D")) / np.timedelta64(1, "D")
    return iso_dates((elapsed + days) * DAY_SECONDS, epoch)
