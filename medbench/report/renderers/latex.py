"""A LaTeX document that compiles as it is."""

import re
import unicodedata
from collections.abc import Sequence

from medbench.report.blocks import Block, Bullets, Heading, Paragraph, Picture, Table
from medbench.report.wording import one_line

_LATEX = {
    **{character: f"\\{character}" for character in "&%$#_{}"},
    "\\": r"\textbackslash{}",
    "^": r"\textasciicircum{}",
    "~": r"\textasciitilde{}",
    "<": r"\textless{}",
    ">": r"\textgreater{}",
    "|": r"\textbar{}",
    "[": "{[}",
    "*": "{*}",
    "-": "{-}",
    "–": "--",
}
_BEYOND_LATIN = re.compile("[\u0370-\u1dff\u2100-\U0010ffff]+")
_FONTS = ("Noto Serif CJK SC", "Noto Sans CJK SC", "Songti SC", "SimSun", "DejaVu Sans")


def latex_text(text: str) -> str:
    text = unicodedata.normalize("NFC", one_line(text))
    escaped = "".join(_LATEX.get(character, character) for character in text)
    return _BEYOND_LATIN.sub(lambda match: f"{{\\otherscript {match[0]}}}", escaped)


def _block(block: Block) -> str:
    match block:
        case Heading():
            return f"\\{'sub' * (block.level - 1)}section*{{{latex_text(block.text)}}}"
        case Paragraph():
            return latex_text(block.text)
        case Bullets():
            items = [f"\\item {_block(item)}" for item in block.items]
            return "\n".join([r"\begin{itemize}", *items, r"\end{itemize}"])
        case Picture():
            # The file still compiles when it is copied away from its figures.
            file, width = f"{{{block.path}.pdf}}", f"[width={min(block.inches, 10):.1f}in]"
            shown = f"\\includegraphics{width}{file}\\\\*{latex_text(block.caption)}"
            return f"\\IfFileExists{file}{{{shown}}}{{}}"
        case Table():
            return _table(block)


def _table(table: Table) -> str:
    def line(cells: Sequence[object]) -> str:
        return " & ".join(latex_text(str(cell)) for cell in cells) + r" \\"

    columns = "l" * table.text_columns + "r" * (len(table.header) - table.text_columns)
    lines = [f"\\begin{{longtable}}{{{columns}}}"]
    if table.caption:
        lines.append(f"\\caption{{{latex_text(table.caption)}}} \\\\")
    lines += [r"\toprule", line(table.header), r"\midrule", r"\endhead", *map(line, table.rows)]
    return "\n".join([*lines, r"\bottomrule", r"\end{longtable}"])


def render_latex(blocks: Sequence[Block]) -> str:
    """Renders LaTeX. XeLaTeX and LuaLaTeX show every script; pdfLaTeX shows codes for some."""
    body = "\n\n".join(map(_block, blocks))
    fonts = "".join(
        f"\\IfFontExistsTF{{{x}}}{{\\newfontfamily\\otherscript{{{x}}}}}{{" for x in _FONTS
    )
    stand_ins = [
        f"  \\ifcsname u8:\\detokenize{{{x}}}\\endcsname\\else"
        f"\\DeclareUnicodeCharacter{{{ord(x):04X}}}{{[U+{ord(x):04X}]}}\\fi"
        for x in sorted(set(body))
        if not x.isascii()
    ]
    lines = [
        r"\documentclass{article}",
        r"\usepackage[a4paper,landscape,margin=15mm]{geometry}",
        r"\usepackage{booktabs,longtable,iftex,graphicx,parskip}",
        r"\ifPDFTeX",
        r"  \usepackage[T1]{fontenc}",
        r"  \IfFileExists{lmodern.sty}{\usepackage{lmodern}}{}",
        *stand_ins,
        r"\else",
        r"  \usepackage{fontspec}",
        *([f"  {fonts}{'}' * len(_FONTS)}"] if r"\otherscript" in body else []),
        r"\fi",
        r"\providecommand\otherscript{}",
        r"\setlength\LTcapwidth{0.8\textwidth}",
        r"\begin{document}\small",
        "",
        body,
        "",
        r"\end{document}",
    ]
    return "\n".join(lines) + "\n"
