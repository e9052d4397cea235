"""Images as rows of pixels, all brought to one size."""

from collections import Counter
from functools import partial
from math import prod
from typing import Any

import numpy as np
from numpy.typing import NDArray

from medbench.core.arrays import row_blocks
from medbench.core.errors import DataError, listing
from medbench.core.findings import Finding
from medbench.core.originals import Original, Picture
from medbench.core.samples import Columns, numbered_columns
from medbench.data.columns.features import Features
from medbench.data.limits import check_cells
from medbench.data.readers.dicom import is_dicom, read_dicom
from medbench.data.readers.pictures import read_picture
from medbench.data.table import Table, objects

# Images keep their size if they share one of at most this many pixels, and all have this many.
_MAX_PIXELS, _MAX_IN_ALL = 128 * 128, 50_000_000
_COMMON_SIZE = (64, 64)
_LUMA = np.array([0.299, 0.587, 0.114])


def image_features(
    table: Table, name: str, shape: tuple[int, ...] | None = None, *, unscaled: bool = False
) -> Features:
    """Each image's pixels and area. For new images, `shape` and `unscaled` are training's."""
    colour = table.colour if shape is None else len(shape) == 3
    share = max(_MAX_IN_ALL // max(len(table), 1), prod(_COMMON_SIZE))
    most = _MAX_PIXELS if shape else min(share, _MAX_PIXELS)
    # For each scale, the first image on it.
    scales: dict[str | None, object] = {}
    patches: list[NDArray[Any]] = []
    areas, originals, sizes = [], [], Counter[tuple[int, ...]]()
    for row, cell in enumerate(table[name]):
        read = partial(_open, table, cell, row, unscaled)
        pixels, units = picture = read()
        originals.append(Original.of(picture, read))
        scales.setdefault(units, cell)
        sizes[pixels.shape[:2]] += 1
        patch, area = _patch(pixels, colour, (shape or _COMMON_SIZE)[:2], most)
        check_cells(len(table) * min(patch.size, (patches or [patch])[0].size))
        patches.append(patch)
        areas.append(area)
    if len(scales) > 1:
        kinds = [f"{units or 'shades from 0 to 1'} ({cell})" for units, cell in scales.items()]
        raise DataError(f"{table.origin} mixes images in {' and in '.join(kinds)}. Use one kind.")
    kept = {patch.shape[:2] for patch in patches}
    size = (shape or (kept.pop() if len(kept) == 1 else _COMMON_SIZE))[:2]
    shape = (*size, 3) if colour else size
    check_cells(len(table) * prod(shape))
    X = np.empty((len(table), prod(shape) + 1))
    for row in reversed(range(len(table))):
        patch = _resized(patches.pop(), size)
        X[row, :-1] = np.broadcast_to(patch, (*size, prod(shape[2:]))).ravel()
    X[:, -1] = areas
    names = np.append(numbered_columns(prod(shape), "pixel").names, "area")
    features = Features(
        X, Columns(names, complete=True, image_shape=shape), originals=objects(originals)
    )
    if len(sizes) > 1:
        common = listing([f"{x}×{y}" for (x, y), _ in sizes.most_common()], 3)
        note = (
            f"The images' sizes differ ({common}), so all are resized to {size[0]}×{size[1]}, or by"
            " `embed` to its own `size`. Only the `area` reducer sees their original size."
        )
        features.findings.append(Finding("image_sizes", note))
    elif most < prod(own := next(iter(sizes), ())) <= _MAX_PIXELS:
        note = (
            f"The images are too many to hold at {own[0]}×{own[1]}, so all are resized to"
            f" {size[0]}×{size[1]}. `embed` and `area` still see the originals."
        )
        features.findings.append(Finding("many_images", note))
    return features


def _open(table: Table, cell: object, row: int, unscaled: bool) -> Picture:
    if isinstance(cell, np.ndarray):
        return Picture(cell)
    path = table.path_of(cell)
    try:
        if is_dicom(path):
            return read_dicom(path, unscaled=unscaled)
        return Picture(read_picture(path))
    except Exception as error:
        # Each library has its own ways of failing on a damaged file.
        where = table.where(np.array([row]))
        reason = getattr(error, "strerror", None) or error
        raise DataError(f"Cannot read the image {path} ({where}): {reason}") from None


def _patch(
    pixels: NDArray[Any], colour: bool, size: tuple[int, ...], most: int
) -> tuple[NDArray[Any], int]:
    """The image as height × width × channels, shrunk to `size` if large; and its non-black area."""
    pixels = np.atleast_3d(pixels)
    height, width, channels = pixels.shape
    pixels = pixels[..., : 3 if channels >= 3 else 1]
    large = height * width > most
    # By the range of the pixel type, never of the image: brightness may be the finding.
    full = 1 if pixels.dtype.kind in "fb" else 255 if pixels.dtype.itemsize == 1 else 65535
    patch = np.empty((height, width, pixels.shape[2] if colour else 1), "f4" if large else "f8")
    for rows in row_blocks(height, width, 2**18):
        values = pixels[rows] / full
        patch[rows] = values if values.shape[2] == patch.shape[2] else (values @ _LUMA)[..., None]
    if not np.isfinite(patch).all():
        raise DataError("An image has pixels that are not finite.")
    area = int(np.count_nonzero(patch.any(axis=2)))
    return _resized(patch, size) if large else patch, area


def _resized(patch: NDArray[Any], size: tuple[int, ...]) -> NDArray[Any]:
    if patch.shape[:2] == size:
        return patch
    from PIL import Image

    planes = (Image.fromarray(x.astype(np.float32, copy=False)) for x in np.moveaxis(patch, 2, 0))
    smaller = [np.asarray(x.resize((size[1], size[0]), Image.Resampling.BILINEAR)) for x in planes]
    return np.stack(smaller, axis=2)
