"""Cells as text: what counts as missing, and which spellings are one value."""

import re
import unicodedata
from collections import defaultdict
from collections.abc import Collection, Iterable, Sequence
from itertools import count
from typing import NamedTuple

import numpy as np

from medbench.core.arrays import Ints
from medbench.data.table import Cells

_USUAL = ("", "NA", "N/A", "NaN", "NULL", "#N/A", "<NA>", "?", ".")

_HALF_WIDTH = {point + 0xFEE0: point for point in range(0x21, 0x7F)}
_WHOLE_NUMBER = re.compile(r"([+-]?\d+)[.,]0+")
# In AA, Aa and aa the case is the meaning.
_GENOTYPE = re.compile(r"(?:([a-z])[/|]?\1[ /;]?)+", re.IGNORECASE)
# Each side's spellings, from the longest to its initial.
_OPPOSITES = (
    (("yes", "y"), ("no", "n")),
    (("true", "t"), ("false", "f")),
    (("male", "m"), ("female", "f")),
    (("positive", "pos", "p"), ("negative", "neg", "n")),
)
# A word has three letters and a vowel, and is no Roman numeral: not AB, HCC or III.
_WORD = re.compile(r"(?![ivx]+[abc]?$)(?![b-df-hj-np-tv-xz]+$)[^\W\d_]{3}.*")
_MIN_PAIRS, _MAX_LEVELS = 2, 20


def missing_spellings(extra: Iterable[str] = (), usual: Iterable[str] = _USUAL) -> frozenset[str]:
    given = [spelling.strip() for spelling in (*usual, *extra)]
    return frozenset(
        form for text in given for form in (text, text.lower(), text.upper(), text.title())
    )


# What is missing in every file.
MISSING = missing_spellings()


def number_text(value: float) -> str:
    return repr(float(value)).removesuffix(".0")


def as_text(cells: Cells) -> list[str]:
    if cells.dtype.kind == "f":
        return ["" if x != x else number_text(x) for x in cells.tolist()]
    return cells.tolist() if cells.dtype.kind == "O" else [str(x) for x in cells.tolist()]


def tidy(text: str) -> str:
    if text.isascii() and text.isalnum():
        return text
    text = " ".join(unicodedata.normalize("NFC", text).split())
    whole = _WHOLE_NUMBER.fullmatch(text)
    return whole[1] if whole else text


def half_width(text: str) -> str:
    """The text with the full-width letters, digits and signs of East Asian keyboards as ASCII."""
    return text if text.isascii() else text.translate(_HALF_WIDTH)


def _caseless(text: str) -> str:
    text = half_width(text).casefold()
    return text[:-1] if text.endswith(".") and len(text) > 2 and text[-3:-1].isalpha() else text


def fold(text: str) -> str:
    """Drops differences of case, width, padding, a word's full stop and a whole number's `.0`."""
    return _caseless(tidy(text))


def _genotypes(forms: Collection[str]) -> set[str]:
    """The forms that are genotypes, such as AA. Beside other words, it takes an Aa to show that."""
    pairs = {form for form in forms if _GENOTYPE.fullmatch(form)}
    mixed = any(not form.islower() and not form.isupper() for form in pairs)
    return pairs if mixed or len(pairs) == len(forms) else set()


def _full_forms(levels: Collection[str]) -> dict[str, str]:
    """Maps each folded level that is short for another, as y is for yes, to that other."""
    if len(levels) > _MAX_LEVELS:
        return {}
    words = [level for level in levels if len(level) > 1]
    letters = {level for level in levels if len(level) == 1}
    for opposites in _OPPOSITES:
        sides = [[x for x in side if x in levels] for side in opposites]
        if all(sides) and any(side[1:] for side in sides):
            # Beside "never", an N is "no" only if there is a Y too.
            is_paired = all(side[-1] in letters for side in sides)
            rivals = {x[0] for x in words if not is_paired and x not in sides[0] + sides[1]}
            return {x: full for full, *short in sides for x in short if x not in rivals}
    by_initial = {word[0]: word for word in words if _WORD.fullmatch(word)}
    all_pair_up = set(by_initial) == letters and len(letters) == len(words) >= _MIN_PAIRS
    return by_initial if all_pair_up else {}


