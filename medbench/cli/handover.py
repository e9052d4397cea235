"""What `explain` prints."""

from medbench.report.blocks import Paragraph, Table
from medbench.report.renderers.terminal import say, show
from medbench.workflow.explaining import PAGE, Explained

_MAX_ROWS = 40


def show_explained(explained: Explained) -> None:
    """The page's first table if it is short, and its warnings."""
    first = next((x for x in explained.blocks if isinstance(x, Table)), None)
    for block in explained.blocks:
        if isinstance(block, Table) and block is first and len(block.rows) <= _MAX_ROWS:
            show([block, Paragraph(block.caption, "quiet")])
        elif isinstance(block, Paragraph) and block.tone in ("verdict", "warning"):
            show([block])
    for finding in explained.findings:
        say(f"Note: {finding.message}", "yellow")
    tables = "".join(f", {name}.csv" for name in explained.sheets)
    say(f"Wrote {explained.folder / PAGE}{tables}", "bold")
