"""A table of methods that imports each on first use, so that a run loads only those it names."""

from collections import UserDict
from pkgutil import resolve_name
from typing import Any


class Registry(UserDict[str, Any]):
    """Classes by name. An entry is a class, or its address in medbench as `module:Class`."""

    def __getitem__(self, name: str) -> Any:
        entry = self.data[name]
        return resolve_name(f"medbench.{entry}") if isinstance(entry, str) else entry

    def class_named(self, class_name: str) -> Any:
        """Finds a class by its own name, as a package's `__getattr__` does."""
        for name, entry in self.data.items():
            if str(entry).endswith(f":{class_name}"):
                return self[name]
        raise AttributeError(f"medbench has no method called '{class_name}'")
