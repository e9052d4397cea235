import json
from contextlib import suppress

import jsonschema
import pandas as pd
import pytest
import yaml
from hypothesis import given, settings
from hypothesis import strategies as st

from medbench.core.errors import SpecError
from medbench.spec.loading import load_experiment, shipped_configs
from medbench.spec.record import experiment_record
from medbench.spec.schema import spec_schema

FULL = """\
name: my_study
seed: 010
dataset:
  - colon
  - {name: liver, features: [age, ast], cv: {folds: 3}}
  - path: cohort.xlsx
    label: diagnosis
    positive: yes
    classes: {old: [2.10, null]}
    test: other.csv
reducer:
  - none
  - {as: ranked, steps: [rank, {name: anova, k: 2e2}]}
model:
  - {name: elm, as: classic, ridge: 1e-3, hidden: 30,
     per_dataset: {colon: {tune: {hidden: [20, 5]}}}}
  - {name: bp, row_span: no, tune: {hidden: {from: 2, to: 7, step: 2}}}
  - {name: bp, sweep: {rate: {from: 0.1, to: 0.3, step: 0.1}}}
  - {name: sklearn.ensemble.RandomForestClassifier, params: {class_weight: balanced}}
cv: {scheme: kfold, folds: 10, labelled: [0.1, 1]}
"""


@pytest.fixture
def load(tmp_path):
    def from_text(text, encoding="utf-8"):
        (tmp_path / "spec.yaml").write_text(text, encoding)
        return load_experiment(tmp_path / "spec.yaml")

    return from_text


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_a_full_spec_means_what_it_says(load, tmp_path, encoding):
    experiment = load(FULL, encoding)
    colon, liver, cohort = experiment.datasets
    assert (experiment.seed, colon.cv.folds, liver.cv.folds, liver.cv.labelled) == (
        10,
        10,
        3,
        (0.1, 1),
    )
    assert (cohort.source.positive, cohort.source.classes) == ("yes", {"old": ("2.10", "null")})
    assert cohort.source.test.path == tmp_path / "other.csv"
    assert colon.reducers[1].steps[1].options == {"k": 200}
    assert liver.models[0].step.options == {"hidden": 30, "ridge": 0.001}
    assert (colon.models[0].step.options, colon.models[0].step.tune) == (
        {"ridge": 0.001},
        {"hidden": [5, 20]},
    )
    assert (liver.models[1].step.options, liver.models[1].step.tune) == (
        {"row_span": False},
        {"hidden": [2, 4, 6]},
    )
    assert [x.label for x in liver.models[2:5]] == [f"bp (rate={x})" for x in (0.1, 0.2, 0.3)]
    assert liver.models[5].step.options == {"class_weight": "balanced"}
    assert json.loads(json.dumps(experiment_record(experiment)))["metric"] == "auc"


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("modle: elm", "Did you mean 'model'"),
        ("model: elmm", "Did you mean 'elm'"),
        ("model: {name: elm, hiden: 3}", "Did you mean 'hidden'"),
        ("model: {name: elm, activation: sigmod}", "Did you mean 'sigmoid'"),
        ("model: {name: elm, hidden: true}", "whole number ≥ 1"),
        ("model: {name: elm, hidden: 0}", "whole number ≥ 1"),
        ("model: {name: elm, ridge: 1e999}", "must be"),
        ("model: {name: elm, hidden: [1, 2]}", "`tune` or `sweep`"),
        ("model: {name: elm, hidden: 1, hidden: 2}", "repeated"),
        ("model: {name: elm, hidden: 1, tune: {hidden: [2]}}", "set twice"),
        ("model: {name: elm, tune: {hidden: {from: 1, to: 1e9}}}", "10,000"),
        ("model: {name: elm, per_dataset: {irsi: {hidden: 2}}}", "Did you mean 'iris'"),
        ("model: {name: elm, threshold: {}}", "takes one of"),
        ("model: [elm, elm]", "`as`"),
        ("model: os.system", "not a class with fit"),
        ("model: numpy.load", "not a class with fit"),
        ("model: {name: sklearn.svm.SVC, kernal: rbf}", "Did you mean 'kernel'"),
        ("model: !!python/name:os.system ''", "quotes"),
        ("model: {name: elm, as: [?]}", "put it in quotes"),
        ("name: >30", "put it in quotes"),
        ("name: ../elsewhere\nmodel: elm", "cannot be a path"),
        ("cv: {test_size: 0.3}\nmodel: elm", "scheme: holdout"),
        ("dataset: wine", "repeated"),
    ],
)
def test_a_mistake_gets_its_line_and_a_remedy(load, line, message):
    with pytest.raises(SpecError, match=r"spec\.yaml:2: ") as raised:
        load(f"dataset: iris\n{line}\n")
    assert message in str(raised.value)


