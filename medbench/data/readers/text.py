"""CSV, TSV and their kin."""

import codecs
import io
from collections.abc import Callable
from dataclasses import replace
from typing import IO

from medbench.core.errors import DataError, listing
from medbench.core.findings import Finding
from medbench.data.readers.bulk import with_bulk
from medbench.data.readers.geo import sample_descriptions
from medbench.data.readers.grid import Grid, find_grid, grid_table
from medbench.data.readers.lines import Line, open_text
from medbench.data.readers.orange import orange_header
from medbench.data.readers.request import Request
from medbench.data.readers.text_blocks import Blocks
from medbench.data.table import Table


def decode_text(content: bytes, encoding: str | None) -> str:
    with open_text(io.BytesIO(content), encoding) as text:
        return text.read().removeprefix("\ufeff")


def read_text(
    parse: Callable[[Blocks, Request], Table], stream: IO[bytes], request: Request
) -> Table:
    """The table that `parse` finds in the decoded stream, with a note on a guessed code page."""
    file = request.file
    with open_text(stream, file.encoding, file.usual_encoding) as text:
        table, encoding = parse(Blocks(text, request.limits), request), text.encoding
    if (encoding := codecs.lookup(encoding).name).startswith("utf"):
        return table
    if not file.encoding and not file.usual_encoding:
        note = (
            f"{request.origin} is not Unicode, and its code page is guessed to be {encoding}. If"
            " its names or levels look wrong, add `encoding`."
        )
        table = table.noting(Finding("code_page", note))
    return replace(table, encoding=encoding)


def read_delimited(stream: IO[bytes], request: Request) -> Table:
    return read_text(_delimited, stream, request)


def _delimited(blocks: Blocks, request: Request) -> Table:
    if blocks.text.read(20).lstrip('\ufeff"').startswith("!Series_"):
        descriptions = sample_descriptions(blocks.text)
        head = blocks.head("!")
        request = with_header(request, head[0][0])._replace(transpose=True)
        table = grid_table(text_grid(head, blocks, request), request)
        return table.with_extras({name: x[table.lines - 2] for name, x in descriptions.items()})
    head = blocks.head(request.file.comment)
    if request.file.header is False or (orange := orange_header(head)) is None:
        return grid_table(text_grid(head, blocks, request), request)
    verbatim = [*request.verbatim, *(name.casefold() for name in orange.categories | orange.metas)]
    request = with_header(request, head[0][0])._replace(verbatim=verbatim)
    table = grid_table(text_grid(orange.lines, blocks, request), request)
    roles = {"label": orange.classes[0]} if len(orange.classes) == 1 else {}
    extras = orange.metas.union(orange.classes if not roles else ()).intersection(table.names)
    return replace(table, categories=orange.categories, extras=extras, roles=table.roles | roles)


def with_header(request: Request, line: int) -> Request:
    return request._replace(file=replace(request.file, header=line))


def text_grid(head: list[Line], blocks: Blocks, request: Request) -> Grid:
    dotted = blocks.dialect.separator != ";"
    grid = find_grid(blocks.without_remarks(head), request, "line", dotted=dotted)
    grid = with_bulk(grid, blocks, request)
    if not (remarks := sorted(blocks.remarks)):
        return grid
    if remarks[0] < grid.lines[-1]:
        raise DataError(f"Line {remarks[0]} is ragged: it has one cell, and rows follow it.")
    where = f"line{'s' * (len(remarks) > 1)} {listing(remarks, 5)}"
    note = f"In {request.origin}, the text at the foot ({where}) is left out as remarks."
    return replace(grid, findings=[*grid.findings, Finding("footer_rows", note)])
