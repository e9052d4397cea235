"""Keeps results that several tables and sections need, so that each is computed once."""

from collections.abc import Callable
from functools import wraps
from typing import Any, TypeVar, cast

F = TypeVar("F", bound=Callable[..., Any])


def remembered(function: F) -> F:
    """Like `functools.cache`, but the first argument holds the results, so they go with it."""

    @wraps(function)
    def wrapper(owner: object, *others: object) -> Any:
        results = vars(owner).setdefault("_remembered", {})
        if (key := (function, *others)) not in results:
            results[key] = function(owner, *others)
        return results[key]

    return cast(F, wrapper)
