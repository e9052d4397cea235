"""Numbers that are typed with a unit or a laboratory's flag, such as 70 years or 10.9 H."""

import re
from collections import Counter
from collections.abc import Collection
from typing import NamedTuple

from medbench.data.cells.numbers import any_number
from medbench.data.cells.text_values import half_width

_FLAG = r"[(\[]?(?:HH?|LL?|(?i:high|low)|[*!↑↓▲▼]{1,3})[*!]?[)\]]?"
# No unit follows a full stop, as the ending of 12.png does.
_UNIT = r"(?<!\.)(?:(?<=\s)10[*^]\d|[*×]10|/?[^\W\d_]|[%‰°℃€£$]).{0,20}?"
# An atomic group, since Python before 3.11.5 gets possessive quantifiers wrong.
_NUMBER = r"(?>[-+−]?[.,]?\d(?:[\d.,]|[ '\u00a0\u202f](?=\d{3}))*(?:[eE][-+]?\d+)?)"
# A flag in front is set apart, since H10 is a code.
_QUANTITY = re.compile(
    rf"(?:{_FLAG}(?:\s+|(?<=\W)))?(?P<bound>(?:[<>]=?|[≤≥])\s*)?(?P<currency>[€£$¥]?)"
    rf"(?P<number>{_NUMBER})(?P<plus>\+?)(?:\s*(?P<unit>{_UNIT}))??"
    rf"(?:(?:\s+|(?<=[\d+])|(?=[^\w\s])){_FLAG})?"
)
_PLURAL = re.compile(r"(?<=\w\w)s?\.?$")
_MAX_LENGTH = 50
# A unit is the whole column's if this share of its numbers carry it.
_NEARLY_ALL = 0.9


class Quantity(NamedTuple):
    number: str
    # As typed, with any mark of a limit: <0.5 or 85+.
    bounded: str
    # Empty if there is none.
    unit: str


def quantity(text: str) -> Quantity | None:
    """The parts of a cell that holds one number."""
    match = _QUANTITY.fullmatch(half_width(text).strip()) if len(text) <= _MAX_LENGTH else None
    if match is None or any_number(number := match["number"]) is None:
        return None
    unit = match["currency"] + (match["unit"] or "")
    return Quantity(number, (match["bound"] or "") + number + match["plus"], unit)


def at_limit(text: str) -> str:
    """<0.5 as 0.5 and 85+ as 85, which keeps each at its column's end. Other text is unchanged."""
    if (found := quantity(text)) is None or found.bounded == found.number:
        return text
    return half_width(text).replace(found.bounded, found.number).strip()


def folded_unit(text: str) -> str:
    """Drops differences of case, spacing, a plural's s and a full stop."""
    return _PLURAL.sub("", "".join(text.casefold().split()))


def without_unit(texts: Collection[str], header: str) -> tuple[dict[str, str], str]:
    """Maps the texts with a flag or the column's unit to their numbers, and names that unit.

    Nothing is mapped if units differ, or if bare numbers may be in another: 6 months among ages.
    """
    counts = Counter(texts)
    found = {text: x for text in counts if (x := quantity(text))}
    units = {x.unit for x in found.values()} - {""}
    if len(set(map(folded_unit, units))) > 1:
        return {}, ""
    unit = max(units, default="")
    if unit and folded_unit(unit) not in map(folded_unit, re.split(r"[\s_,()\[\]]", header)):
        # Zero is the same in any unit.
        bare = sum(counts[text] for text, x in found.items() if not x.unit and any_number(x.number))
        if bare > (1 - _NEARLY_ALL) * sum(counts[text] for text in found):
            return {}, ""
    return {text: x.bounded for text, x in found.items() if x.bounded != text.strip()}, unit
