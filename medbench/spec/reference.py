"""Options in words, for `medbench show` and the docs' reference."""

from typing import Any

from medbench.core.options import options_of
from medbench.spec.values import describe


def summary_of(method: Any) -> str:
    return str(method.__doc__).splitlines()[0]


def option_rows(declaration: Any) -> list[list[str]]:
    """Each option's name, default, allowed values and meaning."""

    def default(value: Any) -> str:
        if isinstance(value, tuple):
            return ", ".join(map(str, value))
        return "" if value is None else str(value).lower()

    return [
        [name, default(option.default), describe(option.annotation), option.help]
        for name, option in options_of(declaration).items()
    ]
