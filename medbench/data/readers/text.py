"""CSV, TSV and their kin."""

import codecs
import io
from collections.abc import Callable
from dataclasses import replace
from typing import IO, TextIO

from medbench.core.errors import DataError, listing
from medbench.core.findings import Finding
from medbench.data.readers.bulk import with_bulk
from medbench.data.readers.geo import sample_descriptions
from medbench.data.readers.grid import find_grid, grid_table
from medbench.data.readers.orange import orange_header
from medbench.data.readers.request import UNKNOWN_CODE_PAGE, Reader, Request
from medbench.data.readers.text_blocks import Blocks, Line
from medbench.data.table import Table

_CODE_PAGES = ["utf_16", "cp1252", "gb18030"]


def _open_text(stream: IO[bytes], encoding: str | None, usual: str | None = None) -> TextIO:
    """The stream as text whose lines end in \\n. `usual` is the training file's code page."""
    encoding = encoding or _encoding(stream, ["utf_16", usual] if usual else _CODE_PAGES)
    stream.seek(0)
    return io.TextIOWrapper(stream, encoding)


def _encoding(stream: IO[bytes], code_pages: list[str]) -> str:
    # Valid UTF-8 is UTF-8. The library would need the whole file in memory, and may prefer Chinese.
    try:
        for _ in codecs.iterdecode(iter(lambda: stream.read(2**18), b""), "utf-8"):
            pass
    except UnicodeDecodeError:
        from charset_normalizer import from_bytes

        stream.seek(0)
        if best := from_bytes(stream.read(), cp_isolation=code_pages, threshold=1.0).best():
            return best.encoding
        raise DataError(UNKNOWN_CODE_PAGE) from None
    return "utf-8"


def decode_text(content: bytes, encoding: str | None) -> str:
    with _open_text(io.BytesIO(content), encoding) as text:
        return text.read().removeprefix("\ufeff")


def text_reader(parse: Callable[[Blocks, Request], Table]) -> Reader:
    """A reader that decodes its file for `parse`, and notes a code page that it had to guess."""

    def read(stream: IO[bytes], request: Request) -> Table:
        file = request.file
        with _open_text(stream, file.encoding, file.usual_encoding) as text:
            table, encoding = parse(Blocks(text, request.limits), request), text.encoding
        if (encoding := codecs.lookup(encoding).name).startswith("utf"):
            return table
        if not file.encoding and not file.usual_encoding:
            note = (
                f"{request.origin} is not Unicode, and its code page is guessed to be {encoding}."
                " If its names or levels look wrong, add `encoding`."
            )
            table = table.noting(Finding("code_page", note))
        return replace(table, encoding=encoding)

    return read


@text_reader
def read_delimited(blocks: Blocks, request: Request) -> Table:
    if blocks.text.read(20).lstrip('\ufeff"').startswith("!Series_"):
        descriptions = sample_descriptions(blocks.text)
        head = blocks.head("!")
        table = _table(head, blocks, request.with_header(head[0][0], transpose=True))
        return table.with_extras({name: x[table.lines - 2] for name, x in descriptions.items()})
    head = blocks.head(request.file.comment)
    if request.file.header is False or (orange := orange_header(head)) is None:
        return _table(head, blocks, request)
    verbatim = [*request.verbatim, *(name.casefold() for name in orange.categories | orange.metas)]
    table = _table(orange.lines, blocks, request.with_header(head[0][0], verbatim=verbatim))
    roles = {"label": orange.classes[0]} if len(orange.classes) == 1 else {}
    extras = orange.metas.union(orange.classes if not roles else ()).intersection(table.names)
    roles, extras = table.roles | roles, table.extras | extras
    return replace(table, categories=orange.categories, extras=extras, roles=roles)


def _table(head: list[Line], blocks: Blocks, request: Request) -> Table:
    return grid_table(text_grid(head, blocks, request), request, dotted=blocks.is_dotted)


def text_grid(head: list[Line], blocks: Blocks, request: Request) -> Table:
    grid = with_bulk(find_grid(blocks.without_remarks(head), request, "line"), blocks, request)
    if not (remarks := sorted(blocks.remarks)):
        return grid
    if remarks[0] < grid.lines[-1]:
        raise DataError(f"Line {remarks[0]} is ragged: it has one cell, and rows follow it.")
    where = f"line{'s' * (len(remarks) > 1)} {listing(remarks, 5)}"
    note = f"In {request.origin}, the text at the foot ({where}) is left out as remarks."
    return grid.noting(Finding("footer_rows", note))
