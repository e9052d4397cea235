"""One image file as upright pixels, height × width, with or without channels."""

import warnings
from pathlib import Path
from typing import IO, Any

import numpy as np
from numpy.typing import NDArray

from medbench.core.errors import DataError
from medbench.data import limits
from medbench.data.readers.request import optional_library

PICTURE_SUFFIXES: tuple[str, ...] = (".png", ".jpg", ".jpeg", ".jpe", ".jfif", ".jp2", ".j2k")
PICTURE_SUFFIXES += (".tif", ".tiff", ".bmp", ".webp", ".gif", ".pbm", ".pgm", ".ppm")
_FORMATS = ("PNG", "JPEG", "JPEG2000", "TIFF", "BMP", "WEBP", "GIF", "PPM")

# TIFF's tags.
_SUBFILE, _BITS, _PHOTOMETRIC, _ORIENTATION, _PLANAR, _SAMPLE_FORMAT = 254, 258, 262, 274, 284, 339
_PNG_DEPTH_AT = 24


def check_pixels(height: int, width: int) -> None:
    if height * width > limits.MAX_IMAGE_PIXELS:
        raise DataError(
            f"It has {height:,}×{width:,} pixels, and the limit is {limits.MAX_IMAGE_PIXELS:,}."
            " Crop it or scale it down."
        )


def read_picture(path: Path) -> NDArray[Any]:
    from PIL import Image, ImageOps

    # Given a path, Pillow maps an uncompressed TIFF with its turned size, which scrambles it.
    with path.open("rb") as stream, warnings.catch_warnings(action="ignore"):
        start = stream.read(_PNG_DEPTH_AT + 2)
        image = Image.open(stream, formats=_FORMATS)
        check_pixels(image.height, image.width)
        _check_one_page(image)
        tags = dict(getattr(image, "tag_v2", {}))
        bits = start[_PNG_DEPTH_AT] if image.format == "PNG" else max(tags.get(_BITS, [8]))
        if bits > 8 and image.mode in ("RGB", "RGBA"):
            return _deep_colour(stream, image.format, tags)
        ImageOps.exif_transpose(image, in_place=True)
        if image.mode not in ("L", "F", "RGB") and not image.mode.startswith("I"):
            return np.asarray(image.convert("RGB"))
        pixels = np.asarray(image)
    if bits == 32 and image.mode == "I" and tags.get(_SAMPLE_FORMAT, (1,))[0] == 1:
        pixels = pixels.view(np.uint32) / (2**32 - 1)
    # Pillow turns "white is zero" around only up to 8 bits.
    if bits > 8 and tags.get(_PHOTOMETRIC) == 0:
        pixels = 1 - pixels if pixels.dtype.kind == "f" else ~pixels
    return pixels


def _check_one_page(image: Any) -> None:
    """Stops at several pages. A preview, a pyramid's levels and a second JPEG are none."""
    if image.format == "MPO" or (count := getattr(image, "n_frames", 1)) == 1:
        return
    for page in range(1, count):
        image.seek(page)
        if not getattr(image, "tag_v2", {}).get(_SUBFILE, 0) & 1:
            raise DataError(f"It has {count:,} pages. Save each 2-D image as a file of its own.")
    image.seek(0)


def _deep_colour(stream: IO[bytes], kind: str | None, tags: dict[int, Any]) -> NDArray[Any]:
    """The pixels of a 16-bit colour image, of which Pillow would keep 8 bits."""
    codecs = optional_library("imagecodecs", "16-bit colour", "images")
    stream.seek(0)
    decode = codecs.png_decode if kind == "PNG" else codecs.tiff_decode
    pixels: NDArray[Any] = decode(stream.read())
    if tags.get(_PLANAR) == 2:
        pixels = np.moveaxis(pixels, 0, 2)
    orientation = tags.get(_ORIENTATION, 1)
    if orientation > 4:
        pixels = pixels.swapaxes(0, 1)
    flipped = {2: (1,), 3: (0, 1), 4: (0,), 6: (1,), 7: (0, 1), 8: (0,)}
    return np.flip(pixels, flipped.get(orientation, ()))
