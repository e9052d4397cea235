"""A spec as a tree in which every value remembers its line and its spelling.

PyYAML only composes the tree. Its own reading of scalars (`1e-3` as text, `yes` as true, `010`
as 8) and its silence about repeated keys never come into play.
"""

import re
from collections.abc import Collection, Mapping
from dataclasses import dataclass
from pathlib import Path, PurePath
from typing import Any

import yaml

from medbench.core.errors import SpecError, suggestion
from medbench.data.readers.text import decode_text

MAX_BYTES = 1_000_000
MAX_DEPTH = 32
MAX_VALUES = 200_000

_FORCED_TEXT = "tag:yaml.org,2002:str"
_INTEGER = re.compile(r"[+-]?\d{1,30}")
_NUMBER = re.compile(r"[+-]?(\d+\.?\d*|\.\d+)([eE][+-]?\d+)?")
_WORDS = {"true": True, "false": False, "null": None, "~": None, "": None}


@dataclass(frozen=True, eq=False)
class Node:
    # A dict or a list of nodes, or a scalar.
    value: Any
    where: str
    # The key under which it stands, and for a scalar its text as typed.
    key: str = ""
    text: str = ""
    key_where: str = ""

    def error(self, message: str) -> SpecError:
        return SpecError(f"{self.where}: {message}")

    @property
    def is_scalar(self) -> bool:
        return not isinstance(self.value, dict | list)

    def entries(self) -> list["Node"]:
        """The node's items. One value stands for a list of one."""
        return self.value if isinstance(self.value, list) else [self]

    def under(self, key: str) -> "Node":
        """The node as a mapping. One value stands for `{key: value}`."""
        return Node({key: self}, self.where, self.key) if self.is_scalar else self

    def mapping(self, valid: Collection[str] | None = None) -> dict[str, "Node"]:
        if not isinstance(self.value, dict):
            raise self.error(f"`{self.key or 'The spec'}` must hold `key: value` pairs.")
        for key, node in self.value.items():
            if valid is not None and key not in valid:
                raise SpecError(f"{node.key_where}: Unknown key '{key}'. {suggestion(key, valid)}")
        return dict(self.value)

    def plain(self) -> Any:
        if isinstance(self.value, dict):
            return {key: node.plain() for key, node in self.value.items()}
        return self.value if self.is_scalar else [node.plain() for node in self.value]


class _Builder:
    """Builds nodes and counts them, since a few aliases can stand for billions of values."""

    def __init__(self, file: str) -> None:
        self.file, self.values = file, 0

    def count(self, depth: int, where: str) -> None:
        self.values += 1
        if depth > MAX_DEPTH:
            raise SpecError(f"{where}: The spec nests deeper than the limit of {MAX_DEPTH}.")
        if self.values > MAX_VALUES:
            raise SpecError(f"{where}: The spec expands past the limit of {MAX_VALUES:,} values.")

    def location(self, node: yaml.Node) -> str:
        return f"{self.file}:{node.start_mark.line + 1}"

    def from_yaml(
        self, node: yaml.Node, key: str = "", key_where: str = "", depth: int = 0
    ) -> Node:
        where = self.location(node)
        self.count(depth, where)
        if not node.tag.startswith("tag:yaml.org,2002:") or "python" in node.tag:
            raise SpecError(f"{where}: A value that starts with ! is a tag; put it in quotes.")
        if isinstance(node, yaml.ScalarNode):
            is_text = node.style or node.tag == _FORCED_TEXT
            value = node.value if is_text else plain_scalar(node.value)
            return Node(value, where, key, node.value, key_where)
        if isinstance(node, yaml.SequenceNode):
            items = [self.from_yaml(item, key, key_where, depth + 1) for item in node.value]
            return Node(items, where, key, key_where=key_where)
        written: dict[str, Node] = {}
        merged: dict[str, Node] = {}
        for name, content in node.value:
            if not isinstance(name, yaml.ScalarNode) or not name.value:
                raise SpecError(f"{self.location(name)}: YAML cannot read this; put it in quotes.")
            child = self.from_yaml(content, name.value, self.location(name), depth + 1)
            if name.value == "<<":
                for source in reversed(child.entries()):
                    merged |= source.mapping()
            elif written.setdefault(name.value, child) is not child:
                raise SpecError(f"{self.location(name)}: The key '{name.value}' is repeated.")
        return Node(merged | written, where, key, key_where=key_where)

    def from_python(self, value: Any, key: str = "", where: str = "spec", depth: int = 0) -> Node:
        self.count(depth, where)
        # Arrays, and pandas' Index and Series.
        if hasattr(type(value), "tolist"):
            value = value.tolist()
        text = ""
        if isinstance(value, Mapping):
            value = {
                str(name): self.from_python(item, str(name), f"{where}.{name}", depth + 1)
                for name, item in value.items()
            }
        elif isinstance(value, list | tuple | range):
            value = [self.from_python(item, key, where, depth + 1) for item in value]
        elif isinstance(value, str | int | float | PurePath):
            text = str(value)
        return Node(value, where, key, text, where)


class _Composer(yaml.SafeLoader):
    """Leaves scalars untyped, so that only an explicit `!!str` carries that tag."""

    def resolve(self, kind: Any, value: Any, implicit: Any) -> str:
        return "tag:yaml.org,2002:any"


def plain_scalar(text: str) -> Any:
    if _INTEGER.fullmatch(text):
        return int(text)
    return float(text) if _NUMBER.fullmatch(text) else _WORDS.get(text.lower(), text)


def read_nodes(path: Path) -> Node:
    try:
        with path.open("rb") as stream:
            content = stream.read(MAX_BYTES + 1)
        if len(content) > MAX_BYTES:
            raise SpecError(f"It is larger than the limit of {MAX_BYTES:,} bytes for a spec.")
        text = decode_text(content, None)
    except (OSError, ValueError) as error:
        raise SpecError(f"Cannot read {path}: {getattr(error, 'strerror', error)}") from None
    try:
        root = yaml.compose(text, _Composer)
    except RecursionError:
        raise SpecError(f"{path}: The spec nests deeper than the limit of {MAX_DEPTH}.") from None
    except yaml.YAMLError as error:
        raise SpecError(_syntax_message(path, text, error)) from None
    if root is None:
        raise SpecError(f"{path}: The spec is empty. It needs `dataset` and `model`.")
    return _Builder(str(path)).from_yaml(root)


def python_nodes(spec: Mapping[str, Any]) -> Node:
    return _Builder("spec").from_python(spec)


def _syntax_message(path: Path, text: str, error: yaml.YAMLError) -> str:
    mark, problem = getattr(error, "problem_mark", None), getattr(error, "problem", None)
    if mark is None:
        return f"{path}: This is not YAML ({str(error).splitlines()[0]})."
    line = [*text.splitlines(), ""][min(mark.line, len(text.splitlines()))]
    advice = "If a value holds one of ? > < : # * & ! % @ or a comma, put it in quotes."
    if "\\" in line:
        advice = "Write a path with /, or put it in single quotes."
    if "\t" in line or "\u00a0" in text:
        advice = "YAML takes plain spaces, not tabs or the no-break spaces of pasted text."
    return f"{path}:{mark.line + 1}: YAML cannot read `{line.strip()[:60]}` ({problem}). {advice}"
