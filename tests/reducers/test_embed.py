"""The network, what it is shown, its cache and its weights."""

import hashlib
import shutil
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from PIL import Image
from scipy.special import erf

from medbench.core.errors import FitError
from medbench.core.originals import Original, Picture
from medbench.reducers import Embed
from medbench.reducers.image import dinov2, weights
from medbench.reducers.image.window import Window, on_screen
from tests.tiny_network import TINY, count_passes, plain_description, write_network

IMAGES = np.random.default_rng(0).integers(256, size=(3, 30, 41, 3), dtype=np.uint8)


@pytest.fixture(autouse=True)
def cache(tmp_path, monkeypatch):
    monkeypatch.setenv("MEDBENCH_CACHE", str(tmp_path / "cache"))
    return tmp_path / "cache"


@pytest.fixture
def passes(monkeypatch):
    return count_passes(monkeypatch)


def by_pillow(image, size):
    """With the passes in the order of Pillow 13, whichever version this is."""
    height, width = image.shape[:2]
    picture = Image.fromarray(image).convert("RGB")
    down_first = height > size and height + size > 2 * width
    picture = picture.resize((width, size) if down_first else (size, height), Image.BICUBIC)
    return np.asarray(picture.resize((size, size), Image.BICUBIC))


@pytest.mark.parametrize("size", [14, 42, 70, 112])
def test_it_agrees_with_the_plain_network(size):
    images = np.array([by_pillow(image, size) for image in IMAGES])
    expected = [plain_description(TINY, image) for image in images]
    found = Embed(weights=TINY, size=size).fit_transform(images)
    np.testing.assert_allclose(found, expected, atol=3e-4)


def test_gelu_is_close_at_any_size():
    x = np.r_[np.linspace(-9, 9, 4001), -1e4, -30, 30, 1e4].astype(np.float32)
    dinov2._twice_gelu(twice := x[:, None].copy())
    np.testing.assert_allclose(twice[:, 0] / 2, x * (1 + erf(x / np.sqrt(2))) / 2, atol=3e-5)


@given(st.integers(1, 90), st.integers(1, 90), st.booleans())
def test_an_image_is_resized_as_pillow_does(height, width, colour):
    shape = (height, width, 3)[: 2 + colour]
    image = np.random.default_rng(height).integers(256, size=shape, dtype=np.uint8)
    found = np.moveaxis(on_screen(Picture(image), 28, None), 0, 2)
    np.testing.assert_array_equal(found, by_pillow(image, 28))


def shown(pixels, units=None, window=None):
    return on_screen(Picture(pixels, units), len(pixels), window)[0]


def test_shades_are_the_same_in_any_number_type_and_keep_their_brightness():
    dim = IMAGES[0, :, :30, 0] // 4
    for pixels in (dim, dim / 255, dim.astype("f4"), np.dstack([dim, 255 - dim])):
        np.testing.assert_array_equal(shown(pixels), dim)


def test_each_kind_of_value_has_its_window():
    values = np.array([[-2000.0, -1000], [-20, 400]])
    assert shown(values, "CT units").tolist() == [[0, 0], [179, 255]]
    assert shown(values, "CT units", Window(-160, 240)).tolist() == [[0, 0], [89, 255]]
    ramp = np.arange(400, dtype=np.uint16).reshape(20, 20)
    hot = np.where(ramp == 399, 60_000, ramp).astype(np.uint16)
    for picture in ((ramp,), (hot,), (ramp * 7.5, "MR units"), (ramp / 1e3, "PT units")):
        np.testing.assert_allclose(shown(*picture), ramp * 255.0 / 399, atol=2)
    assert not shown(np.full((4, 4), 900.0), "MR units").any()


def test_an_image_is_embedded_once_and_a_damaged_entry_again(cache, passes):
    embed = Embed(weights=TINY, size=28)
    first = embed.fit_transform(IMAGES[[0, 1, 0]])
    assert len(passes) == 2 and (first[0] == first[2]).all()
    every = embed.transform(IMAGES)
    assert len(passes) == 3
    cut, changed, _ = cache.glob("embeddings/*/*")
    cut.write_bytes(cut.read_bytes()[:41])
    changed.write_bytes(changed.read_bytes()[:-4] + bytes(4))
    np.testing.assert_array_equal(embed.transform(IMAGES), every)
    assert len(passes) == 5


def test_the_cache_tells_settings_and_weights_apart(tmp_path):
    other = write_network(tmp_path / "other", seed=1)
    grey = write_network(tmp_path / "grey")
    Path(grey, "preprocessor_config.json").write_text('{"image_mean": [0.5, 0.5, 0.5]}')
    ways = [{}, {"size": 42}, {"level": 99, "width": 50}, {"weights": other}, {"weights": grey}]
    found = [Embed(**{"weights": TINY, "size": 28} | x).fit_transform(IMAGES)[0, 0] for x in ways]
    assert len(set(found)) == len(ways)


