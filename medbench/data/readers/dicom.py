"""Two-dimensional DICOM images in their real units, and whose they are."""

import warnings
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from medbench.core.errors import DataError
from medbench.core.findings import Finding
from medbench.data.readers.pictures import check_pixels
from medbench.data.readers.request import optional_library
from medbench.data.table import Table, objects

DICOM_SUFFIXES = (".dcm", ".dicom", ".ima")
PATIENT_COLUMN = "PatientID"


def is_dicom(path: Path) -> bool:
    """Scanners often write names such as IM0001 or 1.2.840.7, with no ending."""
    if path.suffix.lower() in DICOM_SUFFIXES:
        return True
    if path.suffix[1:].isalpha() or path.name == "DICOMDIR" or not path.is_file():
        return False
    with path.open("rb") as stream:
        return stream.read(132)[128:] == b"DICM"


def _open(path: Path, **options: Any) -> Any:
    return optional_library("pydicom", "DICOM", "dicom").dcmread(path, force=True, **options)


def read_dicom(path: Path) -> NDArray[Any]:
    with warnings.catch_warnings(action="ignore"):  # About tags that break the standard.
        image = _open(path)
        from pydicom.pixels import apply_color_lut, apply_modality_lut

        if "Rows" not in image:
            raise DataError("It holds no DICOM image.")
        if (frames := int(image.get("NumberOfFrames") or 1)) > 1:
            raise DataError(f"It has {frames:,} frames. Save each 2-D image as a file of its own.")
        check_pixels(image.Rows, image.Columns)
        pixels: NDArray[Any] = image.pixel_array
        if image.PhotometricInterpretation == "PALETTE COLOR":
            pixels = apply_color_lut(pixels, image)
        if pixels.ndim == 3:
            return pixels
        if image.PhotometricInterpretation == "MONOCHROME1":  # The lowest value is white.
            top = -1 if image.PixelRepresentation else 2**image.BitsStored - 1
            pixels = top - pixels
        return np.asarray(apply_modality_lut(pixels, _rescaling(image)), dtype=np.float64)


def _rescaling(image: Any) -> Any:
    """An enhanced image keeps its slope and intercept in a functional group."""
    for name in ("PerFrameFunctionalGroupsSequence", "SharedFunctionalGroupsSequence"):
        for group in image.get(name, ()):
            for rescaling in group.get("PixelValueTransformationSequence", ()):
                return rescaling
    return image


def with_patients(table: Table, image_column: str) -> Table:
    """For DICOM images, the patient whom each file names is the group."""
    paths = [table.path_of(cell) for cell in table[image_column]]
    if not all(path.is_file() and is_dicom(path) for path in paths):
        return table
    with warnings.catch_warnings(action="ignore"):
        headers = (_open(x, stop_before_pixels=True, specific_tags=[PATIENT_COLUMN]) for x in paths)
        patients = [str(header.get(PATIENT_COLUMN) or "").strip() for header in headers]
    if len(set(patients)) == 1:
        note = (
            "The DICOM files do not tell their patients apart. If a patient has several images,"
            " add `group`."
        )
        return table.noting(Finding("no_patient_ids", note)) if len(paths) > 1 else table
    name = PATIENT_COLUMN if table.index(PATIENT_COLUMN) is None else f"DICOM {PATIENT_COLUMN}"
    table = table.with_extras({name: objects(patients)})
    return replace(table, roles={"group": name, **table.roles})
