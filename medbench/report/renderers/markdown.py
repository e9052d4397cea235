"""Renders blocks as Markdown."""

import re
from collections.abc import Sequence

from medbench.report.blocks import Block, Bullets, Heading, Paragraph, Picture, Table
from medbench.report.wording import one_line

# An underscore inside a word starts no emphasis.
_MARKUP = re.compile(r"[\\`*\[\]<>|$&~]|(?<![^\W_])_|_(?![^\W_])|^[#+-](?=\D)")


def markdown_text(text: object) -> str:
    return _MARKUP.sub(lambda match: f"\\{match[0]}", one_line(str(text)))


def render_markdown(blocks: Sequence[Block]) -> str:
    return "\n\n".join(map(_block, blocks)) + "\n"


def _block(block: Block) -> str:
    match block:
        case Heading():
            return f"{'#' * block.level} {markdown_text(block.text)}"
        case Paragraph():
            return markdown_text(block.text)
        case Bullets():
            return "\n".join(f"- {_block(item)}" for item in block.items)
        case Picture():
            return f"![]({block.path}.png)\n\n{markdown_text(block.caption)}"
        case Table():
            rows = [block.header, *block.rows]
            lines = [f"| {' | '.join(map(markdown_text, row))} |" for row in rows]
            lines.insert(1, "| --- " * len(block.header) + "|")
            return "\n".join([*lines, "", markdown_text(block.caption)]).rstrip()
