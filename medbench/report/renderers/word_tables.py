"""A Word table as journals set it: a title above, three rules, and a note below."""

from typing import Any

from docx.enum.table import WD_CELL_VERTICAL_ALIGNMENT
from docx.oxml import OxmlElement, parse_xml
from docx.oxml.ns import nsdecls
from docx.shared import Inches

from medbench.report.blocks import Interval, Table
from medbench.report.renderers.word_styles import (
    RULE,
    TEXT_INCHES,
    add_numbered,
    add_styled,
    xml_text,
)
from medbench.report.wording import typeset

_MAX_ROWS = 120
# A table of up to this many lines stays on one page.
_SHORT = 30
_INCHES_A_CHARACTER, _MOST_CHARACTERS = 0.06, 42
_RULE_BELOW = f"<w:tcBorders {nsdecls('w')}><w:bottom {RULE}/></w:tcBorders>"


def add_table(document: Any, table: Table) -> None:
    lines = [table.header, *table.rows[:_MAX_ROWS]]
    texts, widths = _laid_out(lines, table.text_columns, " ")
    if sum(widths) * _INCHES_A_CHARACTER > TEXT_INCHES:
        # A value stands over its interval where a line of both would not fit.
        texts, widths = _laid_out(lines, table.text_columns, "\n")
    if table.title:
        add_numbered(document, table.number, table.title, "Table Title")
    grid = document.add_table(0, len(widths))
    grid._tbl.tblStyle_val = "ThreeRules"
    grid.autofit = False
    for column, inches in zip(grid.columns, _inches(widths, table.text_columns), strict=True):
        column.width = Inches(inches)
    if table.spanners:
        _add_spanners(_add_row(grid, is_header=True), table)
    for at, (line, values) in enumerate(zip(texts, lines, strict=True), start=-1):
        cells = _add_row(grid, is_header=at < 0)
        for index, (cell, text, value) in enumerate(zip(cells, line, values, strict=True)):
            paragraph = cell.paragraphs[0]
            # By its id, since python-docx would search every style for each cell.
            paragraph._p.style = "Words" if index < table.text_columns else "Figures"
            if not index and at in table.indented:
                paragraph._p.style = "Level"
            run = paragraph.add_run(text)
            if at < table.lead or (isinstance(value, Interval) and value.is_best):
                run.bold = True
            if at < 0:
                cell._tc.get_or_add_tcPr().append(parse_xml(_RULE_BELOW))
                cell.vertical_alignment = WD_CELL_VERTICAL_ALIGNMENT.BOTTOM
            if not index and (len(lines) <= _SHORT or at in (-1, len(lines) - 2)):
                paragraph.paragraph_format.keep_with_next = True
    rest = f" The first {_MAX_ROWS} rows are shown." if len(table.rows) > _MAX_ROWS else ""
    add_styled(document, table.caption + rest, "Note")


def _add_row(grid: Any, *, is_header: bool) -> Any:
    """Adds a row that no page's end cuts, and returns its cells. A header is on every page."""
    row = grid.add_row()
    for flag in ("w:cantSplit", "w:tblHeader")[: 1 + is_header]:
        row._tr.get_or_add_trPr().append(OxmlElement(flag))
    return row.cells


def _add_spanners(cells: Any, table: Table) -> None:
    start = 0
    for name, count in table.spans():
        cell = cells[start].merge(cells[start + count - 1])
        cell.paragraphs[0].style = "Spanner"
        cell.paragraphs[0].add_run(xml_text(name))
        if name:
            cell._tc.get_or_add_tcPr().append(parse_xml(_RULE_BELOW))
        start += count


def _inches(widths: list[float], n_words: int) -> list[float]:
    """The columns' widths. Where room is short, words wrap before figures do."""
    inches = [_INCHES_A_CHARACTER * width for width in widths]
    words, figures = sum(inches[:n_words]), sum(inches[n_words:])
    share = min(max((TEXT_INCHES - figures) / words, 0.4), 1) if words else 1
    inches = [x * share if at < n_words else x for at, x in enumerate(inches)]
    return [x * min(TEXT_INCHES / sum(inches), 1.35) for x in inches]


def _laid_out(lines: list[Any], n_words: int, between: str) -> tuple[list[list[str]], list[float]]:
    """The cells' texts, and each column's width in characters."""

    def text(cell: str | Interval, column: int) -> str:
        if column < n_words:
            return xml_text(str(cell))
        if isinstance(cell, Interval) and cell.limits:
            return typeset(f"{xml_text(cell.value)}{between}({xml_text(cell.limits)})")
        return typeset(xml_text(str(cell)))

    texts = [[text(cell, at) for at, cell in enumerate(line)] for line in lines]
    return texts, [_width(header, body) for header, *body in zip(*texts, strict=True)]


def _width(header: str, body: list[str]) -> float:
    """A column's width. Its header, which is bold, may break between words."""
    longest = max((len(line) for text in body for line in text.split("\n")), default=0)
    word = max(map(len, header.split(" ")), default=0)
    return 2.5 + max(min(longest, _MOST_CHARACTERS), 1.15 * min(word, 16), min(len(header) / 2, 14))
