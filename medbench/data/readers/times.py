"""Dates become ISO text, which is then treated as in a CSV file. Durations become numbers."""

from datetime import date, time, timedelta

from medbench.core.findings import Finding

DAY = timedelta(days=1)


def iso_text(moment: date | time) -> str:
    return str(moment).removesuffix(" 00:00:00")


def duration_note(name: str, unit: str) -> Finding:
    return Finding("duration", f"'{name}' is a duration, and is read as a number of {unit}.")
