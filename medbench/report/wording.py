"""Numbers and names as people read them."""

import math
from collections.abc import Sequence

from medbench.stats.evaluation import Estimate

_METRIC_NAMES = {"ppv": "PPV", "npv": "NPV", "f1": "F1", "mcc": "MCC", "auc": "AUC"}
ABSENT = "–"


def metric_name(metric: str, *, capital: bool = False) -> str:
    name = _METRIC_NAMES.get(metric, metric.replace("_", " "))
    return name[0].upper() + name[1:] if capital else name


def percent(value: float) -> str:
    return ABSENT if math.isnan(value) else f"{100 * value:.1f}"


def with_interval(estimate: Estimate) -> str:
    if math.isnan(estimate.lo):
        return percent(estimate.value)
    dash = " to " if estimate.lo < 0 else "–"
    return f"{percent(estimate.value)} ({percent(estimate.lo)}{dash}{percent(estimate.hi)})"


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
    return f"{count:,} {noun}{'s' * (count != 1)}"
