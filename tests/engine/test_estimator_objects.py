"""Estimator objects in a Python spec, and what else a plug-in is given or says."""

import json
import subprocess
import sys
import threading
import warnings

import numpy as np
import pytest
from sklearn.decomposition import PCA
from sklearn.ensemble import RandomForestClassifier
from sklearn.linear_model import LogisticRegression, SGDClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer

import medbench
from medbench.core.content import object_checksum
from medbench.core.errors import MedbenchError
from medbench.engine.plan import make_plan
from medbench.engine.workers import in_workers
from medbench.models import KNN
from medbench.spec.loading import load_experiment
from tests.helpers import catalogue

WINE = {"dataset": "wine", "cv": {"folds": 3}}


def scores(results):
    return results.predictions.filter(like="score_").to_numpy()


def test_an_object_is_the_same_as_its_name_and_options(run):
    named = {"name": "sklearn.ensemble.RandomForestClassifier", "n_estimators": 3}
    reducer = {"name": "sklearn.decomposition.PCA", "n_components": 4}
    expected = scores(run(**WINE, model=named, reducer=reducer))
    for model in (RandomForestClassifier(3), named | {"name": RandomForestClassifier}):
        assert (scores(run(**WINE, model=model, reducer=PCA(4))) == expected).all()


def test_an_earlier_fit_is_forgotten(run):
    data, model = catalogue("wine", "standard"), SGDClassifier(warm_start=True)
    expected = scores(run(**WINE, model=model))
    assert not hasattr(model, "coef_")
    assert (scores(run(**WINE, model=model.fit(data.X, data.y))) == expected).all()


def test_a_pipeline_is_tuned_named_recorded_and_rebuilt(run):
    first, second = (make_pipeline(PCA(k), LogisticRegression()) for k in (2, 3))
    tuned = {"name": first, "as": "tuned", "tune": {"logisticregression__C": [1e-6, 1]}}
    results = run(**WINE, model=[first, second, tuned])
    assert sum("pca__n_components=3" in name for name in results.summary.model) == 1
    recorded = json.loads((results.folder / "run.json").read_text())
    assert '"pca__n_components": 3' in json.dumps(recorded)
    assert medbench.rebuild(results.folder).summary.equals(results.summary)


def scaled_by(factor):
    return make_pipeline(FunctionTransformer(lambda X: X * factor), LogisticRegression())


def test_stored_fits_serve_only_the_same_content(run, tmp_path):
    first, again, other = (
        run(tmp_path / "out", **WINE, model=scaled_by(x)).folds for x in (1.0, 1.0, 0.01)
    )
    assert first.equals(again) and (first.fit_seconds != other.fit_seconds).all()


SCRIPT = """
import numpy as np
from medbench.core.content import object_checksum
POWER = {}
mean_ = (x for x in 'a global that shares a name with an attribute')
def bent(X):
    return np.abs(X) ** POWER
class Mine:
    def __init__(self):
        self.names = {{"a", "b", "c", "d"}}
    def fit(self, X, y):
        self.mean_ = [bent(row) for row in X]
print(object_checksum(Mine()))
"""


def test_a_script_s_class_is_known_by_its_code_in_any_process():
    def checksum(power):
        return subprocess.check_output([sys.executable, "-c", SCRIPT.format(power)])

    assert checksum(2) == checksum(2) != checksum(3)


def test_arrays_and_generators_count_by_content():
    assert object_checksum(np.arange(4)) != object_checksum(np.arange(4).reshape(2, 2))
    first, same, other = (object_checksum(np.random.RandomState(x)) for x in (0, 0, 1))
    assert first == same != other


def test_workers_get_the_object(run):
    spec = WINE | {"model": scaled_by(0.1)}
    done = {}
    for results in in_workers((jobs := make_plan(load_experiment(spec)).jobs), 2):
        done |= results
    theirs = np.vstack([done[job.task.models[0][0]].scores for job in jobs])
    np.testing.assert_allclose(np.sort(theirs, 0), np.sort(scores(run(**spec)), 0), atol=1e-6)


def test_only_a_built_in_method_s_object_can_be_saved(tmp_path):
    saved = medbench.fit(WINE | {"model": KNN(k=3)}, tmp_path / "knn.model")
    assert saved.pipeline.model.k == 3
    with pytest.raises(MedbenchError, match="cannot be saved safely"):
        medbench.fit(WINE | {"model": LogisticRegression()}, tmp_path / "other.model")


class Talker:
    def __init__(self, **options):
        self.options = options

    def fit(self, X, y):
        print(f"[Lib] [Warning] No further splits\n[Lib] [Info] {self.options}")
        print("[Lib] [Warning] Unknown parameter: max_dept")
        warnings.warn(
            f"[12:00:{len(X) % 60:02}] WARNING: a/b.cc:7: \nrat is not used\n", stacklevel=1
        )
        warnings.warn(f"{(y == -1).sum() > 0} that it got unlabelled rows", stacklevel=1)

    def predict(self, X):
        return np.zeros(len(X))


@pytest.mark.filterwarnings("default")
@pytest.mark.parametrize("unlabelled", [True, False])
def test_a_library_s_complaints_become_notes(run, unlabelled, capfd):
    model = {"name": Talker, "max_dept": 2, "unlabelled": unlabelled}
    folder = run(dataset="wine", cv={"folds": 3, "labelled": 0.5}, model=model).folder
    text = (folder / "summary.md").read_text()
    assert "Unknown parameter: max" in text and "rat is not used" in text
    assert f"{unlabelled} that it got" in text
    assert not any(x in text + capfd.readouterr().out for x in ("splits\n", "Info", "b.cc"))


def test_label_spreading_gets_the_unlabelled_rows(run):
    model = "sklearn.semi_supervised.LabelSpreading"
    summary = run(dataset="wine", cv={"folds": 3, "labelled": 0.05}, model=model).summary
    assert summary.accuracy[0] > 0.8


@pytest.mark.parametrize(
    ("model", "message"),
    [
        (PCA(), "has no `predict`"),
        (object(), "a name, or an estimator"),
        (Talker(lock=threading.Lock()), "cannot be copied"),
        ({"name": LogisticRegression(), "Cc": 1}, "no option 'Cc'"),
    ],
)
def test_what_is_no_model_is_refused(model, message):
    with pytest.raises(MedbenchError, match=message):
        load_experiment(WINE | {"model": model})
