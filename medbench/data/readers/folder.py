"""A folder of images, with a subfolder for each class."""

from pathlib import Path

from medbench.core.errors import DataError
from medbench.data.table import Table, counted_table, objects

IMAGE_SUFFIXES = (".png", ".jpg", ".jpeg", ".tif", ".tiff", ".bmp")


def read_image_folder(folder: Path) -> Table:
    """An image outside any subfolder has no label."""
    relative = (path.relative_to(folder) for path in folder.rglob("*"))
    paths = sorted(
        path
        for path in relative
        if path.suffix.lower() in IMAGE_SUFFIXES and not any(x.startswith(".") for x in path.parts)
    )
    if not paths:
        raise DataError("The folder holds no PNG, JPEG or TIFF image.")
    images = objects([path.as_posix() for path in paths])
    labels = objects([path.parts[0] if len(path.parts) > 1 else "" for path in paths])
    roles = {"image": "image", "id": "image", "label": "label"}
    return counted_table(["image", "label"], [images, labels], roles=roles, line_word="image")
