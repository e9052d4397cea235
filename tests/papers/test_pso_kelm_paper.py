import json
from types import SimpleNamespace

import numpy as np
import pandas as pd
import pytest

from medbench.papers import pso_kelm
from medbench.papers.lab import Lab
from medbench.papers.reproduce import reproduce_papers


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    out = tmp_path_factory.mktemp("pso_kelm")
    assert reproduce_papers("pso_kelm", out, quick=True, jobs=1, say=lambda line: None)
    return out


def stored(folder, spec):
    options = {"quick": True, "jobs": 1, "fresh": False, "progress": lambda done, total: None}
    return Lab(key="pso_kelm", folder=folder / "runs", **options).run(spec, pso_kelm.FEW)


def test_every_item_and_claim_that_the_bundled_data_allow_is_made(folder):
    index = json.loads((folder / "index.json").read_text("utf-8"))
    names = ["figure4", "figure5", *(f"table{number}" for number in range(2, 7))]
    assert sorted(index["items"]) == [f"pso_kelm/{name}" for name in names]
    assert set(pso_kelm.PAPER.items) == {"figure3", *names}
    assert set(index["claims"]) == set(pso_kelm.PAPER.claims)
    table = pd.read_csv(folder / "pso_kelm" / "table5.csv").set_index(["data", "method"])
    assert set(table["printed"]["colon"]["PSO-KELM"]) == {0.0049}


def test_the_curves_and_repeats_end_at_the_reported_accuracy(folder):
    for method in (*pso_kelm.METHODS, pso_kelm.ADDED):
        cell = stored(folder, "accuracy")["brain"].cell(method)
        accuracy = pytest.approx(cell.estimate("accuracy").value)
        assert pso_kelm.accuracy_by_iteration(cell)[-1] == accuracy
        assert pso_kelm.accuracy_by_repeat(cell).mean() == accuracy


def test_the_timed_models_are_those_of_the_accuracy_tables(folder):
    scored, timed = (stored(folder, spec)["colon"] for spec in ("accuracy", "times"))
    assert len(timed.cells) == 8
    for cell in timed.cells:
        errors = pso_kelm.squared_errors(scored.cell(cell.cell.model.series))
        np.testing.assert_allclose(pso_kelm.squared_errors(cell), errors, rtol=1e-4)


def test_the_tests_of_steadiness_can_go_each_way(monkeypatch):
    def cell(spread):
        staged = (np.random.default_rng(0).random((12, 20)) < spread).astype(int)
        fits = [SimpleNamespace(staged=staged)] * 10
        return SimpleNamespace(label="", fits=fits, repeats=np.linspace(0, spread, 10))

    monkeypatch.setattr(pso_kelm, "accuracy_by_repeat", lambda cell: cell.repeats)
    for test in (pso_kelm.settles, pso_kelm.varies_less):
        pairs = [(0.05, 0.5), (0.5, 0.05), (0.5, 0.5), (0, 0), (0.5, 0)]
        found = [test("", cell(ours), cell(theirs)).status for ours, theirs in pairs]
        assert found == ["holds", "does not hold", "undecided", "undecided", "does not hold"]
