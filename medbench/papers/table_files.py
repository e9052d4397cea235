"""A paper's table as CSV, Markdown and LaTeX."""

import math

from medbench.papers.reproduced_values import RULE, Value, headings, number
from medbench.report.blocks import Paragraph, Table
from medbench.report.renderers.latex import render_latex
from medbench.report.renderers.markdown import render_markdown
from medbench.report.sheet import Sheet


def _with_sd(value: float | str, sd: float) -> str:
    return number(value) + ("" if math.isnan(sd) else f" ± {number(sd)}")


def _verdict(value: Value) -> str:
    is_aside = value.differs and value.aside
    return f"differs (not counted: {value.aside})" if is_aside else value.verdict


def table_files(name: str, caption: str, values: list[Value], *, quick: bool) -> dict[str, bytes]:
    keys = list({key: None for value in values for key in value.keys})
    sheet = Sheet(
        {
            **{key: value.keys.get(key, "") for key in keys},
            **{column: _rounded(getattr(value, column)) for column in ("ours", "sd", "lo", "hi")},
            "printed": None if value.printed == "lost" else value.printed,
            "printed_sd": value.printed_sd,
            "one_row": _rounded(value.one_row),
            "baseline": _rounded(value.baseline),
            "verdict": value.verdict,
            "differs": value.differs,
            "reason": value.reason,
            **({"run": "quick"} if quick else {}),
        }
        for value in values
    )
    header = [*headings(keys), "Ours ± SD", "95% interval", "Paper", "Verdict"]
    rows = [
        [
            *(value.keys.get(key, "") for key in keys),
            _with_sd(value.ours, value.sd),
            "" if math.isnan(value.lo) else f"{number(value.lo)} to {number(value.hi)}",
            "" if value.printed is None else _with_sd(value.printed, value.printed_sd),
            _verdict(value),
        ]
        for value in values
    ]
    table = Table(header, rows)
    # Reasons are too wide for a printed page, so LaTeX goes without them.
    if any(reasons := [value.reason for value in values]):
        explained = [[*row, reason] for row, reason in zip(rows, reasons, strict=True)]
        table = Table([*header, "Reason"], explained)
    markdown = render_markdown([Paragraph(caption), table, Paragraph(RULE)])
    return {
        f"{name}.csv": sheet.csv(),
        f"{name}.md": markdown.encode(),
        f"{name}.tex": render_latex(
            [Table(header, rows, caption, text_columns=len(keys))]
        ).encode(),
    }


def _rounded(value: float | str) -> float | str:
    return value if isinstance(value, str) else float(f"{value:.6g}")
