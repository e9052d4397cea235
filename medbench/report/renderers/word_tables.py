"""A Word table as journals set it: a title above, three rules, and a note below."""

from typing import Any

from docx.oxml import OxmlElement
from docx.shared import Inches

from medbench.report.blocks import Interval, Table
from medbench.report.renderers.word_styles import TEXT_INCHES, add_numbered, xml_text
from medbench.report.wording import typeset

_MAX_ROWS = 120
# A table of up to this many lines stays on one page.
_SHORT = 25
_INCHES_A_CHARACTER, _MOST_CHARACTERS = 0.062, 40


def add_table(document: Any, table: Table) -> None:
    lines = [table.header, *table.rows[:_MAX_ROWS]]
    texts, widths = _laid_out(lines, table.text_columns, " ")
    if sum(widths) * _INCHES_A_CHARACTER > 1.1 * TEXT_INCHES:
        # A value stands over its interval where a line of both would not fit.
        texts, widths = _laid_out(lines, table.text_columns, "\n")
    if table.title:
        add_numbered(document, table.number, table.title, "Table Title")
    grid = document.add_table(0, len(widths), "Three Rules")
    grid.autofit = False
    inches = min(1.25 * _INCHES_A_CHARACTER, TEXT_INCHES / sum(widths))
    for column, width in zip(grid.columns, widths, strict=True):
        column.width = Inches(inches * width)
    for at, (line, cells) in enumerate(zip(texts, lines, strict=True), start=-1):
        row = grid.add_row()
        # The header is repeated on each page, and no row is cut by the end of one.
        for flag in ("w:cantSplit", "w:tblHeader") if at < 0 else ("w:cantSplit",):
            row._tr.get_or_add_trPr().append(OxmlElement(flag))
        for index, (cell, text, value) in enumerate(zip(row.cells, line, cells, strict=True)):
            paragraph = cell.paragraphs[0]
            # By its id, since python-docx would search every style for each cell.
            paragraph._p.style = "Words" if index < table.text_columns else "Figures"
            if not index and at in table.indented:
                paragraph._p.style = "Level"
            run = paragraph.add_run(text)
            if at < table.lead or (isinstance(value, Interval) and value.is_best):
                run.bold = True
            if len(lines) <= _SHORT or at in (-1, len(lines) - 2):
                paragraph.paragraph_format.keep_with_next = True
    rest = f" The first {_MAX_ROWS} rows are shown." if len(table.rows) > _MAX_ROWS else ""
    document.add_paragraph(xml_text(table.caption + rest), "Note")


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
    return 2.5 + max(min(longest, _MOST_CHARACTERS), 1.15 * min(word, 16))