def test_entries_of_one_name_are_told_apart_by_their_options(load):
    (study,) = load("dataset: iris\nmodel: [elm, {name: elm, hidden: 5}]").datasets
    assert [entry.label for entry in study.models] == ["elm", "elm (hidden=5)"]


def test_header_0_is_not_taken_for_false(load):
    # To pandas it is the first line, and to Python it equals false.
    with pytest.raises(SpecError, match="`header` is '0'"):
        load("dataset: {path: a.csv, header: 0}\nmodel: elm")


@pytest.mark.parametrize(("text", "value"), [("", None), ("~", None), ("None", "none")])
def test_only_the_word_none_waives_the_patient_and_the_follow_up(load, text, value):
    (study,) = load(f"dataset:\n path: a.csv\n group: {text}\n time: {text}\nmodel: elm").datasets
    assert study.source.group == study.source.time == value


def test_anchors_merge(load):
    text = "dataset: iris\nmodel: [&a {name: elm, hidden: 5}, {<<: *a, ridge: 0}]"
    assert load(text).datasets[0].models[1].step.options == {"hidden": 5, "ridge": 0}


@pytest.mark.parametrize(
    "text",
    [
        "a0: &a0 [x, x]\n" + "".join(f"a{i + 1}: &a{i + 1} [*a{i}, *a{i}]\n" for i in range(28)),
        "a: &a [*a]",
        "a: " + "[" * 5000,
        "#" * 1_000_001,
    ],
    ids=["aliases", "cycle", "nesting", "size"],
)
def test_a_spec_past_a_limit_is_refused(load, text):
    with pytest.raises(SpecError, match="limit"):
        load(text)


WORDS = sorted(set(FULL.replace(",", " ").split()))
PIECES = st.sampled_from(
    [*WORDS, *"{}[]:,&*!?\"'\t\n\0", "~", "-1", "nan", "loo", "\n  ", "steps:"]
)


@settings(max_examples=300)
@given(st.lists(st.tuples(st.sampled_from(WORDS), PIECES), min_size=1, max_size=2))
def test_a_mangled_spec_loads_or_gives_a_spec_error(tmp_path_factory, edits):
    text, path = FULL, tmp_path_factory.getbasetemp() / "mangled.yaml"
    for old, new in edits:
        text = text.replace(old, new, 1)
    path.write_text(text)
    with suppress(SpecError):
        assert load_experiment(path).datasets


def test_every_shipped_config_loads_and_fits_the_schema():
    validator = jsonschema.Draft202012Validator(json.loads(json.dumps(spec_schema())))
    for name, path in shipped_configs().items():
        assert load_experiment(name).datasets
        assert validator.is_valid(yaml.safe_load(path.read_text())), name
    assert not validator.is_valid({"dataset": "iris", "model": {"name": "elm", "hidden": 0}})


def test_a_pandas_index_or_series_is_a_list():
    names = pd.Index(["a", "b"])
    for drop in (names, names.to_series()):
        spec = {"dataset": {"name": "iris", "drop": drop}, "model": "knn"}
        assert load_experiment(spec).datasets[0].source.drop == ("a", "b")