def test_threads_change_nothing_and_the_cache_need_not_be_writable(cache, passes):
    cache.write_text("a file")
    embed = Embed(weights=TINY, size=28).fit(IMAGES)
    images = embed.originals_in(IMAGES.reshape(3, -1))
    np.testing.assert_array_equal(embed.describe(images, 1), embed.describe(images[::-1], 3)[::-1])
    assert len(passes) == 6


def test_a_file_that_changes_is_not_cached_under_its_old_content():
    stale = Original.of(Picture(IMAGES[0]), lambda: Picture(IMAGES[1]))
    with pytest.raises(FitError, match="changed while"):
        Embed(weights=TINY).fit(IMAGES).describe([stale])


def test_bad_options_and_folders_are_refused(tmp_path):
    cut = write_network(tmp_path / "cut")
    Path(cut, "model.safetensors").write_bytes(b"\x80\x04pickle")
    for options, message in (
        ({"size": 100}, "multiple of the network's 14 pixels. Try 98"),
        ({"level": 40}, "both, or neither"),
        ({"weights": tmp_path}, "no config.json and no model.safetensors"),
        ({"weights": cut}, "does not hold the weights"),
        ({"weights": write_network(tmp_path / "a", num_hidden_layers=3)}, "does not hold"),
        ({"weights": write_network(tmp_path / "b", model_type="vit")}, r"another kind .*\(vit\)"),
        ({"weights": write_network(tmp_path / "c", patch_size=None)}, "Cannot read"),
        ({"weights": write_network(tmp_path / "d", num_attention_heads=5)}, "does not hold"),
    ):
        with pytest.raises(FitError, match=message):
            Embed(**{"weights": TINY} | options).fit_transform(IMAGES)


@pytest.fixture
def hub(tmp_path, monkeypatch):
    """A stand-in for the hub, which publishes the tiny network. Gives the files asked of it."""
    asked = []
    shutil.copytree(TINY, tmp_path / "hub")
    for name in weights.PUBLISHED:
        content = Path(TINY, name).read_bytes()
        monkeypatch.setitem(weights.PUBLISHED, name, hashlib.sha256(content).hexdigest())

    def download(repository, name, *, revision, local_dir, token, force_download):
        assert (repository, revision, token) == (weights.NAME, weights.REVISION, False)
        asked.append(name)
        local_dir.mkdir(parents=True, exist_ok=True)
        shutil.copy(tmp_path / "hub" / name, local_dir)

    monkeypatch.setattr("huggingface_hub.hf_hub_download", download)
    monkeypatch.setenv("MEDBENCH_OFFLINE", "0")
    return asked


def test_weights_are_downloaded_once_and_again_if_damaged(hub, cache):
    expected = Embed(weights=TINY).fit_transform(IMAGES)
    for _ in range(2):
        np.testing.assert_array_equal(Embed().fit_transform(IMAGES), expected)
    assert hub == ["config.json", "model.safetensors"]
    write_network(cache / "dinov2-small", seed=1)
    np.testing.assert_array_equal(Embed().fit_transform(IMAGES), expected)
    assert hub[2:] == ["model.safetensors"]


def test_a_wrong_or_failed_download_is_never_used(hub, cache, tmp_path):
    write_network(tmp_path / "hub", seed=1)
    with pytest.raises(FitError, match="failed its checksum, and was discarded"):
        Embed().fit(IMAGES)
    assert not (cache / "dinov2-small/model.safetensors").exists()
    shutil.rmtree(tmp_path / "hub")
    with pytest.raises(FitError, match=r"(?s)download failed \(FileNotFound.*model.safetensors"):
        Embed().fit(IMAGES)


def test_offline_it_asks_for_nothing_and_takes_a_checked_copy(hub, monkeypatch, tmp_path):
    monkeypatch.setenv("MEDBENCH_OFFLINE", "1")
    monkeypatch.setenv("MEDBENCH_DATA", str(tmp_path))
    with pytest.raises(FitError, match=r"(?s)OFFLINE forbids.*https://.*into .*dinov2-small"):
        Embed().fit(IMAGES)
    write_network(tmp_path / "dinov2-small", seed=1)
    with pytest.raises(FitError, match="safetensors fails its checksum"):
        Embed().fit(IMAGES)
    write_network(tmp_path / "dinov2-small")
    assert Embed().fit_transform(IMAGES).shape == (3, 24) and not hub
