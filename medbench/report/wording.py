"""Numbers and names as people read them."""

import math
import re
from collections.abc import Callable, Sequence

from medbench.report.blocks import Interval
from medbench.stats.comparison import Comparison
from medbench.stats.evaluation import Estimate
from medbench.stats.measures import MEASURES

ABSENT = "–"
_NO_NOUN = re.compile(r"(with|without|plus|minus|and|using) ", re.IGNORECASE)


def printable(text: str) -> str:
    """Replaces control characters, which could drive a terminal, by their codes."""
    return re.sub(r"[\x00-\x09\x0b-\x1f\x7f-\x9f]", lambda match: f"\\x{ord(match[0]):02x}", text)


def one_line(text: str) -> str:
    return printable(" ".join(text.split()))


def metric_name(metric: str, *, capital: bool = False) -> str:
    name = MEASURES[metric].title
    return capitalised(name) if capital else name


def percent(value: float) -> str:
    return ABSENT if math.isnan(value) else f"{100 * value:z.1f}"


def with_interval(
    estimate: Estimate | Comparison, text: Callable[[float], str] = percent
) -> Interval:
    dash = " to " if estimate.lo < 0 else "–"
    limits = "" if math.isnan(estimate.lo) else f"{text(estimate.lo)}{dash}{text(estimate.hi)}"
    return Interval(text(estimate[0]), limits)


def shown(measure: str, estimate: Estimate | Comparison) -> Interval:
    """Formats an estimate and its limits with one precision. A share is in percent."""
    return with_interval(estimate, _format_of(measure, estimate))


def _format_of(measure: str, estimate: Estimate | Comparison) -> Callable[[float], str]:
    if MEASURES[measure].is_share:
        return percent
    is_loss = MEASURES[measure].scale == "linear" and MEASURES[measure].lowest == 0
    places = 3 if is_loss else 1 if abs(estimate[0]) >= 10 else 2
    # A narrow interval takes one more, so that its ends differ.
    places += bool(0 < estimate.hi - estimate.lo < 3 * 10**-places)

    def text(value: float) -> str:
        if math.isnan(value):
            return ABSENT
        return f"{value:.2g}" if abs(value) >= 1e5 else f"{value:z.{places}f}"

    return text


def in_prose(measure: str, estimate: Estimate) -> str:
    """Formats an estimate as in "81.2% (75.6 to 86.0)"."""
    text, unit = _format_of(measure, estimate), "%" * MEASURES[measure].is_share
    limits = "" if math.isnan(estimate.lo) else f" ({text(estimate.lo)} to {text(estimate.hi)})"
    return f"{text(estimate.value)}{unit}{limits}"


def in_a_sentence(measure: str, estimate: Estimate) -> str:
    return f"{metric_name(measure)} {in_prose(measure, estimate)}"


def in_brackets(measure: str, estimate: Estimate) -> str:
    """Formats an estimate as in "(slope 0.97, 0.70 to 1.24)"."""
    figures = in_prose(measure, estimate).replace(" (", ", ").removesuffix(")")
    return f"({metric_name(measure)} {figures})"


def change(measure: str, estimate: Estimate | Comparison, unit: str = " points") -> str:
    """Formats a difference with its sign, as in "+3.6 points (0.1 to 7.1)"."""
    text, unit = _format_of(measure, estimate), unit * MEASURES[measure].is_share
    value = text(estimate[0])
    sign = "" if value.startswith("-") else "+"
    return f"{sign}{value}{unit} ({text(estimate.lo)} to {text(estimate.hi)})"


def typeset(text: str) -> str:
    """Gives negative numbers a true minus sign, and keeps "p < 0.001" or "n = 83" on one line."""
    text = re.sub(r"\b([np]) ([<=]) ", "\\1\u00a0\\2\u00a0", text)
    return re.sub(r"(?<![^\s(])-(?=\d)", "−", text)


def capitalised(text: str) -> str:
    return text[:1].upper() + text[1:]


def as_noun(label: str) -> str:
    """A model's label for a sentence, in quotes if it is a phrase such as "with troponin"."""
    return f"“{label}”" if _NO_NOUN.match(label) else label


def natural_order(name: str) -> list[str | int]:
    """A key that sorts "site 2" before "site 10"."""
    parts = re.split(r"([0-9]{1,18})", name.casefold())
    return [int(part) if at % 2 else part for at, part in enumerate(parts)]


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
    return ABSENT if math.isnan(p) else "<0.001" if p < 0.001 else f"{p:.3f}"


def p_value(p: float) -> str:
    return "p < 0.001" if p < 0.001 else f"p = {p:.2g}"


def in_words(items: Sequence[str], most: int = 5) -> str:
    """Joins items as in "a, b and c"."""
    if len(items) > most:
        items = [*items[: most - 1], f"{len(items) - most + 1} more"]
    return f"{', '.join(items[:-1])} and {items[-1]}" if len(items) > 1 else "".join(items)


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'' if count == 1 else 's'}"
