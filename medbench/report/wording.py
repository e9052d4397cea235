"""Numbers and names as people read them."""

import math
import re
from collections.abc import Callable, Sequence

from medbench.report.blocks import Interval
from medbench.stats.comparison import Comparison
from medbench.stats.evaluation import Estimate
from medbench.stats.measures import MEASURES

ABSENT = "–"


def printable(text: str) -> str:
    """Replaces control characters, which could drive a terminal, by their codes."""
    return re.sub(r"[\x00-\x09\x0b-\x1f\x7f-\x9f]", lambda match: f"\\x{ord(match[0]):02x}", text)


def one_line(text: str) -> str:
    return printable(" ".join(text.split()))


def metric_name(metric: str, *, capital: bool = False) -> str:
    name = MEASURES[metric].title
    return name[0].upper() + name[1:] if capital else name


def percent(value: float) -> str:
    return ABSENT if math.isnan(value) else f"{100 * value:z.1f}"


def with_interval(
    estimate: Estimate | Comparison, text: Callable[[float], str] = percent
) -> Interval:
    dash = " to " if estimate.lo < 0 else "–"
    limits = "" if math.isnan(estimate.lo) else f"{text(estimate.lo)}{dash}{text(estimate.hi)}"
    return Interval(text(estimate[0]), limits)


def shown(measure: str, estimate: Estimate | Comparison) -> Interval:
    """Formats an estimate: a share in percent, anything else to about three significant digits."""
    if MEASURES[measure].is_share:
        return with_interval(estimate)
    return with_interval(estimate, decimals)


def decimals(value: float) -> str:
    if math.isnan(value):
        return ABSENT
    if abs(value) >= 1e5:
        return f"{value:.2g}"
    places = 3 if abs(value) < 0.5 else 2 if abs(value) < 10 else 0
    return f"{value:z.{places}f}"


def in_a_sentence(measure: str, estimate: Estimate) -> str:
    limits = f"95% CI {percent(estimate.lo)} to {percent(estimate.hi)}"
    return f"{metric_name(measure)} {percent(estimate.value)}% ({limits})"


def duration(seconds: float) -> str:
    if math.isnan(seconds):
        return ABSENT
    value, unit = (seconds, "s") if seconds >= 0.9995 else (1000 * seconds, "ms")
    return f"{value:.{0 if value >= 10 else 1 if value >= 1 else 2}f} {unit}"


def significant(value: float, scale: float) -> str:
    """Formats a value with the decimals that give `scale` about three digits."""
    if not 1e-4 < scale < 1e9:
        return f"{value:.3g}"
    return f"{value:z,.{max(0, 2 - math.floor(math.log10(scale)))}f}"


def p_text(p: float) -> str:
    return ABSENT if math.isnan(p) else "< 0.001" if p < 0.001 else f"{p:.3f}"


def p_value(p: float) -> str:
    return "p < 0.001" if p < 0.001 else f"p = {p:.2g}"


def in_words(items: Sequence[str], most: int = 5) -> str:
    """Joins items as in "a, b and c"."""
    listed = [*items[: most - 1], f"{len(items) - most + 1} more"] if len(items) > most else items
    return (
        " and ".join([", ".join(listed[:-1]), listed[-1]]) if len(listed) > 1 else "".join(listed)
    )


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'' if count == 1 else 's'}"
