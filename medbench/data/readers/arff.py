"""Weka's ARFF files, dense or sparse."""

import re
from contextlib import suppress
from datetime import datetime
from typing import NamedTuple

import numpy as np

from medbench.core.errors import DataError
from medbench.data.readers.request import Request
from medbench.data.readers.text import text_reader
from medbench.data.readers.text_blocks import Blocks
from medbench.data.table import Cells, Table, column_name, objects

# As in Weka, commas and white space both part values, and % starts a comment.
_TOKEN = re.compile(r"""'(?:\\.|[^'\\])*'|"(?:\\.|[^"\\])*"|%.*|[{}]|[^\s,{}%]+""")
_SPECIAL = re.compile(r"""['"%{}]""")
_ESCAPES = {"n": "\n", "t": "\t", "r": "\r"}
_JAVA_DATES = {"yyyy": "%Y", "yy": "%y", "MMM": "%b", "MM": "%m", "dd": "%d", "HH": "%H"}
_JAVA_DATES |= {"mm": "%M", "ss": "%S", "'": ""}


class _Attribute(NamedTuple):
    name: str
    kind: str
    # A nominal attribute's values, or a date's format.
    details: list[str]


@text_reader
def read_arff(blocks: Blocks, request: Request) -> Table:
    text = (line.removeprefix("\ufeff") for line in blocks.text)
    lines = ((number, tokens) for number, x in enumerate(text, start=1) if (tokens := _tokens(x)))
    attributes = []
    for number, (keyword, *rest) in lines:
        if keyword.lower() == "@data":
            break
        if keyword.lower() == "@attribute":
            attributes.append(_attribute(rest, number))
    numbers, rows = [], []
    defaults = [x.details[0] if x.kind == "{" and x.details else "0" for x in attributes]
    for number, tokens in lines:
        numbers.append(number)
        rows.append(_row(tokens, defaults, number))
        request.limits.check_cells(len(rows) * len(attributes))
    if not rows or not attributes:
        raise DataError("It has no @attribute lines, or no rows after @data.")
    columns = zip(attributes, np.array(rows, dtype=object).T, strict=True)
    return Table(
        [column_name(x.name) for x in attributes],
        [_checked(attribute, cells, numbers) for attribute, cells in columns],
        np.array(numbers),
        "line",
        categories=frozenset(column_name(x.name) for x in attributes if x.kind == "{"),
    )


def _tokens(line: str) -> list[str]:
    if not _SPECIAL.search(line):
        return line.replace(",", " ").split()
    return [_unquoted(token) for token in _TOKEN.findall(line) if token[0] != "%"]


def _unquoted(token: str) -> str:
    if len(token) < 2 or token[0] not in "'\"" or token[-1] != token[0]:
        return token
    return re.sub(r"\\(.)", lambda match: _ESCAPES.get(match[1], match[1]), token[1:-1])


def _attribute(tokens: list[str], number: int) -> _Attribute:
    name, kind, *details = (*tokens, "", "")[: max(len(tokens), 2)]
    kind = kind.lower().partition("[")[0]  # A number's range is only a remark.
    if kind not in ("{", "numeric", "real", "integer", "string", "date"):
        raise DataError(
            f"In line {number}, '{name}' has the type '{kind}'. medbench reads numeric, nominal,"
            " string and date attributes."
        )
    return _Attribute(name, kind, details[:-1] if kind == "{" else details)


def _row(tokens: list[str], defaults: list[str], number: int) -> list[str]:
    if len(tokens) > 3 and tokens[-3] == "{" and tokens[-1] == "}":
        if tokens[-2] not in ("1", "1.0"):
            raise DataError(f"Line {number} has a weight, and medbench does not weigh rows.")
        tokens = tokens[:-3]
    if tokens[0] == "{":
        row, indices, values = defaults.copy(), tokens[1:-1:2], tokens[2:-1:2]
        if len(indices) != len(values) or not all(
            x.isdecimal() and int(x) < len(row) for x in indices
        ):
            raise DataError(f"Line {number} is not pairs of an attribute's index and a value.")
        for index, value in zip(indices, values, strict=True):
            row[int(index)] = value
        return row
    if len(tokens) != len(defaults):
        raise DataError(
            f"It has {len(defaults)} attributes, but line {number} has {len(tokens)} values. Quote"
            " any value that holds a space or a comma, and write ? for a missing one."
        )
    return tokens


def _checked(attribute: _Attribute, cells: Cells, numbers: list[int]) -> Cells:
    if attribute.kind == "{" and (unknown := set(cells) - {*attribute.details, "?"}):
        row = next(row for row, text in enumerate(cells) if text in unknown)
        raise DataError(
            f"Line {numbers[row]} has '{cells[row]}', which '{attribute.name}' does not declare."
        )
    if attribute.kind == "date" and attribute.details:
        form = re.sub("|".join(_JAVA_DATES), lambda x: _JAVA_DATES[x[0]], attribute.details[0])
        with suppress(ValueError):
            return objects([x if x == "?" else str(datetime.strptime(x, form)) for x in cells])
    return cells
