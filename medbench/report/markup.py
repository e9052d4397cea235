"""Users' text in the terminal, Markdown and LaTeX, where it must stay text."""

import re
import unicodedata
from collections.abc import Sequence

# An underscore inside a word starts no emphasis.
_MARKDOWN = re.compile(r"[\\`*\[\]<>|$&~]|(?<![^\W_])_|_(?![^\W_])|^[#+-](?=\D)")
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


def printable(text: str) -> str:
    """Control characters could drive a terminal, so they are shown by their codes."""
    return re.sub(r"[\x00-\x09\x0b-\x1f\x7f-\x9f]", lambda found: f"\\x{ord(found[0]):02x}", text)


def one_line(text: str) -> str:
    return printable(" ".join(text.split()))


def markdown_text(text: str) -> str:
    return _MARKDOWN.sub(lambda found: f"\\{found[0]}", one_line(text))


def markdown_table(header: Sequence[str], rows: Sequence[Sequence[str]]) -> str:
    def line(cells: Sequence[str]) -> str:
        return f"| {' | '.join(map(markdown_text, cells))} |"

    return "\n".join([line(header), "| --- " * len(header) + "|", *map(line, rows)])


def latex_text(text: str) -> str:
    text = unicodedata.normalize("NFC", one_line(text))
    escaped = "".join(_LATEX.get(character, character) for character in text)
    return _BEYOND_LATIN.sub(lambda found: f"{{\\otherscript {found[0]}}}", escaped)


def latex_table(
    header: Sequence[str], rows: Sequence[Sequence[str]], caption: str, text_columns: int = 1
) -> str:
    def line(cells: Sequence[str]) -> str:
        return " & ".join(map(latex_text, cells)) + r" \\"

    columns = "l" * text_columns + "r" * (len(header) - text_columns)
    opening = [f"\\begin{{longtable}}{{{columns}}}", f"\\caption{{{latex_text(caption)}}} \\\\"]
    head = [r"\toprule", line(header), r"\midrule", r"\endhead"]
    return "\n".join([*opening, *head, *map(line, rows), r"\bottomrule", r"\end{longtable}"])


def latex_document(tables: Sequence[str]) -> str:
    """XeLaTeX and LuaLaTeX show every script. pdfLaTeX shows a code for what it lacks."""
    body = "\n\n".join(tables)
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
        r"\usepackage{booktabs,longtable,iftex}",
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
