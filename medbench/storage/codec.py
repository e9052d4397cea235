"""Records as JSON and raw arrays. Reading runs no stored code, and checks every field."""

import hashlib
import json
from collections.abc import Callable
from dataclasses import dataclass, fields
from functools import cache, partial
from types import UnionType
from typing import Annotated, Any, Literal, TypeVar, Union, get_args, get_origin, get_type_hints

import numpy as np

from medbench.core.arrays import Bools, Floats, Ints, Texts
from medbench.core.method import Method
from medbench.core.state import Saved
from medbench.spec.building import METHODS

T = TypeVar("T")
# The length of each named axis that the object being read has shown so far.
Sizes = dict[str, int]
Reader = Callable[[Any, Sizes], Any]

_ALIGNMENT, _CHECKSUM_BYTES = 16, 32
_ARRAY_KINDS: dict[object, str] = {Floats: "f", Ints: "iu", Bools: "b", Texts: "U"}


class FormatError(ValueError):
    """The error for stored bytes that are not the record that they should be."""


@dataclass
class Tagged:
    """A stored object before it is built, which is the form that upgrades work on."""

    tag: str
    fields: dict[str, Any]


def encode(value: object) -> bytes:
    """Encodes a SHA-256 of the rest, eight bytes of length, a JSON tree, and its arrays."""
    payload = bytearray()

    def tree(item: Any) -> object:
        if item is None or isinstance(item, str | bool | int | float):
            return item
        if isinstance(item, np.generic):
            return item.item()
        if isinstance(item, np.ndarray) and not item.dtype.hasobject:
            # Memory order is kept, because BLAS rounds differently for each.
            order: Any = "F" if item.flags.f_contiguous and not item.flags.c_contiguous else "C"
            start = len(payload)
            payload.extend(item.tobytes(order) + bytes(-item.nbytes % _ALIGNMENT))
            return {"array": [item.dtype.str, item.shape, order, start]}
        if isinstance(item, list):
            return [tree(part) for part in item]
        if isinstance(item, tuple):
            return {"tuple": [tree(part) for part in item]}
        if isinstance(item, dict):
            return {"dict": [[tree(key), tree(part)] for key, part in item.items()]}
        if isinstance(item, Saved | Tagged):
            state = item.fields if isinstance(item, Tagged) else _state(item)
            return {"object": [item.tag, {name: tree(part) for name, part in state.items()}]}
        raise TypeError(f"a {type(item).__name__} cannot be stored as arrays and JSON")

    header = json.dumps(tree(value), separators=(",", ":")).encode()
    content = len(header).to_bytes(8, "little") + header + payload
    return hashlib.sha256(content).digest() + content


def _state(item: Any) -> dict[str, object]:
    if item.is_declared:
        return {field.name: getattr(item, field.name) for field in fields(item)}
    return {name: part for name, part in vars(item).items() if not name.startswith("_")}


def is_intact(blob: bytes) -> bool:
    return hashlib.sha256(memoryview(blob)[_CHECKSUM_BYTES:]).digest() == blob[:_CHECKSUM_BYTES]


def unpack(blob: bytes) -> Any:
    if not is_intact(blob):
        raise FormatError("its checksum does not match")
    return parse(memoryview(blob)[_CHECKSUM_BYTES:])


def parse(content: memoryview) -> Any:
    """Parses stored bytes into plain values, arrays and `Tagged` objects."""
    end = 8 + int.from_bytes(content[:8], "little")

    def value(node: Any) -> Any:
        if isinstance(node, list):
            return [value(part) for part in node]
        if not isinstance(node, dict):
            return node
        ((kind, inner),) = node.items()
        if kind == "array":
            dtype, shape, order, start = inner
            if np.dtype(dtype).kind not in "fiubU" or not np.dtype(dtype).itemsize:
                raise ValueError("arrays hold numbers or text alone")
            return np.ndarray(shape, dtype, content[end:], start, order=order).copy("K")
        if kind == "tuple":
            return tuple(value(inner))
        if kind == "dict":
            return {value(key): value(part) for key, part in inner}
        return Tagged(str(inner[0]), {name: value(part) for name, part in inner[1].items()})

    try:
        return value(json.loads(bytes(content[8:end])))
    except (ValueError, TypeError, LookupError, AttributeError, RecursionError) as error:
        raise FormatError(f"it cannot be parsed ({error})") from None


def build(tree: Any, expected: type[T]) -> T:
    built: T = _reader(expected)(tree, {})
    return built


def decode(blob: bytes, expected: type[T]) -> T:
    return build(unpack(blob), expected)


