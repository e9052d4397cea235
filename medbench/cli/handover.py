"""The terminal output of `explain`."""

from dataclasses import replace

from medbench.report.blocks import Bullets, Paragraph, Table
from medbench.report.renderers.terminal import say, show
from medbench.workflow.explaining import PAGE, Explained

_MAX_ROWS = 40


def show_explained(explained: Explained) -> None:
    """Prints the page's opening, its first table if it is short, and its warnings."""
    first = next((x for x in explained.blocks if isinstance(x, Table)), None)
    for block in explained.blocks:
        if isinstance(block, Table) and block is first and len(block.rows) <= _MAX_ROWS:
            # As text, since the terminal would leave the intervals out.
            rows = [[str(cell) for cell in row] for row in block.rows]
            show([replace(block, rows=rows), Paragraph(f"{block.title}. {block.caption}", "quiet")])
        elif isinstance(block, Paragraph) and block.tone in ("verdict", "warning"):
            show([block])
        elif isinstance(block, Bullets):
            show([Paragraph(f"  {x.text}") for x in block.items])
    for finding in explained.findings:
        say(f"Note: {finding.message}", "yellow")
    tables = "".join(f", {name}" for name in explained.files if "/" not in name and name != PAGE)
    say(f"Wrote {explained.folder / PAGE}{tables}", "bold")
