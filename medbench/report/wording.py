"""Numbers and names as people read them."""

import math
import re
from collections.abc import Sequence

from medbench.report.blocks import Interval
from medbench.stats.comparison import Comparison
from medbench.stats.evaluation import Estimate
from medbench.stats.measures import MEASURES

ABSENT = "–"


def printable(text: str) -> str:
    """Control characters could drive a terminal, so they are shown by their codes."""
    return re.sub(r"[\x00-\x09\x0b-\x1f\x7f-\x9f]", lambda match: f"\\x{ord(match[0]):02x}", text)


def one_line(text: str) -> str:
    return printable(" ".join(text.split()))


def metric_name(metric: str, *, capital: bool = False) -> str:
    name = MEASURES[metric].title
    return name[0].upper() + name[1:] if capital else name


def percent(value: float) -> str:
    return ABSENT if math.isnan(value) else f"{100 * value:.1f}"


def with_interval(estimate: Estimate | Comparison) -> Interval:
    dash = " to " if estimate.lo < 0 else "–"
    limits = (
        "" if math.isnan(estimate.lo) else f"{percent(estimate.lo)}{dash}{percent(estimate.hi)}"
    )
    return Interval(percent(estimate[0]), limits)


def duration(seconds: float) -> str:
    if math.isnan(seconds):
        return ABSENT
    value, unit = (seconds, "s") if seconds >= 0.9995 else (1000 * seconds, "ms")
    return f"{value:.{0 if value >= 10 else 1 if value >= 1 else 2}f} {unit}"


def p_value(p: float) -> str:
    return "p < 0.001" if p < 0.001 else f"p = {p:.2g}"


def in_words(items: Sequence[str], most: int = 5) -> str:
    """Such as "a, b and c"."""
    shown = [*items[: most - 1], f"{len(items) - most + 1} more"] if len(items) > most else items
    return " and ".join([", ".join(shown[:-1]), shown[-1]]) if len(shown) > 1 else "".join(shown)


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'' if count == 1 else 's'}"
