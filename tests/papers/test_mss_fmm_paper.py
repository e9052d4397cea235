import numpy as np
import pandas as pd

import medbench
from medbench.core.samples import UNLABELLED
from medbench.models import MODELS
from medbench.papers.index import Index
from medbench.papers.mss_fmm import PAPER
from medbench.papers.reproduce import reproduce_papers
from medbench.papers.transductive import transductive
from medbench.spec.loading import load_experiment
from tests.helpers import catalogue


def test_a_quick_run_sets_each_cell_beside_its_own_printed_value(tmp_path):
    assert reproduce_papers("mss_fmm", tmp_path, quick=True, jobs=1, say=lambda line: None)
    record = Index(tmp_path, quick=True).record.papers["mss_fmm"]
    names = [f"table{number}" for number in range(1, 7)]
    # Figure 3 is of flame, which is a download.
    assert set(PAPER.items) == {*names, "figure3"}
    assert sorted(record.items) == names
    assert set(record.claims) == set(PAPER.claims)

    tables = {name: pd.read_csv(tmp_path / "mss_fmm" / f"{name}.csv") for name in names}
    by_share = tables["table3"].set_index(["method", "labels"])["printed"]
    assert (by_share["GFMM", "10%"], by_share["MSS-FMM (pruned)", "20%"]) == (71.5, 92.2)
    boxes = (
        tables["table2"]
        .query("measure == 'boxes' and `test rows` == 'held out'")
        .groupby("method")["ours"]
    )
    assert boxes.max()["MSS-FMM (pruned)"] < boxes.max()["MSS-FMM"]
    for name in "table5", "table6":
        assert set(tables[name]["verdict"]) == {"stand-in data"}
    assert set(tables["table6"]["ours"][1:]) == {"cirrhosis", "no_cirrhosis"}


def test_clustering_adds_the_test_rows_to_the_same_fit_without_their_labels(tmp_path, monkeypatch):
    seen, fit = [], MODELS["mss_fmm"].fit_samples

    def spy(model, data):
        seen.append(data.y)
        return fit(model, data)

    monkeypatch.setattr(MODELS["mss_fmm"], "fit_samples", spy)
    spec = tmp_path / "spec.yaml"
    spec.write_text("{dataset: iris, model: mss_fmm, cv: {folds: 3, labelled: 0.2}, repeats: 1}")
    (cohort,) = medbench.run(spec, tmp_path / "out", jobs=1, report=False).analysis.cohorts
    held_out = [y for y in seen if len(y) == 100][:3]
    seen.clear()
    transductive(load_experiment(spec), catalogue("iris"), cohort, cohort.cell("mss_fmm"))
    for split, y, usual in zip(cohort.record.splits, seen, held_out, strict=True):
        assert (y[split.test] == UNLABELLED).all()
        np.testing.assert_array_equal(np.delete(y, split.test), usual)
