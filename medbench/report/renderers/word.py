"""A Word document, with real tables."""

import io
import zipfile
from collections.abc import Sequence
from typing import Any

from docx import Document
from docx.enum.text import WD_ALIGN_PARAGRAPH
from docx.oxml import OxmlElement
from docx.shared import Inches, Mm, Pt, RGBColor

from medbench.report.blocks import Block, Bullets, Heading, Interval, Paragraph, Picture, Table
from medbench.report.wording import one_line

_TEXT_INCHES = 6.7
_MAX_ROWS = 120


def render_word(blocks: Sequence[Block], title: str) -> bytes:
    document = _blank(title)
    for block in blocks:
        match block:
            case Heading():
                document.add_heading(_text(block.text), block.level)
            case Paragraph():
                document.add_paragraph(
                    _text(block.text), "Caption" if block.tone == "quiet" else None
                )
            case Bullets():
                for item in block.items:
                    document.add_paragraph(_text(item.text), "List Bullet")
            case Picture():
                document.add_picture(
                    io.BytesIO(block.png), Inches(min(0.9 * block.inches, _TEXT_INCHES))
                )
                document.paragraphs[-1].paragraph_format.keep_with_next = True
                document.add_paragraph(_text(block.caption), "Caption")
            case Table():
                _table(document, block)
    document.save(stream := io.BytesIO())
    return _undated(stream)


def _text(text: str) -> str:
    # XML cannot hold these two.
    return one_line(text).replace("\ufffe", "").replace("\uffff", "")


def _blank(title: str) -> Any:
    document: Any = Document()
    document.core_properties.title = _text(title)[:250]
    document.core_properties.author = document.core_properties.comments = ""
    page, styles = document.sections[0], document.styles
    page.page_width, page.page_height = Mm(210), Mm(297)
    page.left_margin = page.right_margin = page.top_margin = page.bottom_margin = Mm(20)
    styles["Normal"].font.name, styles["Normal"].font.size = "Calibri", Pt(10.5)
    caption = styles["Caption"]
    caption.font.bold, caption.font.color.rgb = False, RGBColor(0x59, 0x61, 0x6C)
    caption.paragraph_format.space_before = Pt(4)
    for name, alignment in (
        ("Words", WD_ALIGN_PARAGRAPH.LEFT),
        ("Figures", WD_ALIGN_PARAGRAPH.RIGHT),
    ):
        style = styles.add_style(name, caption.type)
        style.font.name, style.font.size = "Calibri", Pt(8.5)
        style.paragraph_format.alignment, style.paragraph_format.space_after = alignment, Pt(1)
        style.paragraph_format.line_spacing = 1
    return document


def _table(document: Any, table: Table) -> None:
    lines = [table.header, *table.rows[:_MAX_ROWS]]
    # A value stands over its interval where a line of both would not fit.
    stacked = len(table.header) > 5
    texts = [[_cell_text(cell, stacked) for cell in line] for line in lines]
    widths = [_width(header, body) for header, *body in zip(*texts, strict=True)]
    grid = document.add_table(0, len(widths), "Light List Accent 1")
    grid.autofit = False
    for column, width in zip(grid.columns, widths, strict=True):
        column.width = Inches(_TEXT_INCHES * width / sum(widths))
    for number, line in enumerate(texts):
        row = grid.add_row()
        # The header is repeated on each page, and no row is cut by the end of one.
        for flag in ("w:cantSplit", "w:tblHeader") if not number else ("w:cantSplit",):
            row._tr.get_or_add_trPr().append(OxmlElement(flag))
        for index, (cell, text) in enumerate(zip(row.cells, line, strict=True)):
            paragraph = cell.paragraphs[0]
            # By its id, since python-docx would search every style for each cell.
            paragraph._p.style = "Words" if index < table.text_columns else "Figures"
            paragraph.add_run(text).bold = not number or (table.lead and number == 1)
            if len(texts) < 15 or not number:
                paragraph.paragraph_format.keep_with_next = True
    rest = f" The first {_MAX_ROWS} rows are shown." if len(table.rows) > _MAX_ROWS else ""
    document.add_paragraph(_text(table.caption + rest), "Caption")


def _width(header: str, body: list[str]) -> float:
    """A column's width in characters. Its header, which is bold, may break between words."""
    longest = max((len(line) for text in body for line in text.split("\n")), default=0)
    return 4 + max(min(longest, 24), 1.2 * min(max(map(len, header.split()), default=0), 16))


def _cell_text(cell: str | Interval, stacked: bool) -> str:
    if isinstance(cell, Interval) and cell.limits and stacked:
        return f"{cell.value}\n({cell.limits})"
    return _text(str(cell))


def _undated(stream: io.BytesIO) -> bytes:
    """Strips the archive's dates, so that equal reports are equal files."""
    with zipfile.ZipFile(stream) as dated, zipfile.ZipFile(output := io.BytesIO(), "w") as archive:
        for name in dated.namelist():
            packing = zipfile.ZIP_STORED if name.endswith(".png") else zipfile.ZIP_DEFLATED
            archive.writestr(zipfile.ZipInfo(name), dated.read(name), packing, compresslevel=1)
    return output.getvalue()
