"""A LaTeX document that compiles as it is."""

import re
import unicodedata
from collections.abc import Sequence

from medbench.report.blocks import (
    Block,
    Bullets,
    Contents,
    Heading,
    Interval,
    Paragraph,
    Picture,
    Table,
    Verdict,
    numbered,
)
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
    "−": "$-$",
}
_BEYOND_LATIN = re.compile("[\u0370-\u1dff\u2100-\U0010ffff]+")
# The first command exists only where hyperref is loaded, and is otherwise skipped.
_TO_CONTENTS = r"\csname phantomsection\endcsname\addcontentsline{toc}{subsection}"
_FONTS = ("Noto Serif CJK SC", "Noto Sans CJK SC", "Songti SC", "SimSun", "DejaVu Sans")


def latex_text(text: str) -> str:
    text = unicodedata.normalize("NFC", one_line(text))
    escaped = "".join(_LATEX.get(character, character) for character in text)
    return _BEYOND_LATIN.sub(lambda match: f"{{\\otherscript {match[0]}}}", escaped)


def _block(block: Block) -> str:
    match block:
        case Heading():
            text = latex_text(block.text)
            entry = f"{_TO_CONTENTS}{{{text}}}" * (block.level == 2)
            return f"\\{'sub' * min(block.level - 1, 2)}section*{{{text}}}{entry}"
        case Contents():
            return r"\tableofcontents"
        case Verdict():
            items = [
                f"\\item[{latex_text(label)}] " + "\n\n".join(latex_text(x.text) for x in lines)
                for label, lines in block.groups()
            ]
            title = f"\\textbf{{{latex_text(block.title)}}}" if block.title else ""
            return "\n".join([title, r"\begin{description}", *items, r"\end{description}"])
        case Paragraph():
            return latex_text(block.text)
        case Bullets():
            items = [f"\\item {_block(item)}" for item in block.items]
            return "\n".join([r"\begin{itemize}", *items, r"\end{itemize}"])
        case Picture():
            # The file still compiles when it is copied away from its figures.
            file, width = f"{{{block.path}.pdf}}", f"[width={min(block.inches, 10):.1f}in]"
            caption = latex_text(numbered(block.number, block.caption))
            shown = f"\\includegraphics{width}{file}\\\\*{caption}"
            return f"\\IfFileExists{file}{{{shown}}}{{}}"
        case Table():
            return _table(block)


def _table(table: Table) -> str:
    def text(cell: str | Interval) -> str:
        is_best = isinstance(cell, Interval) and cell.is_best
        return f"\\textbf{{{latex_text(str(cell))}}}" if is_best else latex_text(str(cell))

    def line(cells: Sequence[str | Interval]) -> str:
        return " & ".join(map(text, cells)) + r" \\"

    columns = "l" * table.text_columns + "r" * (len(table.header) - table.text_columns)
    lines = [f"\\begin{{longtable}}{{{columns}}}"]
    if caption := f"{numbered(table.number, table.title)} {table.caption}".strip():
        # The star keeps LaTeX from adding a number of its own.
        lines.append(f"\\caption{'*' * bool(table.number)}{{{latex_text(caption)}}} \\\\")
    if spans := [f"\\multicolumn{{{n}}}{{c}}{{{latex_text(x)}}}" for x, n in table.spans()]:
        spans = [" & ".join(spans) + r" \\"]
    lines += [r"\toprule", *spans, line(table.header), r"\midrule", r"\endhead"]
    lines += [r"\quad " * (at in table.indented) + line(x) for at, x in enumerate(table.rows)]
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
        *([r"\usepackage[hidelinks,bookmarks=false]{hyperref}"] * (Contents() in blocks)),
        r"\providecommand\otherscript{}",
        r"\setlength\LTcapwidth{0.8\textwidth}",
        r"\begin{document}\small",
        "",
        body,
        "",
        r"\end{document}",
    ]
    return "\n".join(lines) + "\n"
