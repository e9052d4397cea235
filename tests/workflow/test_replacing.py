"""A command replaces only an earlier output of its own kind, for the same model and cohort."""

import pytest
import yaml

import medbench
from medbench.core.errors import MedbenchError
from medbench.storage import store
from medbench.storage.saved_model import load_model
from tests.frames import clinic, entry


@pytest.fixture(autouse=True)
def files(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for seed, name in enumerate("abc"):
        clinic(seed=seed).to_csv(f"{name}.csv", index=False)
    fit("a.csv", "m")


def spec(path, model="logistic"):
    return {"dataset": entry(path), "model": model, "cv": {"folds": 2}}


def fit(path, out, model="logistic"):
    return medbench.fit(spec(path, model), out)


def validate(model, path, out="v", **keys):
    return medbench.validate(model, path, out, report=False, **keys)


def run(spec, out="v"):
    return medbench.run(spec, out, jobs=1, report=False, importance=False)


def test_fit_loses_no_other_model(tmp_path):
    validate("m", "b.csv", recalibrate="copy")
    for path, out in (("a.csv", "copy"), ("b.csv", "m")):
        before = (tmp_path / out).read_bytes()
        with pytest.raises(MedbenchError, match="holds logistic, trained on a"):
            fit(path, out)
        assert (tmp_path / out).read_bytes() == before
    assert [x.code for x in fit("a.csv", "m").provenance.findings] == ["no_figures"]
    assert "now m.1." in fit("a.csv", "m", "elm").provenance.findings[-1].message
    assert [load_model(tmp_path / x).title[:3] for x in ("m", "m.1")] == ["elm", "log"]


def test_a_recalibrated_copy_replaces_only_itself():
    for _ in range(2):
        validate("m", "b.csv", recalibrate="copy")
    for path, out in (("c.csv", "copy"), ("b.csv", "m")):
        with pytest.raises(MedbenchError, match="another --recalibrate"):
            validate("m", path, "w", recalibrate=out)


def test_a_validation_is_replaced_only_by_itself():
    validate("m", "b.csv")
    fit("a.csv", "other", "elm")
    for attempt in (
        lambda: validate("m", "c.csv"),
        lambda: validate("other", "b.csv"),
        lambda: run(spec("b.csv")),
    ):
        with pytest.raises(MedbenchError, match="holds the validation of m on b"):
            attempt()
    assert validate("m", "b.csv").summary.dataset.item() == "b"


def test_a_run_is_replaced_by_its_own_spec_or_on_its_own_data(tmp_path):
    for name, path in (("first", "a.csv"), ("second", "a.csv"), ("second", "b.csv")):
        (tmp_path / f"{name}.yaml").write_text(yaml.dump(spec(path)))
        run(f"{name}.yaml")
    for attempt in (lambda: run("first.yaml"), lambda: validate("m", "b.csv")):
        with pytest.raises(MedbenchError, match="holds a run's results, on b"):
            attempt()


def test_a_calculator_is_replaced_only_by_that_of_the_same_model():
    fit("b.csv", "other")
    assert medbench.export("m", "form.html") == medbench.export("m", "form.html")
    with pytest.raises(MedbenchError, match="of another model"):
        medbench.export("other", "form.html")


def test_a_validation_that_dies_as_it_saves_can_be_finished(monkeypatch):
    def dying(value, encode=store.encode):
        if value.tag == "run":
            raise KeyboardInterrupt
        return encode(value)

    with monkeypatch.context() as patch:
        patch.setattr(store, "encode", dying)
        with pytest.raises(KeyboardInterrupt):
            validate("m", "b.csv")
    assert len(validate("m", "b.csv").predictions) == 300


def test_a_copy_that_is_recalibrated_again_remembers_both_cohorts():
    validate("m", "b.csv", recalibrate="once")
    validate("once", "c.csv", "w", recalibrate="twice")
    for path in ("b.csv", "c.csv"):
        with pytest.raises(MedbenchError, match="recalibrated on the rows"):
            validate("twice", path, "x")


def test_an_explanation_gains_patients_but_never_swaps_them():
    for data in (None, "b.csv", "b.csv"):
        medbench.explain("m", data, "why")
    with pytest.raises(MedbenchError, match="of other patients"):
        medbench.explain("m", "c.csv", "why")
