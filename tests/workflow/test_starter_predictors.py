"""`init` lists the predictors, strongest first."""

import re
from dataclasses import replace

import numpy as np
import pytest
from sklearn.metrics import roc_auc_score

from medbench.data.loading import load_dataset
from medbench.spec.loading import load_experiment
from medbench.workflow.starter_predictors import own_aucs
from tests.engine.test_outcomes import Surveyed
from tests.frames import clinic, cohort, load
from tests.workflow.test_init import init  # noqa: F401


def loaded(path, text):
    path.write_text(text, "utf-8")
    (dataset,) = load_experiment(path).datasets
    return load_dataset(dataset.source, dataset.title).samples


def test_the_list_loads_the_same_data_and_a_deleted_line_is_gone(init, tmp_path):  # noqa: F811
    names = {"age": "*", "crp": 'a: "b" # c', "smoker": "010", "ward": "no", "glucose": "Glükose"}
    dataset, spec = init(clinic().rename(columns=names))
    lines = re.findall(r"^    - .*\n", spec, re.M)
    aucs = [float(re.search(r"AUC (.*)%", line)[1]) for line in lines]
    assert len(lines) == 5 and "Glükose" in lines[0] and aucs == sorted(aucs, reverse=True)
    same, before = loaded(tmp_path / "d.yaml", spec), dataset.samples
    assert np.array_equal(same.X, before.X) and (same.columns.names == before.columns.names).all()
    fewer = loaded(tmp_path / "d.yaml", spec.replace(lines[0], ""))
    assert fewer.columns.names.tolist() == ["*", 'a: "b" # c', "010", "no"]


def test_a_wide_table_has_no_list(init):  # noqa: F811
    assert "features:" not in init(cohort(200, 61))[1]


def test_the_aucs_are_weighted_and_have_no_direction():
    table, weights = cohort(200, signal=-0.8), np.linspace(0.1, 9, 200)
    dataset = load(table)
    outcome = Surveyed(
        **{x: getattr(dataset.outcome, x) for x in ("classes", "positive", "y")}, stands_for=weights
    )
    peer = [roc_auc_score(table.label, table[x], sample_weight=weights) for x in table.columns[:4]]
    ours = own_aucs(replace(dataset, outcome=outcome))
    np.testing.assert_allclose(ours, np.maximum(peer, np.subtract(1, peer)))


def test_several_classes_are_averaged():
    table = cohort(300).assign(label=np.resize(["a", "b", "c"], 300))
    table["f0"] += 2 * (table.label == "b")
    each = [roc_auc_score(table.label == x, table.f0) for x in "abc"]
    assert own_aucs(load(table))[0] == pytest.approx(np.mean([max(x, 1 - x) for x in each]))


def test_gaps_and_levels_count_but_many_levels_do_not():
    table, rng = cohort(400, signal=0), np.random.default_rng(1)
    marked = (table.label == "yes") & (rng.random(400) < 0.6)
    table["f0"] = table.f0.mask(marked)
    table["stage"] = np.where(marked, "b", rng.choice(["a", "c"], 400))
    table["town"] = rng.choice([a + b for a in "pqrstu" for b in "vwxyz"], 400)
    gaps, *_, stage, town = own_aucs(load(table))
    truth = roc_auc_score(table.label, marked)
    assert np.allclose([gaps, stage], truth, atol=0.04) and town < 0.57


def test_a_test_files_labels_have_no_say(tmp_path):
    cohort(100, seed=1, signal=0.5).to_csv(tmp_path / "test.csv", index=False)
    with_test = load(cohort(100), test=str(tmp_path / "test.csv"))
    np.testing.assert_array_equal(own_aucs(with_test), own_aucs(load(cohort(100))))
