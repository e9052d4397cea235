"""Dates as ISO text, which is then treated as in a CSV file, and durations as numbers."""

from datetime import date, datetime, time, timedelta

from medbench.core.findings import Finding
from medbench.data.table import Cells, objects

DAY = timedelta(days=1)
DAY_SECONDS = DAY.total_seconds()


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