def saved_class(tag: str) -> Any:
    """The class with this tag, or None. Methods are imported on demand, its namesake first."""
    for name in (tag, *METHODS):
        if tag in Saved.by_tag:
            break
        METHODS.get(name)
    return Saved.by_tag.get(tag)


@cache
def _field_readers(cls: Any) -> dict[str, Reader]:
    hints = get_type_hints(cls, include_extras=True)
    return {field.name: _reader(hints[field.name]) for field in fields(cls)}


class _MismatchError(FormatError):
    """A wrong type or shape in one field. The message goes on from the field's name."""

    def __init__(self, problem: str = "has the wrong type") -> None:
        super().__init__(problem)


def _read_anything(node: Any, sizes: Sizes) -> Any:
    if isinstance(node, Tagged):
        return _read_record(Saved, node, sizes)
    if isinstance(node, dict):
        return {key: _read_anything(part, sizes) for key, part in node.items()}
    if isinstance(node, list | tuple):
        return type(node)(_read_anything(part, sizes) for part in node)
    return node


def _reader(hint: Any, axes: tuple[str, ...] = ()) -> Reader:
    """A function that checks a stored value against an annotation, and builds it."""
    origin, arguments = get_origin(hint), get_args(hint)
    if origin is Annotated:
        named = isinstance(arguments[-1], str)
        return _reader(arguments[0], tuple(arguments[-1].split(" × ")) if named else axes)
    if hint is object:
        return _read_anything
    if hint in _ARRAY_KINDS:
        return partial(_read_array, _ARRAY_KINDS[hint], axes)
    if origin in (Union, UnionType):
        return partial(_read_union, [_reader(x, axes) for x in arguments])
    if origin in (list, tuple, dict):
        return partial(_read_container, origin, [_reader(x) for x in arguments if x is not ...])
    if isinstance(hint, type) and issubclass(hint, Saved):
        return partial(_read_record, hint)
    if origin is Literal:
        return partial(_read_plain, (str, int), arguments)
    return partial(_read_plain, (int, float) if hint is float else hint, ())


def _read_plain(kinds: Any, choices: tuple[Any, ...], node: Any, sizes: Sizes) -> Any:
    if not isinstance(node, kinds) or (choices and node not in choices):
        raise _MismatchError
    return node


def _read_array(kinds: str, axes: tuple[str, ...], node: Any, sizes: Sizes) -> Any:
    if not isinstance(node, np.ndarray) or node.dtype.kind not in kinds:
        raise _MismatchError
    expected = tuple(sizes.setdefault(x, n) for x, n in zip(axes, node.shape, strict=False))
    if axes and (node.ndim != len(axes) or node.shape != expected):
        raise _MismatchError(f"has the shape {node.shape}, which is not {' × '.join(axes)}")
    return node


def _read_union(members: list[Reader], node: Any, sizes: Sizes) -> Any:
    errors = []
    for read in members:
        try:
            return read(node, sizes)
        except _MismatchError as error:
            errors.append(error)
    raise errors[0]


def _read_container(kind: Any, parts: list[Reader], node: Any, sizes: Sizes) -> Any:
    if not isinstance(node, kind):
        raise _MismatchError
    if kind is dict:
        return {parts[0](key, sizes): parts[1](part, sizes) for key, part in node.items()}
    each = parts * len(node) if len(parts) == 1 else parts
    if len(each) != len(node):
        raise _MismatchError("has the wrong length")
    return kind(read(part, sizes) for read, part in zip(each, node, strict=True))


def _read_record(base: type, node: Any, sizes: Sizes) -> Saved:
    if not isinstance(node, Tagged):
        raise _MismatchError
    if (cls := saved_class(node.tag)) is None:
        raise FormatError(f"it holds a `{node.tag}`, which this medbench does not know")
    if not issubclass(cls, base):
        raise _MismatchError
    readers = _field_readers(cls)
    if missing := readers.keys() - node.fields.keys():
        raise FormatError(f"`{node.tag}` lacks the field `{min(missing)}`")
    if cls.is_declared and (extra := node.fields.keys() - readers.keys()):
        raise FormatError(f"`{node.tag}` has the unknown field `{min(extra)}`")
    if issubclass(cls, Method):
        sizes = {"features": node.fields["n_features_in_"]}
    built: Saved = object.__new__(cls)
    for name, part in node.fields.items():
        try:
            vars(built)[name] = readers.get(name, _read_anything)(part, sizes)
        except _MismatchError as error:
            raise FormatError(f"`{node.tag}.{name}` {error}") from None
    return built
