"""A Word table as journals set it: a title above, three rules, and a note below."""

from html import escape
from typing import Any

from docx.oxml import parse_xml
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
_RULE_BELOW = f"<w:tcBorders><w:bottom {RULE}/></w:tcBorders>"
_HEADER_CELL = f'{_RULE_BELOW}<w:vAlign w:val="bottom"/>'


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
    twips = [column.width.twips for column in grid.columns]
    rows = [_spanners(table)] if table.spanners else []
    for at, (line, values) in enumerate(zip(texts, lines, strict=True), start=-1):
        cells = []
        for index, (text, value) in enumerate(zip(line, values, strict=True)):
            style = "Words" if index < table.text_columns else "Figures"
            style = "Level" if not index and at in table.indented else style
            is_bold = at < table.lead or (isinstance(value, Interval) and value.is_best)
            stays = not index and (len(lines) <= _SHORT or at in (-1, len(lines) - 2))
            shape = f'<w:tcW w:type="dxa" w:w="{twips[index]}"/>' + _HEADER_CELL * (at < 0)
            cells.append(_cell(text, style, shape, is_bold=is_bold, keeps_with_next=stays))
        rows.append(_row(cells, is_header=at < 0))
    # As XML, since python-docx would take ten times as long over the cells.
    grid._tbl.extend(parse_xml(f"<w:tbl {nsdecls('w')}>{''.join(rows)}</w:tbl>"))
    rest = f" The first {_MAX_ROWS} rows are shown." if len(table.rows) > _MAX_ROWS else ""
    add_styled(document, table.caption + rest, "Note")


def _row(cells: list[str], *, is_header: bool) -> str:
    """A row that no page's end cuts. A header is on every page."""
    flags = "<w:cantSplit/>" + "<w:tblHeader/>" * is_header
    return f"<w:tr><w:trPr>{flags}</w:trPr>{''.join(cells)}</w:tr>"


def _cell(
    text: str, style: str, shape: str, *, is_bold: bool = False, keeps_with_next: bool = False
) -> str:
    lines = "<w:br/>".join(f'<w:t xml:space="preserve">{escape(x)}</w:t>' for x in text.split("\n"))
    layout = f'<w:pPr><w:pStyle w:val="{style}"/>{"<w:keepNext/>" * keeps_with_next}</w:pPr>'
    run = f"<w:r>{'<w:rPr><w:b/></w:rPr>' * is_bold}{lines}</w:r>"
    return f"<w:tc><w:tcPr>{shape}</w:tcPr><w:p>{layout}{run}</w:p></w:tc>"


def _spanners(table: Table) -> str:
    cells = [
        _cell(xml_text(name), "Spanner", f'<w:gridSpan w:val="{count}"/>{_RULE_BELOW * bool(name)}')
        for name, count in table.spans()
    ]
    return _row(cells, is_header=True)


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
