"""A blank Word document with the report's page and styles."""

from typing import Any

from docx import Document
from docx.enum.style import WD_STYLE_TYPE
from docx.enum.text import WD_ALIGN_PARAGRAPH
from docx.oxml import parse_xml
from docx.oxml.ns import nsdecls
from docx.shared import Inches, Mm, Pt, RGBColor

from medbench.report.wording import one_line

TEXT_INCHES, LABEL_INCHES = 6.7, 1.0

RULE = 'w:val="single" w:sz="6" w:space="0" w:color="000000"'
_THREE_RULES = f"""
<w:style {nsdecls("w")} w:type="table" w:customStyle="1" w:styleId="ThreeRules">
  <w:name w:val="Three Rules"/>
  <w:tblPr>
    <w:tblBorders><w:top {RULE}/><w:bottom {RULE}/></w:tblBorders>
    <w:tblCellMar><w:left w:w="55" w:type="dxa"/><w:right w:w="55" w:type="dxa"/></w:tblCellMar>
  </w:tblPr>
</w:style>"""
# Each paragraph style's size, and its space before and after, in points.
_SIZES = {
    "Normal": (9.5, 0, 4),
    "Heading 1": (16, 0, 2),
    "Heading 2": (12, 10, 2),
    "Heading 3": (10.5, 8, 2),
    "Heading 4": (10, 6, 2),
    "Caption": (8.5, 2, 6),
    "Table Title": (9.5, 8, 3),
    "Note": (8, 2, 6),
    "Verdict": (9.5, 0, 2),
    "Words": (8.5, 0.5, 0.5),
    "Spanner": (8.5, 0.5, 0.5),
    "Level": (8.5, 0.5, 0.5),
    "Figures": (8.5, 0.5, 0.5),
}


def xml_text(text: str) -> str:
    # XML cannot hold these two.
    return one_line(text).replace("\ufffe", "").replace("\uffff", "")


def blank_document(title: str) -> Any:
    document: Any = Document()
    document.core_properties.title = xml_text(title)[:250]
    document.core_properties.author = document.core_properties.comments = ""
    page, styles = document.sections[0], document.styles
    page.page_width, page.page_height = Mm(210), Mm(297)
    page.left_margin = page.right_margin = page.top_margin = page.bottom_margin = Mm(20)
    styles.element.append(parse_xml(_THREE_RULES))
    for name, (size, before, after) in _SIZES.items():
        style = styles[name] if name in styles else styles.add_style(name, WD_STYLE_TYPE.PARAGRAPH)
        # A theme's font would overrule the one that is named here.
        style.element.get_or_add_rPr()._remove_rFonts()
        style.font.name, style.font.size, style.font.italic = "Arial", Pt(size), False
        style.font.color.rgb = RGBColor(0, 0, 0)
        layout = style.paragraph_format
        layout.space_before, layout.space_after, layout.line_spacing = Pt(before), Pt(after), 1
    styles["Caption"].font.bold = False
    styles["Table Title"].paragraph_format.keep_with_next = True
    styles["Figures"].paragraph_format.alignment = WD_ALIGN_PARAGRAPH.RIGHT
    styles["Spanner"].paragraph_format.alignment = WD_ALIGN_PARAGRAPH.CENTER
    styles["Spanner"].paragraph_format.keep_with_next = styles["Spanner"].font.bold = True
    styles["Level"].paragraph_format.left_indent = Pt(9)
    hanging = styles["Verdict"].paragraph_format
    hanging.left_indent, hanging.first_line_indent = Inches(LABEL_INCHES), Inches(-LABEL_INCHES)
    hanging.tab_stops.add_tab_stop(Inches(LABEL_INCHES))
    return document


def add_styled(container: Any, text: str, style: str) -> Any:
    """Adds a paragraph. Its style is set by id, since python-docx would search every style."""
    paragraph = container.add_paragraph(xml_text(text))
    paragraph._p.style = style.replace(" ", "")
    return paragraph


def add_numbered(container: Any, number: str, text: str, style: str) -> None:
    """Adds a table's title or a figure's caption, with its number in bold."""
    paragraph = add_styled(container, "", style)
    paragraph.add_run(f"{number}. " if number else "").bold = True
    paragraph.add_run(xml_text(text))
