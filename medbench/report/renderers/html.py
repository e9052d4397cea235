"""One HTML file, with no script and no link outward."""

from base64 import b64encode
from collections.abc import Sequence
from itertools import groupby

from jinja2 import Environment, PackageLoader, StrictUndefined

from medbench.report.blocks import Block, main_headings
from medbench.report.wording import printable, typeset


def templates(package: str) -> Environment:
    """A package's HTML templates, which escape markup and control characters in any text."""
    return Environment(
        loader=PackageLoader(package),
        autoescape=True,
        undefined=StrictUndefined,
        finalize=lambda x: printable(x) if isinstance(x, str) and not hasattr(x, "__html__") else x,
        trim_blocks=True,
        lstrip_blocks=True,
    )


def render_html(blocks: Sequence[Block], title: str) -> str:
    environment = templates("medbench.report")
    environment.filters["base64"] = lambda content: b64encode(content).decode()
    environment.filters["typeset"] = typeset
    by_kind = groupby(enumerate(blocks), lambda item: type(item[1]).__name__)
    runs = [(kind, list(run)) for kind, run in by_kind]
    page = environment.get_template("report.html")
    return page.render(title=title, runs=runs, contents=main_headings(blocks))
