"""A frozen network's description of each image."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Annotated

import numpy as np
from annotated_types import Ge, Le

from medbench.core.arrays import Floats
from medbench.core.errors import FitError
from medbench.core.options import Positive
from medbench.core.originals import Original, Picture
from medbench.core.samples import Columns, Samples, numbered_columns
from medbench.core.state import fitted
from medbench.reducers.image.descriptions import descriptions
from medbench.reducers.image.image_reducer import ImageReducer
from medbench.reducers.image.weights import find_weights, same_weights
from medbench.reducers.image.window import Window, window_note


@dataclass(kw_only=True, eq=False)
class Embed(ImageReducer, tag="embed"):
    """A frozen DINOv2-small's description of each image.

    The network (Oquab et al. 2024) sees the whole original image, in colour. Its 768 numbers are
    the class token and the mean of the patch tokens. It learns nothing from your data, so each
    image is embedded once and then cached. It needs the `embed` extra, and downloads 88 MB of
    weights on first use.
    """

    size: Annotated[
        int, Ge(14), Le(1036), "Images are brought to size × size pixels, a multiple of 14."
    ] = 224
    weights: Annotated[
        Path | str | None, "A folder with a DINOv2's config.json and model.safetensors."
    ] = None
    level: Annotated[float | None, "The window's centre, in the images' units, such as HU."] = None
    width: Annotated[Positive | None, "The window's width. It goes with `level`."] = None

    # A saved model names the weights by these, and does not hold them.
    folder_: str | None = fitted()
    sha256_: str = fitted()
    checksum_: str = fitted()

    @property
    def window(self) -> Window | None:
        if (self.level is None) != (self.width is None):
            raise FitError("`level` and `width` go together. Give `embed` both, or neither.")
        if self.level is None or self.width is None:
            return None
        return Window(self.level - self.width / 2, self.level + self.width / 2)

    def _fit(self, data: Samples) -> Columns:
        units = None if data.originals is None else data.originals[0].units
        if note := window_note(units, self.window):
            self.note(note)
        return super()._fit(data)

    def _features(self) -> Columns:
        self.folder_ = None if self.weights is None else str(Path(self.weights).resolve())
        weights = find_weights(self.folder_)
        self.sha256_, self.checksum_ = weights.sha256, weights.checksum
        if self.size % (patch := weights.shape.patch):
            near = max(round(self.size / patch), 1) * patch
            raise FitError(
                f"`size` must be a multiple of the network's {patch} pixels. Try {near}."
            )
        return numbered_columns(2 * weights.shape.width, "embed", complete=True)

    def describe(self, originals: Sequence[Original], threads: int = 1) -> Floats:
        """A row for each of a dataset's images."""
        weights = same_weights(self.folder_, self.sha256_, self.checksum_)
        return descriptions(originals, weights, self.size, self.window, threads)

    def originals_in(self, X: Floats) -> list[Original]:
        """The rows as images, where they are all that there is: an array, or a table of pixels."""
        if X.shape[1] != np.prod(self.shape_):
            raise FitError("`embed` needs the original images, and was given their small copies.")
        reads = (partial(Picture, row.reshape(self.shape_)) for row in X)
        return [Original.of(read(), read) for read in reads]

    def _transform(self, X: Floats) -> Floats:
        return self.describe(self.originals_in(X))
