"""The methods that `init` proposes."""

from dataclasses import replace

import numpy as np
import pytest
import yaml

from medbench.core.findings import Finding
from medbench.data.dataset import Dataset
from medbench.workflow.starter_methods import method_lines
from tests.helpers import outcome_of, samples

RNG = np.random.default_rng(0)
READS = RNG.poisson(RNG.lognormal(2, 2, 600) * RNG.gamma(3, 1, (40, 600)))


def dataset(X):
    data = samples(X.astype(float), (np.arange(len(X)) % 10 == 0).astype(int))
    return Dataset("d", data, outcome_of(data.y, 1), np.arange(len(X)), X.shape[1])


def proposal(data):
    return yaml.safe_load("\n".join(method_lines(data)))


def test_a_rare_class_gets_no_weights_and_only_wide_data_get_the_lasso():
    ridge = {"name": "logistic", "C": "auto"}
    assert proposal(dataset(RNG.normal(size=(200, 8))))["model"] == ["auto", ridge]
    assert proposal(dataset(RNG.normal(size=(40, 90))))["model"] == ["auto", ridge, "lasso"]


@pytest.mark.parametrize("X", [READS, READS + 0.5 * (RNG.random(READS.shape) < 0.2)])
def test_counts_are_normalised(X):
    assert proposal(dataset(X))["reducer"] == ["cpm"]
    steps = proposal(dataset(np.tile(X, 4)))["reducer"][0]["steps"]
    assert steps == ["cpm", {"name": "variance", "k": 2000}]


@pytest.mark.parametrize(
    "X",
    [
        np.log2(READS + 1.5),
        READS - 1,
        READS[:, :20],
        0 * READS,
        RNG.binomial(2, RNG.beta(0.3, 3, 600), (40, 600)),
        RNG.integers(0, 256, (40, 600)),
    ],
    ids=["logs", "negative", "narrow", "zeros", "genotypes", "pixels"],
)
def test_other_numbers_are_not_taken_for_counts(X):
    assert "reducer" not in proposal(dataset(X))


def test_area_is_left_off_when_the_files_differ_in_size():
    plain = dataset(RNG.random((40, 1025)))
    columns = replace(plain.samples.columns, image_shape=(32, 32))
    images = replace(plain, samples=replace(plain.samples, columns=columns))
    assert proposal(images)["reducer"] == ["hog", "area"]
    assert proposal(replace(images, findings=(Finding("image_sizes", ""),)))["reducer"] == ["hog"]


def test_images_get_embed_where_its_weights_can_be_had(monkeypatch):
    monkeypatch.setenv("MEDBENCH_OFFLINE", "0")
    plain = dataset(RNG.random((40, 1025)))
    columns = replace(plain.samples.columns, image_shape=(32, 32))
    found = proposal(replace(plain, samples=replace(plain.samples, columns=columns)))
    assert found["reducer"] == ["embed", "hog", "area"] and "kelm" in found["model"]
