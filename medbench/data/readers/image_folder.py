"""A folder of images, with a subfolder for each class."""

from pathlib import Path

from medbench.core.errors import DataError
from medbench.data.readers.dicom import DICOM_SUFFIXES, is_dicom
from medbench.data.source import TESTING, TRAINING
from medbench.data.table import Table, counted_table, objects

IMAGE_SUFFIXES = (".png", ".jpg", ".jpeg", ".tif", ".tiff", ".bmp", *DICOM_SUFFIXES)


def read_image_folder(folder: Path) -> Table:
    """The classes may lie under train/ and test/. An image outside them has no label."""
    relative = (path.relative_to(folder) for path in folder.rglob("*"))
    paths = sorted(
        path
        for path in relative
        if not any(x.startswith(".") for x in path.parts)
        and (path.suffix.lower() in IMAGE_SUFFIXES or is_dicom(folder / path))
    )
    if not paths:
        raise DataError("The folder holds no PNG, JPEG, TIFF, BMP or DICOM image.")
    images = objects([path.as_posix() for path in paths])
    tops = [path.parts[0].lower() for path in paths]
    depth = int(set(tops) <= TRAINING | TESTING)
    labels = [path.parts[depth] if len(path.parts) > depth + 1 else "" for path in paths]
    columns = {"image": images, "label": objects(labels)}
    if depth and set(tops) & TRAINING and set(tops) & TESTING:
        columns["split"] = objects(tops)
    roles = {"id": "image", **{name: name for name in columns}}
    return counted_table(list(columns), list(columns.values()), roles=roles, line_word="image")
