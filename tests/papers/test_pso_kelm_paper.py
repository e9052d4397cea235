from types import SimpleNamespace

import numpy as np
import pandas as pd
import pytest

from medbench.papers import pso_kelm
from medbench.papers.index import Index
from medbench.papers.lab import Lab
from medbench.papers.reproduce import reproduce_papers


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    out = tmp_path_factory.mktemp("pso_kelm")
    assert reproduce_papers("pso_kelm", out, quick=True, jobs=1, say=lambda line: None)
    return out


def stored(folder, spec):
    options = {"jobs": 1, "fresh": False, "progress": lambda done, total: None}
    return Lab(key="pso_kelm", folder=folder / "runs", quick=pso_kelm.PAPER.quick, **options).run(
        spec
    )


def test_every_item_and_claim_that_the_bundled_data_allow_is_made(folder):
    record = Index(folder, quick=True).record.papers["pso_kelm"]
    names = ["figure4", "figure5", *(f"table{number}" for number in range(2, 7))]
    assert sorted(record.items) == names
    assert set(pso_kelm.PAPER.items) == {"figure3", *names}
    assert set(record.claims) == set(pso_kelm.PAPER.claims)
    table = pd.read_csv(folder / "pso_kelm" / "table5.csv").set_index(["data", "method"])
    assert table["printed"]["colon", "PSO-KELM"] == 0.0049
    assert set(table["verdict"]) == {"inferred measure", "not in the paper"} and not record.counted


def test_the_curves_and_repeats_end_at_the_reported_accuracy(folder):
    for method in (*pso_kelm.METHODS, pso_kelm.ADDED):
        cell = stored(folder, "accuracy")["brain"].cell(method)
        accuracy = pytest.approx(cell.estimate("accuracy").value)
        assert pso_kelm.accuracy_by_iteration(cell)[:, -1].mean() == accuracy


def test_table5_is_the_deviation_of_the_drawn_curve(folder):
    colon = stored(folder, "accuracy")["colon"]
    staged = np.hstack([fit.staged for fit in colon.cell("ELM").fits])
    curve = (staged == colon.design.truth.codes).mean(axis=1)
    table = pd.read_csv(folder / "pso_kelm" / "table5.csv").set_index(["data", "method"])
    assert table["ours"]["colon", "ELM"] == pytest.approx(curve.std(ddof=1), rel=1e-5)


def test_the_timed_models_are_those_of_the_accuracy_tables(folder):
    scored, timed = (stored(folder, spec)["colon"] for spec in ("accuracy", "times"))
    assert len(timed.cells) == 8
    for cell in timed.cells:
        for fit, twin in zip(cell.fits, scored.cell(cell.cell.model.series).fits, strict=True):
            np.testing.assert_allclose(fit.scores, twin.scores, atol=1e-3)


def test_the_tests_of_steadiness_can_go_each_way(monkeypatch):
    def cell(spread):
        staged = (np.random.default_rng(0).random((12, 20)) < spread).astype(int)
        fits = [SimpleNamespace(staged=staged)] * 10
        return SimpleNamespace(label="", fits=fits, curves=np.tile([0, spread], (10, 3)))

    monkeypatch.setattr(pso_kelm, "accuracy_by_iteration", lambda cell: cell.curves)
    for test in (pso_kelm.settles, pso_kelm.varies_less):
        pairs = [(0.05, 0.5), (0.5, 0.05), (0.5, 0.5), (0, 0), (0.5, 0)]
        found = [test("", cell(ours), cell(theirs)).status for ours, theirs in pairs]
        assert found == ["holds", "does not hold", "undecided", "undecided", "does not hold"]
