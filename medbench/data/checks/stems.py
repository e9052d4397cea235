"""The parts of an id or a path that could name a patient."""

import re
from collections.abc import Iterator

import numpy as np

from medbench.core.arrays import Ints
from medbench.data.checks.profile import Column
from medbench.data.checks.resemblance import MIN_VALUES
from medbench.data.columns.patients import stem

NAMED_PATIENT = r"(?i)(?<![a-z])(?:patient|subject|subj|sub|participant)[-_ ]?\d+"

_MARK, _WORD = "[-_./ :]", "[^-_./ :]"
_MAX_PARTS, _MAX_SPACES, _SAMPLED = 8, 3, 100
# The most rows for each value: of a column that is no feature, and of a feature.
_ROWS_A_NAME, _ROWS_A_CODE = 20, 2
# A plain count has this share of all the endings in two digits.
_ENDINGS = 0.8


def stems(column: Column) -> Iterator[tuple[str, Ints]]:
    """The whole column, and each pattern that divides its rows in a new way, with the rows' codes.

    A gap has the last code.
    """
    yield "", column.codes
    # A feature's repeating codes, such as C50.1, are categories whose parts are broader ones.
    least = len(column.values) / (_ROWS_A_NAME if column.feature is None else _ROWS_A_CODE)
    if len(column.distinct) < max(2 * MIN_VALUES, least):
        return
    if column.levels is None and not (column.whole and column.counts.max() == 1):
        return
    texts, seen = column.texts, set()
    if sum(map(_is_prose, texts[:_SAMPLED])) > min(len(texts), _SAMPLED) / 2:
        return
    for pattern in _patterns(texts):
        compiled = re.compile(pattern)
        parts = [stem(text, compiled) for text in texts]
        names, first, codes = np.unique(parts, return_index=True, return_inverse=True)
        division = first[codes].tobytes()
        if names[0] and MIN_VALUES <= len(names) < len(texts) and division not in seen:
            seen.add(division)
            yield pattern, np.append(codes, len(names))[column.codes]


def _is_prose(text: str) -> bool:
    return "/" not in text and (text.count(" ") > _MAX_SPACES or not re.search(r"[\d_]", text))


def _patterns(texts: list[str]) -> list[str]:
    """Patterns to try, plainest first: of two that divide the rows alike, the first is shown."""
    example = texts[len(texts) // 2].replace("\\", "/")
    name = example.rpartition("/")[2]
    patterns = [NAMED_PATIENT] if re.search(NAMED_PATIENT, example) else []
    prefixes = re.findall(r"([A-Za-z]+)\d", example)[:3]
    patterns += [rf"{prefix}\d+" for prefix in dict.fromkeys(prefixes)]
    folders = range(1, min(example.count("/"), _MAX_PARTS) + 1)
    patterns += [f"^(.*)(?:/[^/]*){{{depth}}}$" for depth in folders]
    patterns += [f"([^/]*)(?:/[^/]*){{{depth}}}$" for depth in folders]
    start = "^(?:.*/)?" if "/" in example else "^"
    parts = min(len(re.findall(f"{_WORD}+", name)), _MAX_PARTS)
    for skipped in range(parts if parts > 1 else 0):
        before = f"(?:{_WORD}+{_MARK}+){{{skipped}}}" if skipped else ""
        patterns.append(f"{start}({before}{_WORD}+)")
        if skipped:
            patterns.append(f"{start}{before}({_WORD}+)")
    if parts > 1:
        patterns.append(f"^(.*){_MARK}")
    if not example.isdigit():
        patterns.append(rf"{start}(\D*\d+)")
    if example[-1:].isdigit() and not _counts_up(texts):
        patterns += ["^(.+).$", "^(.+)..$"]
    return patterns


def _counts_up(texts: list[str]) -> bool:
    """Whether the texts count 1, 2, 3…, so that the last digit is no visit's number."""
    return len({text[-2:] for text in texts}) > _ENDINGS * min(len(texts), 100)
