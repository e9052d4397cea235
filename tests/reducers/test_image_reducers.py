from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from PIL import Image
from skimage.feature import hog

from medbench.core.errors import FitError
from medbench.core.samples import Columns
from medbench.reducers import HOG, Area
from medbench.reducers.chain import fit_chain
from medbench.reducers.image.resize import resized
from tests.helpers import catalogue, samples

both = pytest.mark.parametrize("reducer", [HOG, Area])


def textures(n, height, width, seed=0):
    return np.random.default_rng(seed).random((n, height, width))


def oracle(images, bins=9, cell=9, block=2):
    return np.array([hog(x, bins, (cell, cell), (block, block), "L2-Hys") for x in images])


def by_pillow(image, size):
    small = Image.fromarray(image.astype(np.float32))
    return np.asarray(small.resize((size, size), Image.Resampling.BILINEAR), dtype=float)


def test_hog_of_the_nodules_is_scikit_images():
    data = catalogue("lidc_outlines").take(np.arange(0, 870, 29))
    found = fit_chain([HOG()], data)[1]
    assert found.X.shape == (30, 1296) and found.columns.image_shape is None
    np.testing.assert_allclose(found.X, oracle(data.X[:, :-1].reshape(-1, 64, 64)), atol=1e-6)


@given(
    st.integers(0, 1000),
    st.sampled_from([1, 4, 6, 8, 9, 12]),
    st.integers(2, 6),
    st.integers(1, 3),
    st.integers(18, 30),
    st.booleans(),
)
def test_hog_is_scikit_images_for_any_options(seed, bins, cell, block, size, binary):
    # Binary images put gradients exactly on the edges between bins.
    images = textures(3, size, size, seed).round(0 if binary else 15)
    found = HOG(size=size, bins=bins, cell=cell, block=block).fit_transform(images)
    np.testing.assert_allclose(found, oracle(images, bins, cell, block), atol=1e-6)


@given(st.integers(1, 90), st.integers(1, 90), st.integers(3, 70))
def test_resizing_is_pillows(height, width, size):
    images = textures(2, height, width)
    np.testing.assert_allclose(resized(images, size)[1], by_pillow(images[1], size), atol=1e-6)


@pytest.mark.parametrize("shape", [(28, 28), (100, 75)])
def test_hog_brings_other_sizes_to_its_own(shape):
    images = textures(3, *shape)
    expected = oracle([by_pillow(image, 64) for image in images])
    np.testing.assert_allclose(HOG().fit_transform(images), expected, atol=1e-4)


def test_a_straight_edge_stays_in_one_bin_after_resizing():
    image = np.full((1, 50, 37), 0.3)
    image[..., 20:] = 0.9
    bins = HOG().fit_transform(image).reshape(-1, 9)
    assert bins[:, 0].any() and not bins[:, 1:].any()


@both
def test_a_stack_and_its_flattened_rows_agree(reducer):
    images = textures(4, 20, 20).round()
    flat = reducer().fit_transform(images.reshape(4, -1))
    np.testing.assert_array_equal(reducer().fit_transform(images.tolist()), flat)


def test_area_counts_pixels_and_takes_a_black_image_as_one():
    images = np.zeros((3, 5, 12))
    images[1, :2, :3], images[2] = 0.01, 1
    np.testing.assert_allclose(Area().fit_transform(images), np.log([[1], [6], [60]]))


def test_area_of_a_dataset_is_from_before_resizing():
    X = np.hstack([np.ones((2, 6)), [[500], [20]]])
    columns = Columns(np.array(list("abcdefg")), complete=True, image_shape=(2, 3))
    found = fit_chain([Area()], replace(samples(X, np.arange(2)), columns=columns))[1]
    np.testing.assert_allclose(found.X, np.log([[500], [20]]))


@both
@pytest.mark.parametrize("name", ["iris", "glass", "liver", "colon"])
def test_a_table_is_refused(reducer, name):
    with pytest.raises(FitError, match="needs images"):
        fit_chain([reducer()], catalogue(name))


@both
def test_colour_stacks_and_turned_images_are_refused(reducer):
    with pytest.raises(FitError, match="grey"):
        reducer().fit(np.zeros((2, 16, 16, 4)))
    with pytest.raises(FitError, match="the fit had"):
        reducer().fit(textures(2, 10, 30)).transform(textures(2, 30, 10))


@pytest.mark.parametrize("options", [{"size": 17}, {"size": 1024, "cell": 1}])
def test_options_that_cannot_work_name_the_remedy(options):
    with pytest.raises(FitError, match="`cell`"):
        HOG(**options).fit(textures(2, 8, 8))
