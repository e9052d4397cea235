"""What `run`, `check`, `report`, `validate` and `explain` print."""

from dataclasses import replace
from textwrap import shorten
from typing import TYPE_CHECKING

from medbench.engine.plan import Plan
from medbench.records.run import Run
from medbench.report.blocks import Block, Bullets, Paragraph, Table
from medbench.report.document import compose
from medbench.report.renderers.terminal import say, show
from medbench.report.sample_size import sample_size
from medbench.report.wording import counted, in_words

if TYPE_CHECKING:
    from medbench.workflow.running import Results

_MAX_ROWS = 40


def show_audit(plan: Plan | Run, *, before_verdict: bool = True) -> None:
    """Prints the audit. Before a verdict it skips routine notes, and only names the caveats."""
    # An external test shares its dataset, and so most of its audit, with the cohort before it.
    lines = {}
    for cohort in plan.cohorts:
        lines[cohort.dataset, f"{cohort.dataset}: {cohort.overview or 'unavailable.'}"] = ""
        for finding in (x for x in cohort.findings if not (before_verdict and x.is_routine)):
            text = finding.message
            if before_verdict and finding.level == "caveat":
                text = f"{shorten(text, 50, placeholder='…')} (see the verdict)"
            lines[cohort.dataset, f"  {finding.level.capitalize()}: {text}"] = "yellow"
    for (_, line), style in lines.items():
        say(line, style)


def show_plan(plan: Plan) -> None:
    show_audit(plan, before_verdict=False)
    for cohort in plan.cohorts:
        if cohort.error:
            say(f"\n{cohort.name}: {cohort.error}", "red")
            continue
        fits = sum(len(cell.keys) * (1 + len(cell.permuted_keys)) for cell in cohort.cells)
        cells, splits = counted(len(cohort.cells), "model"), counted(len(cohort.splits), "split")
        size = f"{cells} × {splits} ({cohort.cv.scheme}): {counted(fits, 'fit')}"
        if nested := sum(len(cell.nested_keys) for cell in cohort.cells):
            size += f", and {nested:,} for nested intervals"
        say(f"\n{cohort.name}: {size}, not counting inner folds.", "bold")
        say(f"  Reducers: {in_words(list({x.reducer.label: 0 for x in cohort.cells}), 12)}")
        say(f"  Models: {in_words(list({x.model.label: 0 for x in cohort.cells}), 12)}")
        if cohort.name == cohort.dataset and (text := sample_size(cohort)):
            say(f"  {text}")


def show_results(results: "Results") -> None:
    show(compose(results.analysis, "terminal").blocks)
    hint = " (open report.html)" if (results.folder / "report.html").exists() else ""
    say(f"Results: {results.folder}{hint}")


def show_explanation(blocks: list[Block]) -> None:
    """Prints the page's opening, its first table if it is short, and its warnings."""
    first = next((x for x in blocks if isinstance(x, Table)), None)
    for block in blocks:
        if isinstance(block, Table) and block is first and len(block.rows) <= _MAX_ROWS:
            # As text, since the terminal would leave the intervals out.
            rows = [[str(cell) for cell in row] for row in block.rows]
            show([replace(block, rows=rows), Paragraph(f"{block.title} {block.caption}", "quiet")])
        elif isinstance(block, Paragraph) and block.tone in ("verdict", "warning"):
            show([block])
        elif isinstance(block, Bullets):
            show([Paragraph(f"  {x.text}") for x in block.items])
