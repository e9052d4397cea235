"""Histograms of oriented gradients (Dalal and Triggs), for many images at once."""

from dataclasses import dataclass
from math import prod
from typing import Annotated

import numpy as np
from annotated_types import Ge, Le
from numpy.lib.stride_tricks import sliding_window_view

from medbench.core.arrays import Floats, Ints, row_blocks
from medbench.core.errors import FitError
from medbench.core.memory import check_memory
from medbench.core.options import Count
from medbench.core.samples import Columns, numbered_columns
from medbench.reducers.image.image_reducer import ImageReducer
from medbench.reducers.image.resize import resized

# The temporaries of this many pixels stay in the processor's cache.
_PIXELS_AT_ONCE = 32_768
_REMEDY = "Raise `cell`, or lower `size`."
_CLIP = 0.2
_EPSILON = 1e-5


@dataclass(kw_only=True, eq=False)
class HOG(ImageReducer, tag="hog"):
    """Histograms of oriented gradients: which way the edges run in each part of an image.

    Each pixel adds its gradient's length to the bin of its direction, in its cell. Blocks of
    cells, one cell apart, are scaled to unit length, clipped at 0.2 and scaled again (L2-Hys).
    Each channel of a colour image has its own histograms.
    """

    size: Annotated[int, Ge(3), Le(1024), "Images are first brought to size × size pixels."] = 64
    bins: Annotated[Count, Le(180), "Directions between 0° and 180°."] = 9
    cell: Annotated[Count, "Pixels along a cell's side."] = 9
    block: Annotated[Count, "Cells along a block's side."] = 2

    def _features(self) -> Columns:
        blocks = self.size // self.cell - self.block + 1
        if blocks < 1:
            raise FitError(
                f"A block spans {self.block * self.cell} pixels, more than the `size` of"
                f" {self.size}. Lower `cell` or `block`, or raise `size`."
            )
        count = (blocks * self.block) ** 2 * self.bins * prod(self.shape_[2:])
        # Naming the columns costs as much as some hundreds of images do.
        check_memory(500 * count, f"`hog` with {count:,} features", _REMEDY)
        return numbered_columns(count, "hog", complete=True)

    def _transform(self, X: Floats) -> Floats:
        check_memory(len(X) * len(self.columns_), f"`hog` on {len(X):,} images", _REMEDY)
        features = np.empty((len(X), len(self.columns_)))
        channels = prod(self.shape_[2:])
        pixels = max(X.shape[1], channels * self.size**2)
        cell_of = self._cell_of_pixels(channels * max(1, _PIXELS_AT_ONCE // pixels))
        for rows in row_blocks(len(X), pixels, _PIXELS_AT_ONCE):
            planes = resized(self._images(X[rows]).reshape(-1, *self.shape_[:2]), self.size)
            blocks = self._blocks(self._histograms(planes, cell_of[: len(planes)]))
            features[rows] = blocks.reshape(-1, features.shape[1])
        return features

    def _cell_of_pixels(self, n_images: int) -> Ints:
        """Each pixel's cell, numbered through the stack. Pixels past the last cell are left out."""
        cells = self.size // self.cell
        numbers = np.arange(n_images * cells * cells).reshape(n_images, cells, cells)
        return numbers.repeat(self.cell, axis=1).repeat(self.cell, axis=2)

    def _histograms(self, images: Floats, cell_of: Ints) -> Floats:
        """The cells' histograms, as images × cells down × cells across × bins."""
        bins, cells, used = self.bins, self.size // self.cell, cell_of.shape[1]
        down, across = np.zeros((2, *cell_of.shape))
        # Central differences, which are 0 along the image's border.
        end = min(used, self.size - 1)
        np.subtract(images[:, 2 : end + 1, :used], images[:, : end - 1, :used], down[:, 1:end])
        np.subtract(images[:, :used, 2 : end + 1], images[:, :used, : end - 1], across[..., 1:end])
        # Binning the whole circle and folding it afterwards saves a remainder for each pixel.
        slots = 2 * bins + 1
        turns = np.arctan2(down, across)
        turns /= np.pi
        turns *= bins
        turns += bins
        slot = turns.astype(np.intp)
        slot += cell_of * slots
        lengths = np.square(down, out=down)
        lengths += np.square(across, out=across)
        np.sqrt(lengths, out=lengths)
        sums = np.bincount(slot.ravel(), lengths.ravel(), len(images) * cells * cells * slots)
        circle = sums.reshape(-1, cells, cells, slots)
        folded: Floats = np.add(circle[..., :bins], circle[..., bins:-1], dtype=np.float64)
        folded[..., 0] += circle[..., -1]
        return folded / self.cell**2

    def _blocks(self, histograms: Floats) -> Floats:
        windows = sliding_window_view(histograms, (self.block, self.block), axis=(1, 2))
        blocks = np.moveaxis(windows, 3, 5).reshape(-1, self.block**2 * self.bins)
        return _unit(np.minimum(_unit(blocks), _CLIP)).reshape(len(histograms), -1)


def _unit(blocks: Floats) -> Floats:
    lengths: Floats = np.sqrt(np.einsum("ij,ij->i", blocks, blocks) + _EPSILON**2)
    return blocks / lengths[:, None]
