"""Fast, leak-free comparisons of classifiers on medical data.

The commands' functions load on first use, so that `medbench --help` stays quick.
"""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from medbench.core.errors import MedbenchError as MedbenchError
    from medbench.workflow.explaining import explain as explain
    from medbench.workflow.exporting import export as export
    from medbench.workflow.fitting import fit as fit
    from medbench.workflow.predicting import predict as predict
    from medbench.workflow.running import Results as Results
    from medbench.workflow.running import rebuild as rebuild
    from medbench.workflow.running import run as run
    from medbench.workflow.validating import validate as validate

_HOMES = {
    "MedbenchError": "core.errors",
    "explain": "workflow.explaining",
    "export": "workflow.exporting",
    "fit": "workflow.fitting",
    "predict": "workflow.predicting",
    "validate": "workflow.validating",
    **dict.fromkeys(("Results", "rebuild", "run"), "workflow.running"),
}
__all__ = sorted(_HOMES)


def __getattr__(name: str) -> Any:
    if name == "__version__":
        return import_module("importlib.metadata").version("medbench")
    if name not in _HOMES:
        raise AttributeError(f"module 'medbench' has no attribute '{name}'")
    return getattr(import_module(f"medbench.{_HOMES[name]}"), name)


def __dir__() -> list[str]:
    return [*__all__, "__version__"]
