"""Two-dimensional DICOM images, their scale, and whose they are."""

import warnings
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from medbench.core.errors import DataError
from medbench.core.findings import Finding
from medbench.core.originals import Picture
from medbench.data.readers.pictures import PICTURE_SUFFIXES, check_pixels
from medbench.data.readers.request import optional_library
from medbench.data.table import Cells, Table, objects

DICOM_SUFFIXES = (".dcm", ".dicom", ".ima")
PATIENT_COLUMN = "PatientID"
# Modalities whose values mean the same at any depth, and those whose values are only shades.
_MEASURED, _RADIOGRAPHS = ("CT", "MR", "PT", "NM"), ("CR", "DX", "MG", "IO", "PX", "RF", "XA")


def is_dicom(path: Path) -> bool:
    """Whether it is DICOM, by its ending or, for names such as IM0001, by its first bytes."""
    if path.suffix.lower() in (*DICOM_SUFFIXES, *PICTURE_SUFFIXES):
        return path.suffix.lower() in DICOM_SUFFIXES
    with suppress(OSError, ValueError):
        if path.is_file():
            with path.open("rb") as stream:
                return stream.read(132)[128:] == b"DICM"
    return False


def _open(path: Path, **options: Any) -> Any:
    with warnings.catch_warnings(action="ignore"):  # About tags that break the standard.
        return optional_library("pydicom", "DICOM", "dicom").dcmread(path, force=True, **options)


def has_pixels(path: Path) -> bool:
    """Whether it is meant as an image, unlike a dose report or a presentation state."""
    header = _open(path, stop_before_pixels=True, specific_tags=["SOPClassUID", "Rows"])
    return "Rows" in header or "SOPClassUID" not in header


def _units(image: Any) -> str | None:
    """The name of the pixels' units, or None if they are only shades."""
    modality, rescaling = image.get("Modality") or "real", _rescaling(image)
    if modality in _RADIOGRAPHS or "MONO" not in image.get("PhotometricInterpretation", ""):
        return None
    line = (rescaling.get("RescaleSlope") or 1, rescaling.get("RescaleIntercept") or 0)
    rescaled = line != (1, 0) or "ModalityLUTSequence" in rescaling or "BitsStored" not in image
    return f"{modality} units" if modality in _MEASURED or rescaled else None


def read_dicom(path: Path, *, unscaled: bool = False) -> Picture:
    """The pixels in their units, or else as shades from 0 to 1. `unscaled` keeps stored shades."""
    with warnings.catch_warnings(action="ignore"):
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
        units = _units(image)
        if pixels.ndim == 3:
            return Picture(pixels, units)
        n_values = 2 ** image.get("BitsStored", 0)
        ends = np.array([0, n_values - 1]) - n_values // 2 * image.get("PixelRepresentation", 0)
        pixels, ends = (
            np.asarray(apply_modality_lut(x, _rescaling(image)), dtype=np.float64)
            for x in (pixels, ends.astype(pixels.dtype))
        )
    if image.PhotometricInterpretation == "MONOCHROME1":  # The lowest value is white.
        pixels = ends.sum() - pixels
    return Picture(pixels if unscaled or units else (pixels - ends.min()) / np.ptp(ends), units)


def _rescaling(image: Any) -> Any:
    """The part with the slope and intercept: a functional group, in an enhanced image."""
    for name in ("PerFrameFunctionalGroupsSequence", "SharedFunctionalGroupsSequence"):
        for group in image.get(name, ()):
            for rescaling in group.get("PixelValueTransformationSequence", ()):
                return rescaling
    return image


def with_patients(table: Table) -> Table:
    """The table with the patient of each DICOM file as its group, if a column names such files."""
    if (cells := next((x for x in table.cells[:100] if _names_dicom(table, x)), None)) is None:
        return table
    paths = [table.path_of(cell) for cell in cells]
    patients = [_patient(path) if is_dicom(path) and path.is_file() else "" for path in paths]
    if len(set(patients)) == 1:
        note = (
            "The DICOM files do not tell their patients apart. If a patient has several images,"
            " add `group`."
        )
        return table.noting(Finding("no_patient_ids", note)) if len(paths) > 1 else table
    name = PATIENT_COLUMN if table.index(PATIENT_COLUMN) is None else f"DICOM {PATIENT_COLUMN}"
    table = table.with_extras({name: objects(patients)})
    return replace(table, roles={"group": name, **table.roles})


def _names_dicom(table: Table, cells: Cells) -> bool:
    first = next((x for x in cells[:100] if isinstance(x, str) and x.strip()), None)
    return first is not None and is_dicom(path := table.path_of(first)) and path.is_file()


def _patient(path: Path) -> str:
    header = _open(path, stop_before_pixels=True, specific_tags=[PATIENT_COLUMN])
    return str(header.get(PATIENT_COLUMN) or "").strip()
