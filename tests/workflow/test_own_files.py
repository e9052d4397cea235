"""No command replaces a file that is not its own."""

import json

import numpy as np
import pytest
import yaml

import medbench
from medbench.core.errors import MedbenchError
from medbench.data.source import Source
from medbench.workflow.starter import write_starter
from tests.engine import spies
from tests.frames import cohort, entry

SPEC = {"dataset": entry(cohort(60, 2)), "model": "logistic"}
LATER = cohort(60, 2, seed=1)


@pytest.fixture
def model(tmp_path):
    medbench.fit(SPEC, tmp_path / "m.model")
    return tmp_path / "m.model"


def test_recalibration_replaces_only_an_earlier_copy_and_never_its_own_model(model, tmp_path):
    def recalibrate(source, target, rows=LATER):
        medbench.validate(source, rows, tmp_path / "v", recalibrate=target, report=False)

    (notes := tmp_path / "notes.txt").write_text("mine")
    medbench.fit(SPEC, other := tmp_path / "other.model")
    recalibrate(model, copy := tmp_path / "copy.model")
    for source, target in ((model, notes), (model, other), (copy, copy)):
        before = target.read_bytes()
        with pytest.raises(MedbenchError, match="another --recalibrate"):
            recalibrate(source, target, cohort(len(LATER), 2, seed=2))
        assert target.read_bytes() == before
    recalibrate(model, copy, cohort(len(LATER), 2, seed=2))
    assert copy.read_bytes() != before


def test_a_calculator_never_replaces_the_users_page(model, tmp_path):
    (page := tmp_path / "index.html").write_text("mine")
    with pytest.raises(MedbenchError, match="will not overwrite"):
        medbench.export(model, page)
    assert page.read_text() == "mine"
    with pytest.raises(MedbenchError, match="by its ending"):
        medbench.export(model, tmp_path / "calculator.txt")


def test_an_edited_explanation_is_kept(model, tmp_path):
    page = medbench.explain(model, out=tmp_path / "e").folder / "explanation.html"
    page.write_text("mine")
    with pytest.raises(MedbenchError, match="will not overwrite"):
        medbench.explain(model, out=tmp_path / "e")
    assert page.read_text() == "mine"


def test_a_run_stops_at_the_users_file_before_it_fits_anything(run, tmp_path):
    (tmp_path / "folds.csv").write_text("mine")
    spies.CALLS.clear()
    with pytest.raises(MedbenchError, match="will not overwrite"):
        run(tmp_path, **SPEC | {"model": spies.MODEL})
    assert not spies.CALLS and (tmp_path / "folds.csv").read_text() == "mine"


def test_a_validation_leaves_an_unfinished_runs_folder_alone(model, tmp_path):
    def interrupt(done, total):
        if done:
            raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        medbench.run(SPEC, tmp_path / "run", jobs=1, progress=interrupt)
    with pytest.raises(MedbenchError, match="holds a run's results"):
        medbench.validate(model, LATER, tmp_path / "run")


def test_init_keeps_an_existing_spec_and_asks_for_no_more_folds_than_patients(tmp_path):
    cohort(24).assign(who=np.arange(24) // 6).to_csv(tmp_path / "t.csv", index=False)
    source, path = Source(path=tmp_path / "t.csv", label="label", group="who"), tmp_path / "s.yaml"
    write_starter(source, path)
    spec = yaml.safe_load(path.read_text("utf-8"))
    assert (spec["cv"]["folds"], spec["repeats"]) == (4, 3)
    path.write_text("mine")
    with pytest.raises(MedbenchError, match="exists already"):
        write_starter(source, path)
    assert path.read_text() == "mine"


def test_the_record_of_a_run_has_the_scheme_and_the_preparation_that_it_used(run):
    results = run(
        dataset=entry(cohort(8), test={"path": cohort(seed=1)}), model="knn", prepare="plain"
    )
    (dataset,) = json.loads((results.folder / "run.json").read_text())["spec"]["dataset"]
    assert (dataset["cv"]["scheme"], dataset["cv"]["folds"]) == ("kfold", 8)
    assert not results.analysis.run.robust


def test_importance_is_of_the_cell_that_leads(run):
    models = [spies.MODEL | {"sign": -1}, "logistic"]
    results = run(**SPEC | {"model": models}, cv="holdout", importance=True)
    assert set(results.importance.model) == {"logistic"}
