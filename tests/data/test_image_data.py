import numpy as np
import pytest
from PIL import Image

from medbench.core.errors import DataError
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
