"""Renders blocks as Markdown."""

import re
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
    main_headings,
)
from medbench.report.wording import one_line

# An underscore inside a word starts no emphasis.
_MARKUP = re.compile(r"[\\`*\[\]<>|$&~]|(?<![^\W_])_|_(?![^\W_])|^[#+-](?=\D)")


def markdown_text(text: object) -> str:
    return _MARKUP.sub(lambda match: f"\\{match[0]}", one_line(str(text)))


def render_markdown(blocks: Sequence[Block]) -> str:
    links = [f"[{markdown_text(x)}](#{_anchor(x)})" for x in main_headings(blocks).values()]
    texts = (" · ".join(links) if isinstance(x, Contents) else _block(x) for x in blocks)
    return "\n\n".join(texts) + "\n"


def _anchor(heading: str) -> str:
    """The name that GitHub and most other viewers give a heading."""
    return re.sub(r"[^\w -]", "", one_line(heading).lower()).replace(" ", "-")


def _numbered(number: str, text: str) -> str:
    return f"**{number}.** " * bool(number) + markdown_text(text)


def _block(block: Heading | Paragraph | Bullets | Verdict | Picture | Table) -> str:
    match block:
        case Heading():
            return f"{'#' * block.level} {markdown_text(block.text)}"
        case Paragraph():
            return markdown_text(block.text)
        case Bullets():
            return "\n".join(f"- {_block(item)}" for item in block.items)
        case Verdict():
            items = (
                f"- **{markdown_text(label)}:** "
                + "  \n  ".join(markdown_text(x.text) for x in lines)
                for label, lines in block.groups()
            )
            return f"**{markdown_text(block.title)}**\n\n" * bool(block.title) + "\n".join(items)
        case Picture():
            caption = _numbered(block.number, block.caption)
            return f"![{markdown_text(block.alt)}]({block.path}.png)\n\n{caption}"
        case Table():
            return _table(block)


def _table(table: Table) -> str:
    def text(cell: str | Interval) -> str:
        is_best = isinstance(cell, Interval) and cell.is_best
        return f"**{markdown_text(cell)}**" if is_best else markdown_text(cell)

    lines = [
        f"| {'&emsp;' * (at in table.indented)}{' | '.join(map(text, row))} |"
        for at, row in enumerate([table.flat_header(), *table.rows], start=-1)
    ]
    lines.insert(1, "| --- " * len(table.header) + "|")
    title = _numbered(table.number, table.title)
    return "\n".join([title, "", *lines, "", markdown_text(table.caption)]).strip()
