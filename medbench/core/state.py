"""Declares what an object holds, so that it can be stored and checked when it is read."""

from dataclasses import MISSING, field
from typing import Any, ClassVar


class Saved:
    """A dataclass that can be stored. Files know it by its `tag`, and hold its fields.

    An array may name its axes, as in `Annotated[Floats, "classes × features"]`. Within one
    method, axes of one name must have one length. A class without a tag goes by its own name,
    and its attributes that end in `_` are stored undeclared and unchecked.
    """

    by_tag: ClassVar[dict[str, type["Saved"]]] = {}
    tag: ClassVar[str]
    is_declared: ClassVar[bool]

    def __init_subclass__(cls, tag: str | None = None) -> None:
        cls.tag, cls.is_declared = tag or cls.__name__, tag is not None
        Saved.by_tag.setdefault(cls.tag, cls)


def fitted(default: Any = MISSING) -> Any:
    """Declares an attribute that a fit sets and that prediction needs."""
    return field(default=default, init=False, repr=False)
