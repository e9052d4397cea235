"""Images as rows of grey pixels in [0, 1], all brought to one size."""

from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from medbench.core.arrays import Floats
from medbench.core.errors import DataError
from medbench.core.samples import Columns, numbered_columns
from medbench.data.columns.features import Features
from medbench.data.limits import check_cells
from medbench.data.table import Table

# Images keep their size if they share one of at most this many pixels.
_MAX_PIXELS = 128 * 128
_COMMON_SHAPE = (64, 64)
_LUMA = np.array([0.299, 0.587, 0.114])


def image_features(table: Table, name: str, shape: tuple[int, ...] | None = None) -> Features:
    """`shape` is that of the training images, when these are new ones."""
    patches: list[Floats] = []
    areas = []
    for row, cell in enumerate(table[name]):
        if isinstance(cell, np.ndarray):
            patch = _grey(cell)
        else:
            patch = _open(table.folder / str(cell).strip().replace("\\", "/"), table, row)
        areas.append(np.count_nonzero(patch))
        if patch.size > _MAX_PIXELS:
            patch = _resized(patch, shape or _COMMON_SHAPE)
        check_cells(len(table) * min(patch.size, (patches or [patch])[0].size))
        patches.append(patch)
    shapes = {patch.shape for patch in patches}
    height, width = shape or (shapes.pop() if len(shapes) == 1 else _COMMON_SHAPE)
    check_cells(len(table) * height * width)
    X = np.empty((len(table), height * width + 1))
    for row, patch in enumerate(patches):
        X[row, :-1] = _resized(patch, (height, width)).ravel()
    X[:, -1] = areas
    names = np.append(numbered_columns(height * width, "pixel").names, "area")
    return Features(X, Columns(names, complete=True, image_shape=(height, width)))


def _open(path: Path, table: Table, row: int) -> Floats:
    from PIL import Image, ImageOps

    try:
        with Image.open(path, formats=("PNG", "JPEG", "TIFF", "BMP")) as opened:
            image = ImageOps.exif_transpose(opened)
            deep = image.mode in ("L", "F") or image.mode.startswith("I")
            return _grey(np.asarray(image if deep else image.convert("RGB")))
    except (OSError, ValueError, SyntaxError, Image.DecompressionBombError) as error:
        where = table.where(np.array([row]))
        reason = getattr(error, "strerror", None) or error
        raise DataError(f"Cannot read the image {path} ({where}): {reason}") from None


def _grey(pixels: NDArray[Any]) -> Floats:
    """By the range of the pixel type, never of the image: brightness may be the finding."""
    full = 1 if pixels.dtype.kind in "fb" else 255 if pixels.dtype.itemsize == 1 else 65535
    grey: Floats = pixels / full
    if grey.ndim == 3:
        grey = grey[..., :3] @ _LUMA if grey.shape[2] >= 3 else grey[..., 0]
    if not np.isfinite(grey).all():
        raise DataError("An image has pixels that are not finite.")
    return grey


def _resized(patch: Floats, shape: tuple[int, ...]) -> Floats:
    if patch.shape == shape:
        return patch
    from PIL import Image

    image = Image.fromarray(patch.astype(np.float32))
    return np.asarray(
        image.resize((shape[1], shape[0]), Image.Resampling.BILINEAR), dtype=np.float64
    )
