"""Lays values out: in full as CSV, Markdown and LaTeX, and as the grid that a paper prints."""

import math
from collections.abc import Iterable
from dataclasses import dataclass

from medbench.papers.values import RULE, Value, number
from medbench.report.blocks import Paragraph, Table
from medbench.report.renderers.latex import render_latex
from medbench.report.renderers.markdown import render_markdown
from medbench.report.sheet import Sheet
from medbench.report.wording import capitalised

KEY = (
    "In the tables below, a cell has our value, then the printed one: ≠ differs, whether it is"
    " counted or not; ? inconclusive; † what the paper measured is inferred."
)

_MARKS = {"inconclusive": " ?", "inferred measure": " †"}


@dataclass(frozen=True)
class MainTable:
    caption: str
    header: list[str]
    rows: list[list[str]]


def main_table(
    caption: str, values: Iterable[Value], rows: tuple[str, ...], columns: tuple[str, ...]
) -> MainTable:
    """A grid by these keys, with our value and the printed one in each cell."""
    cells: dict[tuple[str, ...], dict[str, str]] = {}
    for value in values:
        row, column = (tuple(value.keys[key] for key in keys) for keys in (rows, columns))
        cells.setdefault(row, {})[", ".join(column)] = _cell(value)
    names = list({name: None for row in cells.values() for name in row})
    body = [[*keys, *(row.get(name, "") for name in names)] for keys, row in cells.items()]
    return MainTable(caption, [capitalised(x) for x in (*rows, *names)], body)


def _cell(value: Value) -> str:
    ours = float(value.ours)
    text = f"{ours:.{0 if ours.is_integer() else 1 if abs(ours) >= 1 else 4}f}"
    if not isinstance(value.printed, int | float):
        return text
    mark = " ≠" if value.differs else _MARKS.get(value.verdict, "")
    return f"{text} ({number(value.printed)}){mark}"


def table_files(name: str, caption: str, values: list[Value], *, quick: bool) -> dict[str, bytes]:
    keys = list({key: None for value in values for key in value.keys})
    header = [*map(capitalised, keys), "Ours ± SD", "95% interval", "Paper", "Verdict"]
    rows = [[*(value.keys.get(key, "") for key in keys), *_in_words(value)] for value in values]
    # Reasons are too wide for a printed page, so LaTeX goes without them.
    latex = render_latex([Table(header, rows, caption, text_columns=len(keys))])
    if any(value.reason for value in values):
        header.append("Reason")
        rows = [[*row, value.reason] for row, value in zip(rows, values, strict=True)]
    markdown = render_markdown([Paragraph(caption), Table(header, rows), Paragraph(RULE)])
    run = {"run": "quick"} if quick else {}
    csv = Sheet(({**value.keys, **_figures(value), **run} for value in values), keys).csv()
    return {f"{name}.csv": csv, f"{name}.md": markdown.encode(), f"{name}.tex": latex.encode()}


def _in_words(value: Value) -> list[str]:
    def with_sd(figure: float | str, sd: float) -> str:
        return number(figure) + ("" if math.isnan(sd) else f" ± {number(sd)}")

    return [
        with_sd(value.ours, value.sd),
        "" if math.isnan(value.lo) else f"{number(value.lo)} to {number(value.hi)}",
        "" if value.printed is None else with_sd(value.printed, value.printed_sd),
        f"differs (not counted: {value.aside})" if value.differs and value.aside else value.verdict,
    ]


def _figures(value: Value) -> dict[str, object]:
    def rounded(*columns: str) -> dict[str, float | str]:
        figures = {name: getattr(value, name) for name in columns}
        return {name: x if isinstance(x, str) else float(f"{x:.6g}") for name, x in figures.items()}

    return {
        **rounded("ours", "sd", "lo", "hi"),
        "printed": None if value.printed == "lost" else value.printed,
        "printed_sd": value.printed_sd,
        **rounded("one_row", "baseline"),
        "verdict": value.verdict,
        "differs": value.differs,
        "reason": value.reason,
    }
