"""A dataset's images as their files hold them. Its rows of pixels are only small copies."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from medbench.core.digests import digest


class Picture(NamedTuple):
    # Height × width, with or without channels, in the file's own number type.
    pixels: NDArray[Any]
    # Such as "CT units". None if the values are only shades.
    units: str | None = None

    def checksum(self) -> str:
        return digest(self.pixels, self.units)


@dataclass(frozen=True, slots=True)
class Original:
    """An image that is known by its content, and is read again only when it is needed."""

    checksum: str
    size: tuple[int, ...]
    units: str | None
    read: Callable[[], Picture]

    @classmethod
    def of(cls, picture: Picture, read: Callable[[], Picture]) -> "Original":
        return cls(picture.checksum(), picture.pixels.shape[:2], picture.units, read)


# One `Original` for each row.
Originals = NDArray[np.object_]
