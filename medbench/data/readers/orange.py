"""Orange's headers: lines of names, types and flags, or names with a prefix such as cD#."""

import re
from typing import NamedTuple

from medbench.data.readers.text_blocks import Line
from medbench.data.table import column_name

_TYPE = re.compile(r"c|continuous|n|numeric|d|discrete|categorical|s|string|text|t|time")
_FLAGS = re.compile(r"(?:(?>class|meta|ignore|weight|[^=\s]+=(?:\\ |\S)*|[cmiw])(?: +|$))*")
_PREFIX = re.compile(r"([cmi][CDTS]?|[CDTS][cmi]?)#(.+)")


class Orange(NamedTuple):
    # With a plain header.
    lines: list[Line]
    categories: frozenset[str]
    # Meta attributes, weights and ignored columns.
    metas: frozenset[str]
    classes: list[str]


def orange_header(lines: list[Line]) -> Orange | None:
    if len(lines) < 2:
        return None
    return _three_lines(lines) or _prefixed(lines)


def _three_lines(lines: list[Line]) -> Orange | None:
    (number, header), (_, types), *body = lines
    flags: list[str] = []
    # A line with no flags is blank, and so is not among the lines.
    if body and (body[0][0] == number + 2 or _are_flags(body[0][1])):
        (_, flags), *body = body
    if not (body and _are_types(types) and _are_flags(flags)) or _are_types(body[0][1]):
        return None
    names = [column_name(name) for name in header]
    words = [(name, set(flag.split())) for name, flag in zip(names, flags, strict=False)]
    kinds = list(zip(names, map(str.strip, types), strict=False))
    discrete = {name for name, x in kinds if x in ("d", "discrete", "categorical") or " " in x}
    metas = {name for name, x in kinds if x in ("s", "string", "text")}
    metas |= {name for name, x in words if x & {"m", "meta", "i", "ignore", "w", "weight"}}
    classes = [name for name, x in words if x & {"c", "class"}]
    return Orange([lines[0], *body], frozenset(discrete), frozenset(metas), classes)


def _are_flags(cells: list[str]) -> bool:
    return all(_FLAGS.fullmatch(cell.strip()) for cell in cells)


def _are_types(cells: list[str]) -> bool:
    """Whether the cells are types, in whose place a discrete column may list its values."""
    words = [word for cell in cells if (word := cell.strip())]
    return all(_TYPE.fullmatch(word) or " " in word for word in words) and (
        any(map(_TYPE.fullmatch, words)) or len(words) > 2
    )


def _prefixed(lines: list[Line]) -> Orange | None:
    number, header = lines[0]
    if "#" not in "".join(header):
        return None
    parts = [x.groups() if (x := _PREFIX.fullmatch(name)) else ("", name) for name in header]
    flagged = [(flags, column_name(name)) for flags, name in parts]
    if not (classes := [name for flags, name in flagged if "c" in flags]):
        return None
    return Orange(
        [(number, [name for _, name in flagged]), *lines[1:]],
        frozenset(name for flags, name in flagged if "D" in flags),
        frozenset(name for flags, name in flagged if set(flags) & set("miS")),
        classes,
    )
