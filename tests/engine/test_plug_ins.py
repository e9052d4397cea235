import json
import logging
import shutil
import sys

import pandas as pd
import pytest
from distributed import LocalCluster

import medbench
from medbench.core.beside import receive_sources, sources
from medbench.core.errors import DataError
from medbench.core.plugin_loading import Plugin, plugin_class
from medbench.models.plugin import PluginClassifier
from tests.helpers import blobs

SOURCE = """
import logging, os, sys
import numpy as np
__version__ = "1.2"

class Fixed:
    def __init__(self, n_jobs=-1, random_state=None, loss=np.mean, gap=float("nan")):
        self.n_jobs = n_jobs

    def fit(self, X, y):
        print("NOISE"), print("NOISE", file=sys.stderr), os.write(1, b"NOISE")
        logging.getLogger("mine").error("NOISE")
        assert self.n_jobs == 1

    def predict(self, X):
        from answer import ANSWER
        return np.full(len(X), ANSWER)
"""


def write_spec(folder, answer):
    folder.mkdir()
    (folder / "mine.py").write_text(SOURCE)
    (folder / "answer.py").write_text(f"ANSWER = {answer}")
    (folder / "spec.yaml").write_text("dataset: iris\nmodel: mine.Fixed\ncv: {folds: 3}")
    return folder / "spec.yaml"


def predicted(spec, out, **options):
    folder = medbench.run(spec, out, report=False, **options).folder
    (name,) = set(pd.read_csv(folder / "predictions.csv").predicted)
    return name


def test_each_spec_finds_its_own_module_quietly_and_leaves_no_trace(tmp_path, capfd, caplog):
    path = list(sys.path)
    names = [predicted(write_spec(tmp_path / x, x), tmp_path / f"out{x}", jobs=1) for x in "01"]
    assert names[0] != names[1]
    assert sys.path == path and not {"mine", "answer"} & set(sys.modules)
    assert "NOISE" not in "".join(capfd.readouterr()) + caplog.text
    assert not logging.root.manager.disable and not list(tmp_path.rglob("__pycache__"))
    record = (tmp_path / "out0/run.json").read_text()
    assert '"n_jobs": 1' in record and '"1.2"' in record and str(tmp_path) not in record


def test_workers_find_it_too(tmp_path):
    spec = write_spec(tmp_path / "study", 2)
    expected = predicted(spec, tmp_path / "one", jobs=1)
    assert predicted(spec, tmp_path / "two", jobs=2) == expected
    shape = {"n_workers": 1, "host": "127.0.0.1", "dashboard_address": None}
    with LocalCluster(**shape, local_directory=tmp_path) as machines:
        assert predicted(spec, tmp_path / "dask", dask=machines.scheduler_address) == expected


def test_a_worker_without_the_folder_uses_the_sources_that_it_was_sent(tmp_path):
    folder = str(write_spec(tmp_path / "study", 2).parent)
    receive_sources(folder, sources("mine.Fixed", folder))
    shutil.rmtree(folder)
    assert plugin_class("mine.Fixed", folder=folder).__name__ == "Fixed"


def test_the_record_is_json_and_holds_the_defaults(tmp_path):
    folder = str(write_spec(tmp_path / "study", 0).parent)
    plugin = Plugin(dotted="mine.Fixed", options={"n_jobs": 4}, folder=folder)
    options, version = plugin.record()
    assert json.loads(json.dumps(options, allow_nan=False)) == options and version == "1.2"
    assert (options["n_jobs"], options["loss"], options["gap"]) == (4, "numpy.mean", "nan")
    assert plugin.build().n_jobs == 4
    tree = Plugin(dotted="sklearn.tree.DecisionTreeClassifier", options={})
    assert tree.record().options["criterion"] == "gini"


@pytest.mark.parametrize(
    ("dotted", "options", "scores"),
    [
        ("sklearn.svm.SVC", {}, True),
        ("sklearn.svm.SVC", {"decision_function_shape": "ovo"}, False),
        ("sklearn.tree.DecisionTreeClassifier", {}, True),
        ("mine.Fixed", {}, False),
    ],
)
def test_a_plug_in_without_scores_says_so(tmp_path, dotted, options, scores):
    folder = str(write_spec(tmp_path / "study", 0).parent)
    X, y = blobs(classes=3)
    model = PluginClassifier(dotted=dotted, options=options, folder=folder).fit(X, y)
    assert model.gives_scores == scores and model.class_scores(X).shape == (60, 3)


def test_an_unknown_column_stops_the_run_before_any_fit(run):
    with pytest.raises(DataError, match="no feature matches 'agee'"):
        run(dataset="diabetes", model="knn", reducer={"name": "columns", "use": ["agee"]})
