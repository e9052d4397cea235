from pathlib import Path

import imagecodecs
import numpy as np
import pydicom
import pytest
from PIL import Image

from medbench.core.errors import DataError
from medbench.data.columns.images import image_features
from medbench.data.readers.dicom import read_dicom
from medbench.data.table import counted_table, objects
from medbench.reducers import HOG, Area
from medbench.reducers.chain import fit_chain
from tests.frames import load

PIXELS = np.zeros((32, 32), np.uint8)
PIXELS[8:24, 8:24] = 204


@pytest.fixture
def folder(tmp_path):
    images = {
        "yes/8 bit.png": Image.fromarray(PIXELS),
        "yes/16 bit.png": Image.fromarray(PIXELS.astype(np.uint16) * 257),
        "yes/colour.TIF": Image.fromarray(PIXELS).convert("RGB"),
        "no/lossy.jpg": Image.fromarray(PIXELS),
        "no/z large.png": Image.fromarray(PIXELS.repeat(8, 0).repeat(8, 1)),
    }
    for name, image in images.items():
        (tmp_path / name).parent.mkdir(exist_ok=True)
        image.save(tmp_path / name)
    return tmp_path


def test_depth_colour_and_size_do_not_change_an_image(folder):
    data = load(folder).samples
    assert data.columns.image_shape == (64, 64) and data.y.tolist() == [0, 0, 1, 1, 1]
    assert np.abs(data.X[:, :-1] - data.X[-1, :-1]).mean(axis=1).max() < 0.01
    assert data.X[:, :-1].max() == pytest.approx(0.8, abs=0.02)
    assert data.X[1:, -1].tolist() == [128**2, 256, 256, 256]


def test_a_table_of_paths_has_groups_and_names_a_bad_image(folder):
    (table := folder / "table.csv").write_text(
        "file,label,who\nyes\\8 bit.png,yes,a\nno/lossy.jpg,no,b\n"
    )
    found = load(table, image="file", group="who")
    assert found.samples.columns.image_shape == (32, 32) and found.groups.tolist() == ["a", "b"]
    (folder / "no/lossy.jpg").write_text("not an image")
    with pytest.raises(DataError, match=r"lossy\.jpg \(line 3\)"):
        load(table, image="file", group="who")


def test_train_and_test_folders_are_the_split_and_not_the_classes(tmp_path):
    for name in ("train/yes", "train/no", "Test/no"):
        (tmp_path / name).mkdir(parents=True)
        Image.fromarray(PIXELS).save(tmp_path / name / "a.png")
    found = load(tmp_path)
    assert (found.classes, found.held_out.tolist()) == (("no", "yes"), [True, False, False])


def test_medmnist_keys_keep_their_test_set(tmp_path):
    parts = {}
    for part, count in (("train", 6), ("val", 2), ("test", 4)):
        parts[f"{part}_images"] = np.zeros((count, 28, 28, 3), np.uint8)
        parts[f"{part}_labels"] = np.arange(count)[:, None] % 2
    np.savez(tmp_path / "mnist.npz", **parts)
    found = load(tmp_path / "mnist.npz")
    assert found.held_out.tolist() == [False] * 8 + [True] * 4 and found.samples.X.shape == (
        12,
        785,
    )


def pixels(name, **facts):
    path = Path(__file__).parent / "files" / name
    features = image_features(counted_table(["image"], [objects([str(path)])], **facts), "image")
    return features.X[0, :-1].reshape(features.columns.image_shape)


def test_tiff_orientation_depth_and_pages():
    np.testing.assert_array_equal(pixels("turned.tif"), pixels("turned_upright.png"))
    np.testing.assert_allclose(pixels("white16.tif"), pixels("white8.tif"), atol=1 / 255)
    assert pixels("rgb16.tif", colour=True).max() == 4095 / 65535
    assert pixels("u32.tif").max() == 4e9 / (2**32 - 1)
    with pytest.raises(DataError, match="10 pages"):
        pixels("stack.tif")


@pytest.mark.parametrize("orientation", range(1, 9))
def test_16_bit_colour_is_turned_as_pillow_turns_8_bit(tmp_path, orientation):
    import tifffile

    rgb = np.random.default_rng(0).integers(256, size=(6, 9, 3), dtype=np.uint8)
    tags = {"extratags": [(274, "H", 1, orientation)], "photometric": "rgb"}
    tifffile.imwrite(tmp_path / "8.tif", rgb, **tags)
    planes = np.moveaxis(rgb * np.uint16(257), 2, 0)
    tifffile.imwrite(tmp_path / "16.tif", planes, planarconfig="separate", **tags)
    np.testing.assert_allclose(*(pixels(tmp_path / f"{x}.tif", colour=True) for x in (8, 16)))


def test_a_16_bit_png_keeps_its_low_bits(tmp_path):
    rgb = np.arange(36, dtype=np.uint16).reshape(3, 4, 3)
    (tmp_path / "a.png").write_bytes(imagecodecs.png_encode(rgb))
    np.testing.assert_array_equal(pixels(tmp_path / "a.png", colour=True), rgb / 65535)


def test_only_area_sees_the_original_size(folder):
    found = load(folder)
    assert "image_sizes" in [finding.code for finding in found.findings]
    chain, output = fit_chain([], found.samples)
    assert "area" not in output.columns.names and chain.apply(found.samples.X).shape == (5, 64 * 64)
    assert fit_chain([Area()], found.samples)[1].X[1, 0] == np.log(128**2)


