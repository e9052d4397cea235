"""Reads a `dataset` entry."""

import codecs
import re
from dataclasses import replace
from pathlib import Path
from typing import Any

from medbench.core.errors import suggestion
from medbench.core.files import stem_of
from medbench.core.options import options_of
from medbench.data.catalogue import CATALOGUE
from medbench.data.source import NO_GROUP, NO_TIME, File, GroupPattern, Matrix, Source, Subgroup
from medbench.spec.nodes import Node
from medbench.spec.values import fields_from, from_folder, typed

# A test file is laid out like the training file unless it says otherwise.
_INHERITED = ("transpose", "duplicates", "comment", "labels", "id")
# The keys of a file that also apply to a dataset of the catalogue.
_OF_ROWS = ("id", "label", "prevalence")
_PARTS = {"time": ("from", "to"), "competing": ("column",), "split": ("column", "from")}


def read_source(node: Node, folder: Path) -> tuple[str, Source]:
    """The dataset's title and keys, with paths made relative to `folder`."""
    node = node.under("path" if "." in node.text or "/" in node.text else "name")
    keys = node.mapping()
    if ("name" in keys) == ("path" in keys):
        node.mapping([*options_of(Source), "as", "cv"])
        raise node.error("A dataset needs either `name` or `path`. To title a file, use `as`.")
    if "test" in keys and "split" in keys:
        raise node.error("A dataset takes `test` or `split`, not both.")
    fields = _file_fields(node, Source, folder, ("as", "cv", "test", "subgroups"))
    if "subgroups" in keys:
        fields["subgroups"] = _subgroups(keys["subgroups"])
    for key, none in (("group", NO_GROUP), ("time", NO_TIME)):
        if isinstance(text := fields.get(key), str) and text.casefold() == none:
            fields[key] = none
    if "name" in keys:
        fields["name"] = _catalogue_name(fields["name"], node)
    source = Source(**fields)
    _check_keys(source, keys)
    if "test" in keys:
        source = replace(source, test=_test_file(source, keys["test"], folder))
    if "as" in keys:
        return typed(keys["as"], str), source
    return source.name or (stem_of(source.path) if source.path else "data"), source


def _catalogue_name(name: str | None, node: Node) -> str:
    keys = node.mapping()
    if name is None:
        raise keys["name"].error(
            "`name` is empty. Name a dataset of the catalogue, or give `path`."
        )
    if (name := name.strip().lower()) not in CATALOGUE:
        raise keys["name"].error(f"Unknown dataset '{name}'. {suggestion(name, CATALOGUE)}")
    if stray := [x for x in keys if x in options_of(Matrix) and x not in _OF_ROWS]:
        raise node.error(f"`{stray[0]}` describes a file, so it does not go with `name`.")
    return name


def _test_file(source: Source, node: Node, folder: Path) -> Matrix:
    fields = _file_fields(node, Matrix, folder)
    if "variable" in fields and not {"path", "frame", "label"} & set(fields):
        raise node.error("This test matrix needs its own `label`, such as ytest.")
    inherited = {key: getattr(source, key) for key in _INHERITED}
    if source.header is False:
        inherited["header"] = False
    if "path" not in fields and "frame" not in fields:
        inherited |= {"path": source.path, "frame": source.frame}
    return Matrix(**inherited | fields, usual_decimal=source.decimal)


def _check_keys(source: Source, keys: dict[str, Node]) -> None:
    """Refuses keys that lack a part, or another key."""
    if isinstance(source.group, GroupPattern):
        _check_pattern(source.group, keys["group"])
    for key, wanted in _PARTS.items():
        if isinstance(parts := getattr(source, key), dict) and set(parts) != set(wanted):
            if key == "time" and set(parts) - {"from"} == {"to", "event"}:
                continue
            also = ", and may take `event`" * (key == "time")
            raise keys[key].error(f"As a mapping, `{key}` takes `{'` and `'.join(wanted)}`{also}.")
    if source.has_follow_up and source.horizon is None:
        raise keys["time"].error("Add `horizon`: the time of the risk, in the unit of `time`.")
    if not source.has_follow_up and (stray := [x for x in ("horizon", "competing") if x in keys]):
        raise keys[stray[0]].error(f"`{stray[0]}` needs `time`, the column of follow-up.")


def _subgroups(node: Node) -> tuple[Subgroup, ...]:
    subgroups = []
    for entry in node.entries():
        if entry.is_scalar:
            subgroups.append(Subgroup(typed(entry, str)))
            continue
        for column, cuts in typed(entry, dict[str, tuple[float, ...]]).items():
            subgroups.append(Subgroup(column, tuple(sorted(set(cuts)))))
    return tuple(dict.fromkeys(subgroups))


def _check_pattern(group: GroupPattern, node: Node) -> None:
    if not group.column or not group.pattern:
        raise node.error("`group` is a column's name, `none`, or both `column` and `pattern`.")
    try:
        re.compile(group.pattern)
    except (re.error, OverflowError, RecursionError) as error:
        raise node.error(f"The `pattern` is not a regular expression: {error}.") from None


def _file_fields(
    node: Node, declaration: Any, folder: Path, others: tuple[str, ...] = ()
) -> dict[str, Any]:
    node = node.under("path")
    nested = ("path", "labels") if "labels" in options_of(declaration) else ("path",)
    fields, keys = fields_from(node, declaration, (*others, *nested)), node.mapping()
    if "path" in keys and hasattr(keys["path"].value, "iloc"):
        fields["frame"] = keys["path"].value
    elif "path" in keys:
        fields["path"] = from_folder(folder, typed(keys["path"], Path))
    elif declaration is File:
        raise node.error(f"`{node.key}` needs a `path`.")
    if "labels" in keys:
        fields["labels"] = File(**_file_fields(keys["labels"], File, folder))
    try:
        codecs.lookup(fields.get("encoding") or "utf-8")
    except LookupError:
        raise keys["encoding"].error(f"Unknown encoding '{fields['encoding']}'.") from None
    return fields
