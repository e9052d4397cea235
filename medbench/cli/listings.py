"""The terminal output of `list`, `show` and `fetch`."""

import inspect
from pathlib import Path

from medbench.core.errors import MedbenchError, UnavailableError, suggestion
from medbench.data.catalogue import CATALOGUE, catalogue_table
from medbench.reducers import REDUCERS
from medbench.report.blocks import Table
from medbench.report.renderers.terminal import say, show
from medbench.spec.building import METHODS, SPEC_MODELS
from medbench.spec.loading import shipped_configs
from medbench.spec.prose import option_rows, summary_of


def _first_comment(path: Path) -> str:
    lines = path.read_text("utf-8").splitlines()
    comment = " ".join(line.lstrip("# ") for line in lines[:3] if line.startswith("#"))
    return comment.partition(". ")[0].rstrip(".") + "."


def list_entries(kind: str | None) -> None:
    tables = {
        "models": [[name, summary_of(method)] for name, method in SPEC_MODELS.items()],
        "reducers": [["none", "Keeps every feature."]]
        + [[name, summary_of(method)] for name, method in REDUCERS.items()],
        "datasets": [
            [name, f"{x.size}. {x.about}{'' if x.bundled else '; downloaded'}."]
            for name, x in CATALOGUE.items()
        ],
        "configs": [[name, _first_comment(path)] for name, path in shipped_configs().items()],
    }
    wanted = list(tables) if kind is None else [kind.lower().removesuffix("s") + "s"]
    if wanted[0] not in tables:
        raise MedbenchError(f"There is no list of '{kind}'. {suggestion(wanted[0], tables)}")
    for name in wanted:
        show([Table([name.capitalize(), "About"], tables[name], text_columns=2)])
        say()


def show_entry(name: str) -> None:
    configs, name = shipped_configs(), name.lower()
    if name in METHODS:
        method = METHODS[name]
        say(f"{name} ({method.__name__} in Python)", "bold")
        say(inspect.cleandoc(method.__doc__) + "\n")
        if rows := option_rows(method):
            show([Table(["Option", "Default", "Takes", "Meaning"], rows, text_columns=4)])
        say(f"\nIts input is scaled to: {method().needs.scale}.")
    elif name in CATALOGUE:
        entry = CATALOGUE[name]
        say(f"{name}: {entry.about}", "bold")
        say(f"Size: {entry.size}. {'Bundled' if entry.bundled else 'Downloaded on first use'}.")
        if entry.positive:
            say(f"Positive class: {entry.positive}.")
        for line in entry.notes:
            say(line)
    elif name in configs:
        print(configs[name].read_text("utf-8"), end="")
    elif name == "none":
        say("none: the default reducer, which keeps every feature.")
    else:
        hint = suggestion(name, [*METHODS, *CATALOGUE, *configs])
        raise MedbenchError(f"No model, reducer, dataset or config is called '{name}'. {hint}")


def fetch_datasets(names: list[str]) -> bool:
    """Downloads catalogue datasets, and returns whether all are now at hand."""
    for name in names:
        if name not in CATALOGUE:
            raise MedbenchError(f"Unknown dataset '{name}'. {suggestion(name, CATALOGUE)}")
    complete = True
    for name in names or [name for name, entry in CATALOGUE.items() if not entry.bundled]:
        try:
            say(f"{name}: {len(catalogue_table(name)):,} rows, ready.")
        except UnavailableError as error:
            say(f"{name}: {error}", "red", error=True)
            complete = False
    return complete
