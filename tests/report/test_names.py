"""A dataset's `names` and `units`, from the spec or the file to a run and a saved model."""

import numpy as np
import pandas as pd
import pyreadstat
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import medbench
from medbench.core.errors import DataError
from medbench.core.glossary import Glossary
from medbench.data.loading import load_dataset
from medbench.data.source import Source
from medbench.storage.saved_model import load_model

WORDS = Glossary(
    names={"sbp": "Systolic pressure", "sex": "Sex", "sex=1": "male", "dead": "Death"},
    units={"sbp": "mmHg", "crp": "mg/L"},
    outcome="dead",
)


def patients(n=80):
    rng = np.random.default_rng(0)
    columns = {"sbp": rng.normal(130, 15, n).round(1), "age": rng.normal(60, 9, n).round(1)}
    return pd.DataFrame(columns | {"sex": rng.integers(2, size=n), "dead": np.arange(n) % 2})


def glossary(**keys):
    return load_dataset(Source(frame=patients(), label="dead", **keys), "").glossary


@pytest.mark.parametrize(
    ("term", "shown"),
    [
        ("sbp", "Systolic pressure (mmHg)"),
        ("sbp''", "Systolic pressure'' (mmHg)"),
        ("log2(sbp)", "log2(Systolic pressure)"),
        ("sbp > 140", "Systolic pressure > 140"),
        ("sbp=missing", "Systolic pressure: missing"),
        ("sex=1", "Sex: male"),
        ("crp", "crp (mg/L)"),
        ("sbp at night", "sbp at night"),
        ("BMI>=30", "BMI>=30"),
    ],
)
def test_terms_in_words(term, shown):
    assert WORDS.with_unit(term) == shown


@settings(derandomize=True, max_examples=50)
@given(st.text(min_size=1), st.text(min_size=1))
def test_any_column_takes_its_name(column, name):
    assert Glossary(names={column: name}).name(column) == name
    assert Glossary().with_unit(column) == column


def test_classes_stand_alone():
    assert WORDS.classes(("0", "1")) == WORDS.classes(("No", "Yes")) == ("Death: no", "Death: yes")
    assert WORDS.classes(("1", "2", "3"))[2] == "Death: 3"
    assert WORDS.classes(("alive", "died")) == ("alive", "died")
    assert glossary(names={"dead=1": "Died"}).classes(("0", "1")) == ("dead: no", "Died")


def test_keys_are_read_as_typed():
    words = glossary(names={" SBP": "Pressure", "Sex = 1.0": "male"}, units={"a*": "years"})
    assert [words.with_unit(x) for x in ("sbp", "sex=1", "age")] == [
        "Pressure",
        "sex: male",
        "age (years)",
    ]


@pytest.mark.parametrize(
    ("keys", "message"),
    [
        ({"names": {"spb": "x"}}, r"no column 'spb' \(`names`\).*sbp"),
        ({"units": {"agee": "x"}}, r"no column 'agee' \(`units`\).*age"),
        ({"names": {"sex=3": "x"}}, "'3', which column 'sex' never holds"),
    ],
)
def test_a_misspelling_is_refused(keys, message):
    with pytest.raises(DataError, match=message):
        glossary(**keys)


def test_variable_labels_are_the_default_and_reach_a_saved_model(tmp_path):
    labels = ["Systolic pressure", "Age at entry", None, "Death"]
    pyreadstat.write_sav(patients(), path := tmp_path / "a.sav", column_labels=labels)
    dataset = {"path": str(path), "label": "dead", "names": {"age": "Age"}, "units": {"age": "y"}}
    medbench.fit({"dataset": dataset, "model": "logistic"}, tmp_path / "a.model")
    words = load_model(tmp_path / "a.model").glossary
    assert [*map(words.with_unit, ("sbp", "age", "sex"))] == ["Systolic pressure", "Age (y)", "sex"]


def test_the_methods_name_the_columns_that_the_reducer_took(run):
    table = patients().rename(columns={"sbp": "crp[a]", "age": "crpa"})
    reducer = {"name": "columns", "use": ["crp[a]"]}
    results = run(dataset={"path": table, "label": "dead"}, reducer=reducer, model="logistic")
    methods = (results.folder / "summary.md").read_text("utf-8")
    (sentence,) = [x for x in methods.split(". ") if x.startswith("Its input was")]
    assert "crp\\[a\\]" in sentence and "crpa" not in sentence
