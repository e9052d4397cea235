"""A folder that holds other fits gives the same results as an empty one."""

import sys
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
import scipy

import medbench
from medbench.core.content import code_checksum
from medbench.core.errors import SpecError
from medbench.core.plugin_loading import plugin_class
from medbench.engine import keys
from tests.engine import spies
from tests.frames import cohort, entry
from tests.helpers import blobs, outcome_of, samples

TABLE = cohort(40, 4, signal=0.8).sort_values("label")[:32].sort_index().reset_index(drop=True)
TABLE["f3"] = TABLE.f3.mask(TABLE.index % 3 == 0)
TABLE["stage"] = TABLE.index * 7 % 4
TEST = TABLE.assign(f0=TABLE.f0[::-1].values + 0.01, f1=TABLE.f1 + 0.01, f2=TABLE.f2 + 0.01)
RENAMED = TABLE.rename(columns={"f0": "f1", "f1": "f0"})
CV = {"scheme": "holdout", "test_size": 0.25}
BASE = {"dataset": entry(TABLE), "model": "logistic", "cv": CV}
TUNED = {"name": "anova", "tune": {"k": [1, 2, 3, 4]}}


def grouped(size):
    return entry(
        TABLE.assign(who=TABLE.index // size), group="who", test={"path": TEST.assign(who=99)}
    )


def score_of(values):
    dataset = entry(TABLE.assign(old=values), drop=["old"])
    return {"dataset": dataset, "model": {"name": "score", "column": "old"}}


# What the two runs share, what the first has, and what the second has instead.
CHANGES = {
    "positive": ({"threshold": 0.2}, {}, {"dataset": entry(TABLE, positive="no")}),
    "labels": ({}, {}, {"dataset": entry(TABLE.assign(label=TABLE.label[::-1].values))}),
    "names": ({"reducer": {"name": "columns", "use": ["f0"]}}, {}, {"dataset": entry(RENAMED)}),
    "categories": ({}, {}, {"dataset": entry(TABLE, categorical=["stage"])}),
    "groups": (
        {"model": {"name": "logistic", "calibrate": True}, "cv": "fixed"},
        {"dataset": grouped(2)},
        {"dataset": grouped(4)},
    ),
    "aggregate": (
        {"cv": "fixed"},
        {"dataset": grouped(2) | {"aggregate": "mean"}},
        {"dataset": grouped(2) | {"aggregate": "max"}},
    ),
    "score": ({}, score_of(TEST.f0), score_of(-TEST.f0)),
    "option": ({}, {}, {"model": {"name": "logistic", "C": 0.01}}),
    "scale": ({}, {}, {"model": {"name": "logistic", "scale": "unit"}}),
    "weights": ({}, {}, {"model": {"name": "logistic", "class_weight": "balanced"}}),
    "calibrate": ({}, {}, {"model": {"name": "logistic", "calibrate": True}}),
    "threshold": ({}, {}, {"threshold": 0.9}),
    "default rule": ({"model": {"name": "logistic", "C": 0.01}}, {}, {"metric": "accuracy"}),
    "reducer": ({}, {"reducer": {"name": "pca", "k": 1}}, {"reducer": {"name": "pca", "k": 2}}),
    "leak": ({}, {"reducer": "pca"}, {"reducer": {"name": "pca", "fit_on": "all"}}),
    "tuned reducer": ({"reducer": TUNED}, {}, {"metric": "specificity"}),
    "prepare": ({}, {}, {"prepare": "plain"}),
    "inner": ({"model": {"name": "logistic", "calibrate": True}}, {}, {"cv": CV | {"inner": 2}}),
    "labelled": ({}, {}, {"cv": CV | {"labelled": 0.5}}),
    "test rows": ({}, {}, {"cv": CV | {"test_size": 0.5}}),
    "seed": (
        {"dataset": entry(TABLE, test={"path": TEST}), "model": "elm", "cv": "fixed"},
        {},
        {"seed": 1},
    ),
}


@pytest.mark.parametrize("change", CHANGES)
def test_no_change_to_a_spec_is_served_an_old_fit(run, change):
    shared, first, second = CHANGES[change]
    before = run(**BASE | shared | first)
    expected, found = (run(x, **BASE | shared | second) for x in (None, before.folder))
    pd.testing.assert_frame_equal(found.predictions, expected.predictions)
    columns = ["row", "predicted", "score_yes"]
    assert not before.predictions[columns].equals(expected.predictions[columns])


def test_the_importances_of_another_model_are_never_served(run):
    spec = BASE | {"importance": True}
    folder = run(**spec | {"model": "naive_bayes"}).folder
    pd.testing.assert_frame_equal(run(folder, **spec).importance, run(**spec).importance)


def test_the_same_pixels_in_another_shape_are_other_images(run, tmp_path):
    pixels = np.random.default_rng(0).integers(256, size=(20, 16 * 32), dtype=np.uint8)

    def predictions(shape, out):
        np.savez(tmp_path / "x.npz", images=pixels.reshape(20, *shape), label=np.arange(20) % 2)
        return run(
            out, **BASE | {"dataset": entry(tmp_path / "x.npz"), "reducer": "hog"}
        ).predictions

    predictions((16, 32), tmp_path / "both")
    assert predictions((32, 16), tmp_path / "both").equals(predictions((32, 16), None))


def test_a_fit_that_two_cells_share_is_made_once(run):
    spies.CALLS.clear()
    reducers = [{"name": "pca", "as": x} for x in "ab"]
    summary = run(**BASE | {"reducer": reducers, "model": spies.MODEL}).summary
    assert len(spies.CALLS) == 1 and summary.auc[0] == summary.auc[1]


def test_the_codes_version_follows_every_file_that_computes_and_each_library(tmp_path, monkeypatch):
    monkeypatch.setattr(keys, "PACKAGE", tmp_path)
    versions = [keys.code_version.__wrapped__()]
    for layer in ("core", "stats", "models/elm", "reducers", "spec", "records", "engine"):
        (tmp_path / layer).mkdir(parents=True)
        for text in ("x = 1", "x = 2"):
            (tmp_path / layer / "part.py").write_text(text)
            versions.append(keys.code_version.__wrapped__())
    for library in (np, scipy):
        monkeypatch.setattr(library, "__version__", "99")
        versions.append(keys.code_version.__wrapped__())
    assert len(set(versions)) == len(versions)


def test_an_installed_plug_in_that_is_upgraded_or_edited_is_noticed(tmp_path, monkeypatch):
    (path := tmp_path / "installed_model.py").write_text(
        "__version__ = '1'\nclass Model:\n  def fit(self, X, y): pass\n  def predict(self, X): pass"
    )
    monkeypatch.syspath_prepend(tmp_path)
    try:
        before = code_checksum(plugin_class("installed_model.Model"))
        sys.modules["installed_model"].__version__ = "2"
        assert code_checksum(plugin_class("installed_model.Model")) != before
        path.write_text(path.read_text() + "\n# Edited")
        with pytest.raises(SpecError, match="Restart Python"):
            code_checksum(plugin_class("installed_model.Model"))
    finally:
        sys.modules.pop("installed_model", None)


def test_progress_counts_each_fit_once(tmp_path):
    steps, spec = [], BASE | {"model": ["logistic", "knn"]}
    options = {"jobs": 1, "report": False, "progress": lambda *x: steps.append(x)}
    for repeats in (1, 2):
        medbench.run(spec | {"repeats": repeats}, tmp_path, importance=False, **options)
    assert steps == [(0, 2), (2, 2), (2, 4), (4, 4)]


def test_the_datas_key_follows_groups_and_categories():
    data = samples(*blobs(8, 2))
    with_levels = (replace(data.columns, levels={x: ("a", "b")}) for x in (0, 1))
    versions = [data, *(replace(data, columns=x) for x in with_levels)]
    versions += [replace(data, groups=x) for x in (np.arange(8) // 2, np.arange(8) % 4)]
    assert len(set(map(keys.data_checksum, versions))) == 5


def test_one_changed_score_in_a_long_file_is_noticed(run):
    table = cohort(1200, 1).assign(old=np.random.default_rng(0).normal(size=1200))
    spec = {"dataset": entry(table, drop=["old"]), "model": {"name": "score", "column": "old"}}
    folder = run(**spec).folder
    table.loc[1, "old"] = 0.5
    assert run(folder, **spec).predictions.score_yes[1] == 0.5


def test_each_repeat_of_one_test_set_has_its_own_fit(run):
    spec = {"dataset": entry(TABLE, test={"path": TEST}), "model": "elm", "cv": "fixed"}
    assert set(run(**spec, repeats=2).predictions.groupby("row").score_yes.nunique()) == {2}


def test_a_task_that_is_split_among_workers_keeps_all_its_models(run):
    spec = BASE | {"model": ["logistic", "knn"]}
    pd.testing.assert_frame_equal(run(**spec, jobs=2).predictions, run(**spec).predictions)


def test_an_outcomes_key_ignores_the_names_of_its_classes():
    outcome = outcome_of(np.arange(4) % 2, 1)
    assert outcome.digest() == replace(outcome, classes=("well", "ill")).digest()
