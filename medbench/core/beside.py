"""Imports a plug-in from beside its spec, and leaves no trace in the caller's Python.

The folder is on `sys.path`, and its modules are in `sys.modules`, only while the plug-in is at
work. So two specs may each have a `model.py`, and neither hides an installed module.
"""

import sys
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory
from types import ModuleType

# Imports, generators and streams belong to the whole process, and a Dask worker has threads.
_LOCK = threading.RLock()
_modules: dict[str, dict[str, ModuleType]] = {}
_copies: dict[str, TemporaryDirectory[str]] = {}


def folder_with(dotted: str, folder: Path) -> str | None:
    """The folder's full path, if it holds the module or package that the name starts with."""
    top = dotted.partition(".")[0]
    if top.isidentifier() and ((folder / f"{top}.py").is_file() or (folder / top).is_dir()):
        return str(folder.resolve())
    return None


@contextmanager
def beside(folder: str | None) -> Iterator[None]:
    with _LOCK:
        if folder is None or any(str(Path(entry).resolve()) == folder for entry in sys.path):
            yield
            return
        roots = [folder, _copies[folder].name] if folder in _copies else [folder]
        before, bytecode = set(sys.modules), sys.dont_write_bytecode
        loaded = _modules.setdefault(folder, {})
        sys.modules.update({x: loaded[x] for x in loaded if x.partition(".")[0] not in before})
        sys.path.extend(roots)
        sys.dont_write_bytecode = True
        try:
            yield
        finally:
            new = sys.modules.keys() - before
            tops = {name for name in new if "." not in name and _lies_in(sys.modules[name], roots)}
            loaded.update({x: sys.modules.pop(x) for x in new if x.partition(".")[0] in tops})
            sys.dont_write_bytecode = bytecode
            for root in roots:
                sys.path.remove(root)
                sys.path_importer_cache.pop(root, None)


def _lies_in(module: ModuleType, roots: list[str]) -> bool:
    """Whether a module lies directly in a root. Deeper ones may be a virtual environment's."""
    known = getattr(module, "__dict__", {})
    paths = known.get("__path__") or [known.get("__file__") or ""]
    return any(str(Path(path).parent) in roots for path in paths)


def sources(dotted: str, folder: str) -> dict[str, bytes]:
    """The folder's modules and the plug-in's package, by relative path."""
    root = Path(folder)
    paths = [*root.glob("*.py"), *(root / dotted.partition(".")[0]).rglob("*.py")]
    return {path.relative_to(root).as_posix(): path.read_bytes() for path in paths}


def receive_sources(folder: str, files: dict[str, bytes]) -> None:
    """Gives a cluster's worker the folder's files, in place of any from an earlier run."""
    with _LOCK:
        _modules.pop(folder, None)
        _copies[folder] = TemporaryDirectory(prefix="medbench-plugin-")
        for name, content in files.items():
            path = Path(_copies[folder].name, name)
            path.parent.mkdir(parents=True, exist_ok=True)
            path.write_bytes(content)