class Coded(NamedTuple):
    codes: Ints  # −1 where missing
    levels: tuple[str, ...]
    # For each level that was typed in several ways, those ways.
    merged: list[list[str]]


def code_text(cells: Cells, missing: frozenset[str]) -> Coded:
    """The cells as codes of levels, which sort by folded form and take their commonest spelling."""
    if cells.dtype.kind != "O":
        # A number has one spelling, so each distinct value is visited once.
        distinct, positions = np.unique(cells, return_inverse=True)
        coded = code_text(np.array(as_text(distinct), dtype=object), missing)
        return coded._replace(codes=coded.codes[positions])
    # Each new text takes the next number, so one pass codes the cells.
    numbers: dict[str, int] = defaultdict(count().__next__)
    positions = np.fromiter(map(numbers.__getitem__, as_text(cells)), np.intp, len(cells))
    counts = dict(zip(numbers, np.bincount(positions).tolist(), strict=True))
    tidied = {text: tidy(text) for text in counts}
    tidied = {text: form for text, form in tidied.items() if form not in missing}
    genotypes = _genotypes(tidied.values())
    spellings: dict[str, list[str]] = {}
    for text, form in tidied.items():
        spellings.setdefault(form if form in genotypes else _caseless(form), []).append(text)
    ordered = [spellings[key] for key in sorted(spellings)]
    code_of = dict.fromkeys(counts, -1)
    code_of.update((text, code) for code, ways in enumerate(ordered) for text in ways)
    return Coded(
        np.fromiter(code_of.values(), np.intp, len(code_of))[positions],
        tuple(
            tidied[max(ways, key=counts.__getitem__) if ways[1:] else ways[0]] for ways in ordered
        ),
        [ways for ways in ordered if len(ways) > 1],
    )


def with_initials_merged(coded: Coded) -> Coded:
    """The same cells, with each level that is short for another, as Y for Yes, read as that."""
    folded = list(map(_caseless, coded.levels))
    if not (full := _full_forms(folded)):
        return coded
    kept = [x for x in folded if x not in full]
    codes = np.array([*(kept.index(full.get(x, x)) for x in folded), -1])
    ways = [
        [level for level, new in zip(coded.levels, codes, strict=False) if new == code]
        for code in range(len(kept))
    ]
    levels = tuple(max(x, key=len) for x in ways)
    return Coded(codes[coded.codes], levels, coded.merged + [x for x in ways if x[1:]])


def named_levels(levels: Sequence[str], values: Iterable[str]) -> list[int]:
    """The levels that the spec's values stand for. Case matters only between genotypes."""
    genotypes = _genotypes(levels)
    wanted = set(map(tidy, values))
    folded = set(map(_caseless, wanted))
    full = _full_forms(set(map(_caseless, levels)))
    folded |= {full[x] for x in folded if x in full}
    folded |= {short for short, x in full.items() if x in folded}
    return [
        code
        for code, level in enumerate(levels)
        if (level in wanted if level in genotypes else _caseless(level) in folded)
    ]


def recode(coded: Coded, levels: Iterable[str], unknown: int = -1) -> Ints:
    """The same cells as positions in another list of levels."""
    exact = {level: code for code, level in enumerate(levels)}
    # An AA that training never saw is not its aa.
    genotypes = _genotypes({*exact, *coded.levels})
    folded = {fold(level): code for level, code in exact.items() if level not in genotypes}
    for spellings in (("true", "1"), ("false", "0")):
        # Programs save the same column of TRUE and FALSE in either way.
        if set(folded) <= {"true", "false", "0", "1"} and (known := set(spellings) & set(folded)):
            folded = dict.fromkeys(spellings, folded[known.pop()]) | folded
    # New rows may hold only some of the initials that training took for its levels.
    forms = {*folded, *map(fold, coded.levels)}
    full = _full_forms(forms) or _full_forms(forms | {x[:1] for x in folded})
    meant = {full.get(x, x): code for x, code in folded.items()}
    folded = {x: meant[word] for x in forms if (word := full.get(x, x)) in meant} | folded
    mapping = [exact.get(level, folded.get(fold(level), unknown)) for level in coded.levels]
    return np.array([*mapping, -1])[coded.codes]
