"""A sheet's size before it is loaded, and its hidden and uncomputed cells: calamine omits them."""

import io
import posixpath
import re
import zipfile
from collections import Counter
from dataclasses import dataclass, field
from typing import Any
from xml.etree import ElementTree

from medbench.data.limits import Limits

_TAG = rb"<(?:\w+:)?"
_FILLED = re.compile(_TAG + rb'c [^<>]*?\br="([A-Z]+)(\d+)"[^<>]*(?<!/)>(?!</)')
_ROW, _CELL = re.compile(_TAG + rb'row [^<>]*?\br="(\d+)"'), re.compile(_TAG + rb"c[ >/]")
_SHARED = re.compile(rb' t="s"[^<>]*>\s*' + _TAG + rb"v>(\d+)")
_HIDDEN = re.compile(_TAG + rb'(row|col) ([^<>]*\bhidden="(?:1|true)"[^<>]*)>')
# A formula's cell, and its stored value. An empty text is a value, which `t="str"` marks.
_FORMULA = re.compile(
    _TAG + rb'c (?=([^<>]*t="str")?)[^<>]*?\br="(\w+)"[^<>]*>\s*'
    + _TAG + rb"f\b[^<>]*(?:/>|>[^<]*</(?:\w+:)?f>)\s*(?:" + _TAG + rb"v\b[^<>/]*>([^<]*))?"
)  # fmt: skip
_TEXT = "{urn:oasis:names:tc:opendocument:xmlns:text:1.0}"
_TABLE = "{urn:oasis:names:tc:opendocument:xmlns:table:1.0}"


@dataclass
class Sheet:
    """A sheet's values, and its hidden, merged and uncomputed cells. Indices count from 0."""

    # The values of the rows that hold any, by the row's index.
    rows: dict[int, list[Any]] = field(default_factory=dict)
    hidden_rows: list[range] = field(default_factory=list)
    hidden_columns: list[range] = field(default_factory=list)
    # The column and the rows of each cell that is merged downwards.
    merged: list[tuple[int, range]] = field(default_factory=list)
    # Formulas that have no stored value, such as C2.
    uncomputed: list[str] = field(default_factory=list)


def xlsx_layout(archive: zipfile.ZipFile, sheet: str, limits: Limits) -> Sheet:
    xml = archive.read(_sheet_path(archive, sheet))
    # calamine holds the whole rectangle around the cells, however few they are.
    if filled := _FILLED.findall(xml):
        letters = max({x for x, _ in filled}, key=lambda x: (len(x), x))
        width = sum((x - ord("A") + 1) * 26**power for power, x in enumerate(letters[::-1]))
        limits.check_cells(width * max(map(int, {x for _, x in filled})))
    else:  # Cells need not state their addresses.
        height = max(map(int, _ROW.findall(xml)), default=0)
        limits.check_cells(height * max(len(_CELL.findall(row)) for row in xml.split(b"row>")))
    limits.check_bytes(_shared_text_length(archive, xml))
    layout = Sheet()
    for kind, attributes in _HIDDEN.findall(xml) if b"hidden=" in xml else ():
        numbers = {x: int(y) for x, y in re.findall(rb'\b(r|min|max)="(\d+)"', attributes)}
        if kind == b"col":
            layout.hidden_columns.append(range(numbers[b"min"] - 1, numbers[b"max"]))
        elif b"r" in numbers:
            layout.hidden_rows.append(range(numbers[b"r"] - 1, numbers[b"r"]))
    if b"f>" in xml:
        layout.uncomputed = _uncomputed(xml, archive.read("xl/workbook.xml"))
    return layout


def _uncomputed(sheet: bytes, book: bytes) -> list[str]:
    """The formulas without a value. Some programs store 0 for all, and ask for a recalculation."""
    formulas = _FORMULA.findall(sheet)
    stale = re.search(rb'fullCalcOnLoad="(1|true)"', book)
    if stale and all(value in (b"", b"0") for *_, value in formulas):
        return [name.decode() for is_text, name, value in formulas if value or not is_text]
    return [name.decode() for is_text, name, value in formulas if not (value or is_text)]


def _shared_text_length(archive: zipfile.ZipFile, xml: bytes) -> int:
    """The length of all texts once calamine has copied each into every cell that shares it."""
    if "xl/sharedStrings.xml" not in archive.namelist():
        return 0
    entries = re.split(_TAG + rb"si\b", archive.read("xl/sharedStrings.xml"))[1:]
    uses = Counter(_SHARED.findall(xml))
    return sum(len(entries[int(x)]) * count for x, count in uses.items() if int(x) < len(entries))


def _sheet_path(archive: zipfile.ZipFile, sheet: str) -> str:
    book = ElementTree.fromstring(archive.read("xl/workbook.xml"))
    entry = next(x for x in book.iterfind(".//{*}sheet") if x.get("name") == sheet)
    link = next(value for key, value in entry.items() if key.endswith("}id"))
    links = ElementTree.fromstring(archive.read("xl/_rels/workbook.xml.rels"))
    target = next(x.attrib["Target"] for x in links if x.get("Id") == link)
    return posixpath.normpath(posixpath.join("/xl", target)).lstrip("/")


def xls_layout(content: bytes, sheet: str) -> Sheet:
    import xlrd

    book = xlrd.open_workbook(
        file_contents=content,
        formatting_info=True,
        on_demand=True,
        ragged_rows=True,
        ignore_workbook_corruption=True,
        logfile=io.StringIO(),
    )
    page = book.sheet_by_name(sheet)
    rows, columns = (
        [range(index, index + 1) for index, about in entries.items() if about.hidden]
        for entries in (page.rowinfo_map, page.colinfo_map)
    )
    return Sheet(hidden_rows=rows, hidden_columns=columns)


def ods_layouts(archive: zipfile.ZipFile, limits: Limits) -> dict[str, Sheet]:
    """The layout of every sheet, since calamine loads them all at once."""
    layouts, layout = {}, Sheet()
    row = column = height = width = earlier = text_length = 0
    for _, element in ElementTree.iterparse(archive.open("content.xml")):
        tag = element.tag.removeprefix(_TABLE)
        hidden = element.get(f"{_TABLE}visibility", "visible") != "visible"
        if tag == "table-column":
            count = _count(element, "columns-repeated")
            if hidden:
                layout.hidden_columns.append(range(column, column + count))
            column += count
        elif tag == "table-row":
            count, position = _count(element, "rows-repeated"), 0
            if hidden:
                layout.hidden_rows.append(range(row, row + count))
            for cell in element:
                if (span := _count(cell, "rows-spanned")) > 1:
                    layout.merged.append((position, range(row, row + span)))
                position += (repeats := _count(cell, "columns-repeated"))
                spaces = sum(int(x.get(f"{_TEXT}c", 1)) for x in cell.iter(f"{_TEXT}s"))
                text_length += count * repeats * (spaces + sum(map(len, cell.itertext())))
                if len(cell) or any(key.endswith(("value", "formula")) for key in cell.attrib):
                    height, width = row + count, max(width, position)
            limits.check_cells(earlier + height * width)
            limits.check_bytes(text_length)
            row += count
            element.clear()
        elif tag == "table":
            layouts[element.attrib[f"{_TABLE}name"]], layout = layout, Sheet()
            earlier += height * width
            row = column = height = width = 0
    return layouts


def _count(element: ElementTree.Element, what: str) -> int:
    return int(element.get(f"{_TABLE}number-{what}", 1))
