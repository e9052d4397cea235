"""`validate` judges the kind of rows that `run` would, and never the training patients."""

import numpy as np
import pandas as pd
import pytest

import medbench
from medbench.core.errors import DataError
from medbench.core.samples import Samples
from medbench.data.overlap import is_nearly_training
from tests.frames import clinic, cohort, entry


def validated(tmp_path, frame, **keys):
    return medbench.validate(tmp_path / "m", frame, tmp_path / "v", report=False, **keys)


@pytest.mark.parametrize("make", [clinic, lambda n, seed=0: cohort(n, 600, seed=seed)])
def test_an_updated_export_of_the_training_file_is_no_new_cohort(tmp_path, make):
    training, new = make(300), make(300, seed=1)
    medbench.fit({"dataset": entry(training), "model": "knn"}, tmp_path / "m")
    for frame in (training[1:], pd.concat([training[5:], new[:25]], ignore_index=True)):
        with pytest.raises(DataError, match="most are the same patients"):
            validated(tmp_path, frame)
    assert len(validated(tmp_path, new).predictions) == 300
    forced = validated(tmp_path, training[1:], force=True).analysis.run.cohorts[0].findings
    assert any(x.level == "caveat" and "same patients" in x.message for x in forced)


def test_new_samples_of_the_same_population_are_not_taken_for_it(tmp_path):
    def draw(seed):
        frame = cohort(120, 8, seed=seed)
        return frame.assign(f4=frame.f3 + frame.f4 / 5, f5=np.exp(frame.f5), f6=(frame.f6 > 1) * 1)

    saved = medbench.fit({"dataset": entry(draw(0)), "model": "logistic"}, tmp_path / "m")
    for frame in map(draw, range(200)):
        data = Samples(
            frame.iloc[:, :8].to_numpy(), (frame.label == "yes").to_numpy() * 1, 2, saved.columns
        )
        found = is_nearly_training(data, saved.development.variables, saved.training, np.arange(8))
        assert found == frame.equals(draw(0))


def test_validate_asks_for_the_exclusion_that_training_had(tmp_path):
    training, later = (
        clinic(seed=x).assign(qc=np.where(np.arange(300) % 3, "ok", "botched")) for x in (0, 1)
    )
    dataset = entry(training, exclude={"qc": ["botched"]}, drop="qc")
    medbench.fit({"dataset": dataset, "model": "logistic"}, tmp_path / "m")
    assert b"botched" not in (tmp_path / "m").read_bytes()
    with pytest.raises(DataError, match="left out some rows by 'qc'"):
        validated(tmp_path, later)
    assert len(validated(tmp_path, later, exclude={"qc": ["botched"]}).predictions) == 200
    for frame in (later.drop(columns="qc"), later.assign(qc="ok")):
        assert len(validated(tmp_path, frame).predictions) == 300


def test_a_subgroup_that_only_the_test_file_has_keeps_its_name(run):
    later = clinic(seed=1).replace("north", "annexe")
    dataset = entry(clinic(), test={"path": later}, subgroups=["ward"], drop="ward")
    found = run(dataset=dataset, model="logistic", cv={"scheme": "fixed"}).subgroups
    assert dict(found[["level", "n"]].to_numpy()) == dict(later.ward.value_counts())


def test_new_wide_rows_are_new_though_their_classes_are_as_even_and_as_distinct(tmp_path):
    def draw(seed):
        y, rng = np.arange(120) % 2, np.random.default_rng(seed)
        shifts = np.random.default_rng(0).uniform(12, 15, 600)
        table = pd.DataFrame(rng.normal(shifts * y[:, None])).add_prefix("g")
        return table.assign(label=np.where(y, "yes", "no"))

    medbench.fit({"dataset": entry(draw(1), keep="*"), "model": "knn"}, tmp_path / "m")
    assert len(validated(tmp_path, draw(2)).predictions) == 120
