"""Levels that are typed both in full and as an initial, such as Yes and Y."""

import re
from collections.abc import Collection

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


def full_forms(levels: Collection[str]) -> dict[str, str]:
    """Maps each folded level that is short for another to that other."""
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
