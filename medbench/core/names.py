"""Finds the user's columns by what they typed."""

import re
import unicodedata
from collections.abc import Sequence


def matching(pattern: str, names: Sequence[str]) -> list[int]:
    """Positions of that exact name; else of it in any letter case; else with `*` as any text."""
    pattern, *names = (unicodedata.normalize("NFC", text) for text in (pattern, *names))
    if exact := [index for index, name in enumerate(names) if name == pattern]:
        return exact
    wanted, folded = pattern.casefold(), [name.casefold() for name in names]
    if wanted in folded or "*" not in wanted:
        return [index for index, name in enumerate(folded) if name == wanted]
    first, *middle, last = map(re.escape, wanted.split("*"))
    # Atomic groups keep many stars from backtracking without end.
    wildcard = re.compile(first + "".join(f"(?>.*?{x})" for x in middle) + ".*" + last, re.DOTALL)
    return [index for index, name in enumerate(folded) if wildcard.fullmatch(name)]
