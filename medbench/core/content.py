"""Checksums of other people's code and objects, which are the same in every process."""

import copyreg
import dis
import hashlib
import inspect
import sys
from functools import cached_property, reduce
from pathlib import Path
from types import CodeType, FunctionType, ModuleType
from typing import Any

import numpy as np

from medbench.core.digests import digest
from medbench.core.errors import SpecError
from medbench.core.files import in_order

# Each file's checksum when it was first used, since Python never imports it again.
_as_imported: dict[tuple[object, Path], str] = {}
# What Python itself keeps in a class. None of it changes what the class does.
_BOOKKEEPING = {"__dict__", "__weakref__", "__slotnames__", "__firstlineno__", "__doc__"}
_BOOKKEEPING |= {"_abc_impl", "__annotations__", "__dataclass_fields__", "__dataclass_params__"}


def code_checksum(named: Any) -> str:
    """The versions and source behind a class, a function or a module that can be imported.

    A user's own is read with the files around it.
    """
    parts = []
    loaded = {getattr(x, "__dict__", {}).get("__file__") for x in list(sys.modules.values())}
    for base in getattr(named, "__mro__", [named]):
        module = base.__name__ if isinstance(base, ModuleType) else base.__module__
        package = sys.modules.get(module.partition(".")[0])
        parts.append(str(getattr(package, "__version__", "")))
        for path in _source_files(sys.modules.get(module), package):
            parts.append(now := hashlib.sha256(path.read_bytes()).hexdigest())
            if str(path) in loaded and _as_imported.setdefault((named, path), now) != now:
                raise SpecError(f"{path} has changed since Python imported it. Restart Python.")
    return digest(*parts)


def _source_files(module: Any, package: Any) -> list[Path]:
    own, top = (getattr(x, "__file__", None) for x in (module, package))
    if own is None or not Path(own).is_file():
        return []
    if top is None or any(map(Path(own).is_relative_to, (sys.prefix, sys.base_prefix))):
        return [Path(own)]
    return in_order(Path(top).parent.glob("**/*.py" if hasattr(package, "__path__") else "*.py"))


def object_checksum(root: object) -> str:
    """A checksum of an object's state and code. Raises TypeError if it could not be pickled.

    A pickle's own bytes would not do: they name a class without its code or, for a notebook's
    class, differ each time.
    """
    # Each object is kept with its checksum, so that no other can take its id.
    seen: dict[int, tuple[object, str]] = {}

    def of(item: Any) -> str:
        if item is None or type(item) in (str, bytes, bool, int, float, complex):
            return repr(item)
        if id(item) not in seen:
            seen[id(item)] = item, f"cycle {type(item).__name__} {getattr(item, '__name__', '')}"
            seen[id(item)] = item, digest(type(item).__name__, *parts(item))
        return seen[id(item)][1]

    def parts(item: Any) -> list[Any]:
        if type(item) is np.ndarray and not item.dtype.hasobject:
            return [digest(item.ravel(), item.shape)]
        if type(item) in (set, frozenset):
            return sorted(map(of, item))
        if isinstance(item, ModuleType) or _is_importable(item):
            return [getattr(item, "__qualname__", item.__name__), code_checksum(item)]
        return list(map(of, _contents(item)))

    return of(root)


def _is_importable(item: Any) -> bool:
    """Whether it is a class or function of a module, and not of a script or notebook."""
    if not isinstance(item, type | FunctionType) or item.__module__ == "__main__":
        return False
    home: Any = sys.modules.get(item.__module__)
    found = reduce(lambda x, name: getattr(x, name, None), item.__qualname__.split("."), home)
    return found is item or item.__module__ == "builtins"


def _contents(item: Any) -> list[Any]:
    """The objects that decide what this one does."""
    if type(item) in (list, tuple):
        return list(item)
    if type(item) is dict:
        return list(item.items())
    if isinstance(item, type):
        members = {name: x for name, x in vars(item).items() if name not in _BOOKKEEPING}
        return [item.__qualname__, item.__bases__, members]
    if isinstance(item, FunctionType):
        used = {name: item.__globals__.get(name) for name in _global_names(item.__code__)}
        enclosed = [cell.cell_contents for cell in item.__closure__ or ()]
        return [item.__code__, item.__defaults__, item.__kwdefaults__, enclosed, used]
    if isinstance(item, CodeType):
        return [item.co_code, item.co_consts, item.co_names, item.co_varnames]
    for wrapper, wrapped in ((property, "fget"), (cached_property, "func")):
        if isinstance(item, wrapper):
            return [getattr(item, wrapped)]
    if isinstance(item, staticmethod | classmethod):
        return [item.__func__]
    if inspect.ismemberdescriptor(item):
        return [item.__name__]
    custom: Any = copyreg.dispatch_table.get(type(item))
    state = custom(item) if custom else item.__reduce_ex__(4)
    if isinstance(state, str):
        return [getattr(item, "__module__", ""), state, getattr(item, "__wrapped__", None)]
    # A pickle's last parts iterate over a container's items.
    return [*state[:3], *(list(items or ()) for items in state[3:5])]


def _global_names(code: CodeType) -> list[str]:
    own = [x.argval for x in dis.get_instructions(code) if x.opname in ("LOAD_GLOBAL", "LOAD_NAME")]
    inner = (x for x in code.co_consts if isinstance(x, CodeType))
    return [*own, *(name for x in inner for name in _global_names(x))]
