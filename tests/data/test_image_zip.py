"""A zip of image folders is read as the folder is."""

import shutil
import zipfile

import numpy as np
import pytest
from PIL import Image

from medbench.core.errors import DataError
from tests.frames import load


@pytest.mark.parametrize("wrapper", [".", "study/scans"])
def test_it_gives_the_folders_dataset(tmp_path, wrapper):
    folder, rng = tmp_path / "all" / wrapper, np.random.default_rng(0)
    for name in ("yes", "no"):
        (folder / name).mkdir(parents=True)
        for letter in "abcdef":
            pixels = rng.integers(256, size=(16, 16), dtype=np.uint8)
            Image.fromarray(pixels).save(folder / name / f"{name}{letter}.png")
    packed = shutil.make_archive(tmp_path / "scans", "zip", tmp_path / "all")
    with zipfile.ZipFile(packed, "a") as archive:
        archive.writestr("__MACOSX/yes/._yesa.png", b"not a picture")
    found, expected = load(packed), load(str(folder))
    assert found.ids.tolist() == expected.ids.tolist() and found.classes == ("no", "yes")
    np.testing.assert_array_equal(found.samples.X, expected.samples.X)


def test_one_that_expands_past_the_limit_is_refused(tmp_path):
    with zipfile.ZipFile(tmp_path / "big.zip", "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("yes/a.png", bytes(2**25))
    with pytest.raises(DataError, match="expand to more than"):
        load(str(tmp_path / "big.zip"))
