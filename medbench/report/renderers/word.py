"""A Word document, with real tables."""

import io
import zipfile
from collections.abc import Sequence
from typing import Any

from docx.oxml import OxmlElement
from docx.oxml.ns import qn
from docx.shared import Inches

from medbench.report.blocks import (
    Block,
    Bullets,
    Contents,
    Heading,
    Paragraph,
    Picture,
    Table,
    Verdict,
    main_headings,
)
from medbench.report.renderers.word_styles import (
    TEXT_INCHES,
    add_numbered,
    add_styled,
    blank_document,
    xml_text,
)
from medbench.report.renderers.word_tables import add_table
from medbench.report.wording import typeset

# Figures are set at this share of the size at which they were drawn.
_SCALE = 0.85


def render_word(blocks: Sequence[Block], title: str) -> bytes:
    document, paired = blank_document(title), -1
    for at, block in enumerate(blocks):
        match block:
            case Heading():
                _add_heading(document, block, at)
            case Paragraph():
                style = "Note" if block.tone == "quiet" else "Normal"
                add_styled(document, block.text, style)
            case Bullets():
                for item in block.items:
                    add_styled(document, item.text, "List Bullet")
            case Verdict():
                _add_verdict(document, block)
            case Contents():
                _add_contents(document, main_headings(blocks))
            case Picture() if at != paired:
                pair = [x for x in blocks[at : at + 2] if _is_narrow(x)]
                if len(pair) == 2:
                    paired = at + 1
                    _add_side_by_side(document, pair)
                else:
                    _add_picture(document, document.add_paragraph(), block)
            case Table():
                add_table(document, block)
    document.save(stream := io.BytesIO())
    return _undated(stream)


def _add_heading(document: Any, heading: Heading, at: int) -> None:
    paragraph = add_styled(document, heading.text, f"Heading {heading.level}")
    if heading == Heading("Supplement", 2):
        paragraph.paragraph_format.page_break_before = True
    name = {qn("w:id"): str(at)}
    paragraph._p.append(OxmlElement("w:bookmarkStart", name | {qn("w:name"): f"part{at}"}))
    paragraph._p.append(OxmlElement("w:bookmarkEnd", name))


def _add_contents(document: Any, headings: dict[int, str]) -> None:
    paragraph = document.add_paragraph("Contents:")
    for at, text in headings.items():
        paragraph.add_run("   ")
        run = paragraph.add_run(xml_text(text))
        run.underline = True
        paragraph._p.append(link := OxmlElement("w:hyperlink", {qn("w:anchor"): f"part{at}"}))
        link.append(run._r)


def _add_verdict(document: Any, verdict: Verdict) -> None:
    if verdict.title:
        document.add_heading(xml_text(verdict.title), 4)
    for label, lines in verdict.groups():
        for at, line in enumerate(lines):
            paragraph = add_styled(document, "", "Verdict")
            paragraph.add_run("" if at else xml_text(label)).bold = True
            paragraph.add_run(f"\t{typeset(xml_text(line.text))}")


def _is_narrow(block: Block) -> bool:
    return isinstance(block, Picture) and _SCALE * block.inches <= TEXT_INCHES / 2 - 0.15


def _add_side_by_side(document: Any, pictures: Sequence[Any]) -> None:
    (row,) = document.add_table(1, len(pictures)).rows
    row._tr.get_or_add_trPr().append(OxmlElement("w:cantSplit"))
    for cell, picture in zip(row.cells, pictures, strict=True):
        _add_picture(cell, cell.paragraphs[0], picture)
    # Word would join this table to one that follows it.
    document.add_paragraph(style="Words")


def _add_picture(container: Any, paragraph: Any, picture: Picture) -> None:
    width = Inches(min(_SCALE * picture.inches, TEXT_INCHES))
    shape = paragraph.add_run().add_picture(io.BytesIO(picture.png), width)
    shape._inline.docPr.set("descr", xml_text(picture.alt))
    paragraph.paragraph_format.keep_with_next = True
    add_numbered(container, picture.number, picture.caption, "Caption")


def _undated(stream: io.BytesIO) -> bytes:
    """Strips the archive's dates, so that equal reports are equal files."""
    with zipfile.ZipFile(stream) as dated, zipfile.ZipFile(output := io.BytesIO(), "w") as archive:
        for name in dated.namelist():
            packing = zipfile.ZIP_STORED if name.endswith(".png") else zipfile.ZIP_DEFLATED
            archive.writestr(zipfile.ZipInfo(name), dated.read(name), packing, compresslevel=1)
    return output.getvalue()
