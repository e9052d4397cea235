"""Writes reference.md from the declarations that validate a spec: python -m docs.make_reference"""

import inspect
from pathlib import Path
from typing import Any

from medbench.data.source import Source
from medbench.models import MODELS
from medbench.reducers import REDUCERS
from medbench.spec.building import SPEC_MODELS
from medbench.spec.experiment import CV, Experiment, ModelEntry, ReducerEntry
from medbench.spec.reference import option_rows

PATH = Path(__file__).with_name("reference.md")
KEYS = {
    "Top level": Experiment,
    "Dataset": Source,
    "Cross-validation": CV,
    "Any model": ModelEntry,
    "Any reducer": ReducerEntry,
}


def table(declaration: Any) -> str:
    rows = [
        f"| `{name}` | {default} | {takes.replace(' | ', ', ')} | {text.replace('|', '&#124;')} |"
        for name, default, takes, text in option_rows(declaration)
    ]
    return "\n".join(
        ["| Key | Default | Takes | Meaning |", "| --- " * 4 + "|", *rows] if rows else []
    )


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
        parts += [f"## {title}", table(declaration)]
    for title, registry in (("Models", SPEC_MODELS), ("Reducers", REDUCERS)):
        parts.append(f"## {title}")
        for name, method in registry.items():
            python = f"In Python: `medbench.{title.lower()}.{method.__name__}`."
            scale = f" Input scaling: {method().needs.scale}." * (title == "Models")
            parts += [
                f"### {name}",
                inspect.cleandoc(method.__doc__ or ""),
                python + scale,
                table(method),
            ]
    parts += ["## Models that hold training rows", rows_table()]
    return "\n\n".join(part for part in parts if part) + "\n"


if __name__ == "__main__":
    PATH.write_text(reference(), "utf-8")