def test_colour_keeps_its_channels_through_hog(tmp_path):
    stack = np.random.default_rng(0).integers(256, size=(4, 20, 20, 3), dtype=np.uint8)
    np.savez(tmp_path / "stack.npz", images=stack, label=[0, 1, 0, 1])
    data = load(tmp_path / "stack.npz", channels="colour").samples
    np.testing.assert_array_equal(data.X[:, :-1], stack.reshape(4, -1) / 255)
    each = [HOG().fit_transform(stack[..., channel] / 255) for channel in range(3)]
    np.testing.assert_allclose(fit_chain([HOG()], data)[1].X, np.hstack(each))


def write_dicom(path, stored, patient, photometric="MONOCHROME2", bits=12, **tags):
    image = pydicom.Dataset()
    image.SOPClassUID, image.PatientID = pydicom.uid.CTImageStorage, patient
    image.SOPInstanceUID = pydicom.uid.generate_uid()
    if stored is not None:
        image.set_pixel_data(stored, photometric, bits)
    image.update(tags or {"RescaleSlope": 2, "RescaleIntercept": -1024})
    path.parent.mkdir(exist_ok=True)
    image.save_as(path, implicit_vr=stored is None, enforce_file_format=True)


def test_dicom_is_in_real_units_and_grouped_by_patient(tmp_path):
    stored = np.arange(64, dtype=np.uint16).reshape(8, 8)
    write_dicom(tmp_path / "no/a.dcm", stored, "p")
    write_dicom(tmp_path / "no/IM0002", 4095 - stored, "p", "MONOCHROME1")
    write_dicom(tmp_path / "yes/c.DCM", stored + 1, "q")
    found = load(tmp_path)
    assert found.groups.tolist() == ["p", "p", "q"]
    np.testing.assert_array_equal(found.samples.X[:2, :-1], [np.arange(64) * 2 - 1024] * 2)
    (tmp_path / "t.csv").write_text("file,label\nno/a.dcm,no\nyes/c.DCM,yes\n")
    assert load(tmp_path / "t.csv", image="file").groups.tolist() == ["p", "q"]
    write_dicom(tmp_path / "yes/d.dcm", np.stack([stored] * 2), "q")
    with pytest.raises(DataError, match="2 frames"):
        load(tmp_path)


SHADES = np.array([[0, 85], [170, 255]], np.uint8)


def test_a_table_of_dicom_files_without_endings_is_grouped_by_patient(tmp_path):
    for name, patient in (("IM1", "p"), ("0002", "q"), ("3.img", "p")):
        write_dicom(tmp_path / name, SHADES.astype(np.uint16), patient)
    (tmp_path / "t.csv").write_text("file,label\n,lost\nIM1,no\n0002,yes\n3.img,no\n")
    found = load(tmp_path / "t.csv", image="file", exclude={"label": ["lost"]})
    assert found.groups.tolist() == ["p", "q", "p"]


def test_shades_are_on_one_scale_at_any_depth_and_in_colour(tmp_path):
    write_dicom(tmp_path / "no/grey", SHADES, "p", bits=8, Modality="US")
    write_dicom(tmp_path / "no/rgb", np.dstack([SHADES] * 3), "q", "RGB", 8, Modality="US")
    write_dicom(tmp_path / "yes/10", SHADES // 85 * np.uint16(341), "r", bits=10, Modality="DX")
    turned = 16383 - SHADES // 85 * np.uint16(5461)
    rescaled = {"Modality": "CR", "RescaleSlope": 0.5, "RescaleIntercept": 200}
    write_dicom(tmp_path / "yes/14", turned, "s", "MONOCHROME1", 14, **rescaled)
    np.testing.assert_allclose(load(tmp_path).samples.X[:, :-1], [SHADES.ravel() / 255] * 4)
    np.testing.assert_array_equal(read_dicom(tmp_path / "no/grey", unscaled=True).pixels, SHADES)
    write_dicom(tmp_path / "yes/ct", turned, "t", bits=14, Modality="CT")
    with pytest.raises(DataError, match=r"shades from 0 to 1 \(no/grey\) and in CT units"):
        load(tmp_path)


def test_white_is_turned_after_the_lookup_table(tmp_path):
    table = pydicom.Dataset()
    table.add_new("LUTDescriptor", "US", [256, 0, 16])
    table.add_new("LUTData", "US", [x * x for x in range(256)])
    write_dicom(tmp_path / "a", SHADES, "p", "MONOCHROME1", 8, ModalityLUTSequence=[table])
    np.testing.assert_array_equal(
        read_dicom(tmp_path / "a").pixels, 255**2 - SHADES.astype(int) ** 2
    )


def test_a_folder_reads_every_picture_and_counts_what_it_leaves_out(tmp_path):
    for name in ("set/train/no", "set/test/no", "elsewhere"):
        (tmp_path / name).mkdir(parents=True)
    (tmp_path / "set/train/yes").symlink_to(tmp_path / "elsewhere")
    (tmp_path / "set/train/no/loop").symlink_to(tmp_path / "set")
    names = ["train/no/a.jfif", "train/no/b.pgm", "train/yes/c.webp", "test/no/d.gif", "logo.png"]
    for name in (*names, "train/no/e.jp2"):
        Image.fromarray(PIXELS).save(tmp_path / "set" / name)
    write_dicom(tmp_path / "set/train/no/report.dcm", None, "p", Modality="SR")
    for name in ("train/no/f.heic", "train/Thumbs.db", "README.txt"):
        (tmp_path / "set" / name).write_bytes(b"not read")
    found = load(tmp_path / "set")
    assert found.samples.y.tolist() == [0, 0, 0, 0, 1] and found.held_out.sum() == 1
    assert np.abs(found.samples.X[:, :-1] - PIXELS.ravel() / 255).mean() < 0.01
    (note,) = (x.message for x in found.findings if x.code == "skipped_files")
    assert note.startswith("Of 8 files, 3 ") and "report.dcm" in note
