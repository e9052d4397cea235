import sys
from pathlib import Path

import pandas as pd

from medbench.spec.loading import load_experiment
from tests.test_docs import blocks


def test_the_page_runs_as_written(cli, monkeypatch):
    method, from_python = blocks("new-method.md", "python")
    Path("shrunk.py").write_text(method, "utf-8")
    comparison, ablation, curve = blocks("new-method.md", "yaml")
    for text in (comparison, curve, *blocks("genes.md", "yaml"), ablation):
        Path("spec.yaml").write_text(text, "utf-8")
        assert load_experiment("spec.yaml").datasets
    assert cli("run", "spec.yaml", "--no-report", "--no-importance")[0] == 0
    aucs = pd.read_csv("results/spec/summary.csv").auc
    assert sorted((100 * aucs).round(1)) == [71.7, 82.9, 84.2]
    monkeypatch.syspath_prepend(Path.cwd())
    try:
        exec(from_python.replace("rival]})", "rival]}, report=False, jobs=1)"), names := {})
    finally:
        sys.modules.pop("shrunk", None)
    assert (names["results"].summary.auc > 0.95).all()
