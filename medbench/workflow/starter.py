"""`init`: a commented spec that suits a file and runs as it is."""

import json
import os
import re
from dataclasses import replace
from pathlib import Path
from typing import Any

from medbench.core.errors import MedbenchError
from medbench.core.options import Options
from medbench.data.dataset import Dataset
from medbench.data.guessing import guess_roles
from medbench.data.loading import load_dataset
from medbench.data.source import Source
from medbench.workflow.starter_methods import method_lines

_GIVEN = (
    *("sheet", "member", "variable", "encoding", "comment", "decimal", "transpose", "duplicates"),
    *("missing", "exclude", "label", "positive", "id"),
)


def write_starter(source: Source, out: Path) -> Dataset:
    """`source` holds what the user said; the other roles are guessed."""
    if out.exists():
        raise MedbenchError(f"{out} exists already. Choose another --out.")
    guesses = guess_roles(source)
    guessed = {key: value for key, (value, _) in guesses.items()}
    dataset = load_dataset(replace(source, **guessed), out.stem)
    lines = [
        f"# {' '.join(dataset.overview().split())}",
        "# `medbench check` shows the audit and the plan, and `medbench run` runs it.",
        "dataset:",
        *(f"  {key}: {_yaml(value)}" for key, value in _given(source, out.parent).items()),
        *(f"  {key}: {_yaml(value)}  # {why}" for key, (value, why) in guesses.items()),
        *method_lines(dataset),
    ]
    out.parent.mkdir(parents=True, exist_ok=True)
    with out.open("x", encoding="utf-8") as stream:
        stream.write("".join(re.sub(r"[\x00-\x1f\x7f-\x9f]", " ", line) + "\n" for line in lines))
    return dataset


def _yaml(value: Any) -> str:
    """JSON is YAML, and quotes every label."""
    return json.dumps(value, ensure_ascii=False)


def _given(source: Source, folder: Path) -> Options:
    def from_spec(path: Path | None) -> str:
        assert path is not None
        relative = os.path.relpath(path.resolve(), folder.resolve())
        return (path if path.is_absolute() else Path(relative)).as_posix()

    given: Options = {"path": from_spec(source.path)}
    given |= {key: value for key in _GIVEN if (value := getattr(source, key))}
    if source.labels is not None:
        given["labels"] = {"path": from_spec(source.labels.path), "id": source.labels.id}
    return given
