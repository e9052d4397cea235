import subprocess
import sys

import numpy as np
import pandas as pd
import pytest

import medbench
from medbench.core.errors import MedbenchError
from medbench.core.options import options_of
from medbench.core.shipped import shipped
from medbench.data.loading import load_dataset
from medbench.data.source import Source
from medbench.engine.embedding import prepare_rows
from medbench.engine.task import one_thread
from medbench.models import CLASSIFIERS
from medbench.reducers import REDUCERS
from tests.frames import bundled, cohort, entry
from tests.test_contract import IMAGE_REDUCERS, OFFLINE, SMALL

APPLY_ALL = """
import pathlib, sys, medbench, numpy, scipy.spatial
# `predict` holds only NumPy's BLAS to one thread, so no model may predict through SciPy's.
scipy.linalg = None
for path in pathlib.Path(sys.argv[1]).glob("*.model"):
    data = path.with_name("images.npz" if path.stem in ("hog", "area", "embed") else "new.csv")
    numpy.save(path.with_suffix(".npy"), medbench.predict(path, data).filter(like="score_"))
"""
ELM = {"name": "elm", "hidden": 10}


def test_every_method_predicts_identically_in_a_new_process(tmp_path):
    liver = bundled("liver")[::3]
    liver.to_csv(tmp_path / "train.csv", index=False)
    shuffled = liver.drop(columns="label").sample(frac=1, axis=1, random_state=0)
    shuffled.assign(other="x").to_csv(tmp_path / "new.csv", index=False, sep=";", decimal=",")
    with np.load(shipped("datasets") / "lidc_outlines.npz") as stack:
        np.savez(tmp_path / "images.npz", images=stack["images"][:30], label=stack["label"][:30])
    specs = {
        name: {
            "reducer": {"name": name, **OFFLINE.get(name, {})},
            "model": ELM | {"calibrate": True},
        }
        for name in REDUCERS
    }
    for name, model in CLASSIFIERS.items():
        specs[name] = {
            "model": {"name": name} | {x: SMALL[x] for x in options_of(model) if x in SMALL}
        }
    expected = {}
    for name, spec in specs.items():
        file, positive = (
            ("images.npz", "malignant") if name in IMAGE_REDUCERS else ("train.csv", "cirrhosis")
        )
        dataset = entry(tmp_path / file, positive=positive)
        pipeline = medbench.fit({"dataset": dataset, **spec}, tmp_path / f"{name}.model").pipeline
        with one_thread():
            rows = load_dataset(Source(**dataset), "").samples
            expected[name] = pipeline.predict(prepare_rows(pipeline, rows.X, rows.originals))[1]
    subprocess.run([sys.executable, "-c", APPLY_ALL, tmp_path], check=True)
    for name, scores in expected.items():
        np.testing.assert_array_equal(np.load(tmp_path / f"{name}.npy"), scores, err_msg=name)


@pytest.fixture
def saved(tmp_path):
    table = cohort().assign(ward=["a", "a", "b"] * 20)
    medbench.fit({"dataset": entry(table), "model": ELM}, tmp_path / "model")
    return tmp_path / "model", table


def test_empty_cells_and_unseen_levels_get_the_training_median_and_mode(saved):
    path, table = saved
    odd = table[:1].assign(f1=np.nan, ward="new")
    usual = table[:1].assign(f1=table.f1.median(), ward="A ")
    found, expected = medbench.predict(path, odd), medbench.predict(path, usual)
    assert found.pop("warning")[0] == "not seen in training: ward; empty: f1"
    pd.testing.assert_frame_equal(found, expected.drop(columns="warning"))


def test_one_new_sample_in_each_layout(tmp_path):
    table, model = cohort(), tmp_path / "model"
    np.savez(tmp_path / "all.npz", X=table.iloc[:, :4], label=table.label.to_numpy(str))
    medbench.fit({"dataset": entry(tmp_path / "all.npz"), "model": ELM}, model)
    expected = medbench.predict(model, tmp_path / "all.npz").score_yes[0]
    np.savez(tmp_path / "one.npz", X=table.iloc[:1, :4])
    table.iloc[:1, :4].set_axis(["x1", "x2", "x3", "x4"], axis=1).T.to_csv(tmp_path / "one.csv")
    assert medbench.predict(model, tmp_path / "one.npz").score_yes[0] == pytest.approx(expected)
    found = medbench.predict(model, tmp_path / "one.csv", transpose=True)
    assert found.score_yes[0] == pytest.approx(expected)
    np.savez(tmp_path / "wider.npz", X=np.zeros((3, 6)))
    with pytest.raises(MedbenchError, match="6 columns without names"):
        medbench.predict(model, tmp_path / "wider.npz")


def test_missing_columns_are_named(saved):
    with pytest.raises(MedbenchError, match="'f1', 'ward'"):
        medbench.predict(saved[0], saved[1].drop(columns=["f1", "ward"]))


def test_a_damaged_or_newer_file_is_refused(saved):
    path, table = saved
    content = path.read_bytes()
    for changed, message in (
        (content[:-1], "damaged"),
        (content.replace(b"model ", b"model 9", 1), "newer"),
    ):
        path.write_bytes(changed)
        with pytest.raises(MedbenchError, match=message):
            medbench.predict(path, table)


def test_no_other_file_is_overwritten(saved, cli, tmp_path):
    path, table = saved
    table.to_csv(data := tmp_path / "data.csv", index=False)
    before = data.read_bytes()
    assert [cli("predict", path, data, "--out", x)[0] for x in (data, "p.csv", "p.csv")] == [
        2,
        0,
        0,
    ]
    with pytest.raises(MedbenchError, match="not a saved model"):
        medbench.fit({"dataset": "iris", "model": ELM}, data)
    assert data.read_bytes() == before


def test_a_plug_in_is_not_pickled(tmp_path):
    with pytest.raises(MedbenchError, match="cannot be saved safely"):
        medbench.fit({"dataset": "iris", "model": "sklearn.svm.SVC"}, tmp_path / "model")


@pytest.mark.parametrize("key", ["test", "split"])
def test_fit_never_trains_on_the_users_test_rows(tmp_path, key):
    train, test = cohort(60), cohort(40, signal=-3, seed=1)
    both = pd.concat([train.assign(part="train"), test.assign(part="test")], ignore_index=True)
    dataset = entry(train, test={"path": test}) if key == "test" else entry(both, split="part")
    medbench.fit({"dataset": dataset, "model": "logistic"}, tmp_path / "a.model")
    medbench.fit({"dataset": entry(train), "model": "logistic"}, tmp_path / "b.model")
    found, expected = (medbench.predict(tmp_path / f"{x}.model", train) for x in "ab")
    pd.testing.assert_frame_equal(found, expected)
