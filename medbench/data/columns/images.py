"""Images as rows of pixels, all brought to one size."""

from collections import Counter
from math import prod
from typing import Any

import numpy as np
from numpy.typing import NDArray

from medbench.core.arrays import Floats, row_blocks
from medbench.core.errors import DataError, listing
from medbench.core.findings import Finding
from medbench.core.samples import Columns, numbered_columns
from medbench.data.columns.features import Features
from medbench.data.limits import check_cells
from medbench.data.readers.dicom import dicom_units, is_dicom, read_dicom
from medbench.data.readers.pictures import read_picture
from medbench.data.table import Table

# Images keep their size if they share one of at most this many pixels.
_MAX_PIXELS = 128 * 128
_COMMON_SIZE = (64, 64)
_LUMA = np.array([0.299, 0.587, 0.114])


def image_features(
    table: Table, name: str, shape: tuple[int, ...] | None = None, *, unscaled: bool = False
) -> Features:
    """Each image's pixels and area. For new images, `shape` and `unscaled` are training's."""
    colour = table.colour if shape is None else len(shape) == 3
    # For each scale, the first image on it.
    scales: dict[str | None, object] = {}
    patches: list[Floats] = []
    areas, sizes = [], Counter[tuple[int, ...]]()
    for row, cell in enumerate(table[name]):
        pixels, units = _open(table, cell, row, unscaled)
        scales.setdefault(units, cell)
        sizes[pixels.shape[:2]] += 1
        patch, area = _patch(pixels, colour, (shape or _COMMON_SIZE)[:2])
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
    for row, patch in enumerate(patches):
        X[row, :-1] = np.broadcast_to(_resized(patch, size), (*size, prod(shape[2:]))).ravel()
    X[:, -1] = areas
    names = np.append(numbered_columns(prod(shape), "pixel").names, "area")
    features = Features(X, Columns(names, complete=True, image_shape=shape))
    if len(sizes) > 1:
        common = listing([f"{x}×{y}" for (x, y), _ in sizes.most_common()], 3)
        note = (
            f"The images' sizes differ ({common}), so all are resized to {size[0]}×{size[1]}. Only"
            " the `area` reducer sees their original size."
        )
        features.findings.append(Finding("image_sizes", note))
    return features


def _open(table: Table, cell: object, row: int, unscaled: bool) -> tuple[NDArray[Any], str | None]:
    """The image's pixels, and their units if they have any."""
    if isinstance(cell, np.ndarray):
        return cell, None
    path = table.path_of(cell)
    try:
        if is_dicom(path):
            return read_dicom(path, unscaled=unscaled), dicom_units(path)
        return read_picture(path), None
    except Exception as error:
        # Each library has its own ways of failing on a damaged file.
        where = table.where(np.array([row]))
        reason = getattr(error, "strerror", None) or error
        raise DataError(f"Cannot read the image {path} ({where}): {reason}") from None


def _patch(pixels: NDArray[Any], colour: bool, size: tuple[int, ...]) -> tuple[Floats, int]:
    """The image as height × width × channels, shrunk to `size` if large; and its non-black area."""
    pixels = np.atleast_3d(pixels)
    height, width, channels = pixels.shape
    pixels = pixels[..., : 3 if channels >= 3 else 1]
    large = height * width > _MAX_PIXELS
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


def _resized(patch: Floats, size: tuple[int, ...]) -> Floats:
    if patch.shape[:2] == size:
        return patch
    from PIL import Image

    planes = (Image.fromarray(x.astype(np.float32, copy=False)) for x in np.moveaxis(patch, 2, 0))
    smaller = [np.asarray(x.resize((size[1], size[0]), Image.Resampling.BILINEAR)) for x in planes]
    return np.stack(smaller, axis=2).astype(np.float64)
