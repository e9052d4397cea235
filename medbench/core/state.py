"""Fitted state and stored records as JSON and arrays. Reading them runs no stored code."""

import json
from typing import Any, ClassVar

import numpy as np

_ALIGNMENT = 16


class Saved:
    """An object that can be stored: its attributes are JSON values, arrays or other `Saved`.

    Files refer to the class and its attributes by name, so renaming either needs a migration.
    Attributes that start with an underscore are caches, and are left out.
    """

    known: ClassVar[dict[str, type["Saved"]]] = {}

    def __init_subclass__(cls) -> None:
        Saved.known.setdefault(cls.__name__, cls)


def encode(value: object) -> bytes:
    """Eight bytes of length, a JSON tree of that length, then the raw arrays that it names."""
    payload = bytearray()

    def tree(item: object) -> object:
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
        if isinstance(item, Saved):
            state = {key: tree(part) for key, part in vars(item).items() if key[0] != "_"}
            return {"object": [type(item).__name__, state]}
        raise TypeError(f"a {type(item).__name__} cannot be stored as arrays and JSON")

    header = json.dumps(tree(value), separators=(",", ":")).encode()
    return len(header).to_bytes(8, "little") + header + payload


def decode(blob: bytes) -> Any:
    end = 8 + int.from_bytes(blob[:8], "little")
    payload = memoryview(blob)[end:]

    def value(node: Any) -> Any:
        if isinstance(node, list):
            return [value(part) for part in node]
        if not isinstance(node, dict):
            return node
        ((kind, content),) = node.items()
        if kind == "array":
            dtype, shape, order, start = content
            if np.dtype(dtype).hasobject:
                raise ValueError("arrays of objects are never stored")
            return np.ndarray(shape, dtype, payload, start, order=order).copy("K")
        if kind == "tuple":
            return tuple(value(content))
        if kind == "dict":
            return {value(key): value(part) for key, part in content}
        name, state = content
        restored = object.__new__(Saved.known[name])
        vars(restored).update({key: value(part) for key, part in state.items()})
        return restored

    return value(json.loads(blob[8:end]))
