"""Writes reference.md from the declarations that validate a spec: python -m docs.make_reference"""

import inspect
from itertools import takewhile
from pathlib import Path
from typing import Any

from medbench.data.source import Source
from medbench.models import EXISTING, MODELS
from medbench.reducers import REDUCERS
from medbench.spec.building import SPEC_MODELS
from medbench.spec.experiment import CV, Experiment, ModelEntry, ReducerEntry
from medbench.spec.prose import option_rows

PATH = Path(__file__).with_name("reference.md")
KEYS = {
    "Top level": Experiment,
    "Dataset": Source,
    "Cross-validation": CV,
    "Any model": ModelEntry,
    "Any reducer": ReducerEntry,
}


# The models that a clinical study uses come first.
FIRST = ("auto", "logistic", "cox", "lasso", "score", "equation")
# A method with this many of an earlier one's options, unchanged, refers to that one for them.
MIN_SHARED = 3


def table(rows: list[list[str]]) -> str:
    lines = [
        f"| `{name}` | {default} | {takes.replace(' | ', ', ')} | {text.replace('|', '&#124;')} |"
        for name, default, takes, text in rows
    ]
    return "\n".join(
        ["| Key | Default | Takes | Meaning |", "| --- " * 4 + "|", *lines] if lines else []
    )


def options(name: str, registry: dict[str, Any]) -> list[str]:
    """A method's options. Those that it shares with an earlier method stand there alone."""
    rows, earlier = option_rows(registry[name]), [*takewhile(name.__ne__, registry)]
    shared = {x: [row for row in rows if row in option_rows(registry[x])] for x in earlier}
    like = max(shared, key=lambda x: len(shared[x]), default=None)
    if like is None or len(shared[like]) < MIN_SHARED:
        return [table(rows)]
    names = ", ".join(f"`{row[0]}`" for row in shared[like])
    own = [row for row in rows if row not in shared[like]]
    return [f"As for [`{like}`](#{like}): {names}.", table(own)]


def rows_table() -> str:
    rows = [
        f"| {', '.join(f'`{x}`' for x in MODELS if MODELS[x].rows_kept == kept)} | {kept} |"
        for kept in dict.fromkeys(x.rows_kept for x in MODELS.values() if x.rows_kept)
    ]
    return "\n".join(["| Model | Its saved file holds |", "| --- | --- |", *rows])


def reference() -> str:
    parts = [
        "# Reference",
        "Every key of [the spec](spec.md). `docs/make_reference.py` writes this page.",
    ]
    for title, declaration in KEYS.items():
        parts += [f"## {title}", table(option_rows(declaration))]
    models = {name: SPEC_MODELS[name] for name in (*FIRST, *SPEC_MODELS)}
    for title, registry in (("Models", models), ("Reducers", REDUCERS)):
        parts.append(f"## {title}")
        for name, method in registry.items():
            python = f"In Python: `medbench.{title.lower()}.{method.__name__}`."
            python = "For specs only." if name in EXISTING else python
            scale = f" Input scaling: {method().needs.scale}." * (title == "Models")
            parts += [
                f"### {name}",
                inspect.cleandoc(method.__doc__ or ""),
                python + scale,
                *options(name, registry),
            ]
    parts += ["## Models that hold training rows", rows_table()]
    return "\n\n".join(part for part in parts if part) + "\n"


if __name__ == "__main__":
    PATH.write_text(reference(), "utf-8")
