import math
import tarfile
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import medbench
from medbench.explaining.additive import additive_form
from medbench.explaining.terms import terms_sheet
from medbench.storage.saved_model import load_model
from tests.explaining.cohort import MARKUP, new_patients, patients, saved_model

PLAIN = {"name": "logistic", "penalty": "none", "splines": ["age"]}


def terms_of(path):
    """As `explain` writes them, without waiting for its figures."""
    return terms_sheet(additive_form(load_model(path))).frame()


def by_hand(terms, patient):
    """Each class's risk, as the manual says to work it out."""
    log_odds = dict.fromkeys(terms["class"], 0.0)
    for term in terms.to_dict("records"):
        x = patient.get(term["feature"])
        if term["kind"] == "intercept":
            value = 1
        elif pd.isna(x):
            value = term["if_missing"]
        elif term["kind"] == "missing":
            value = 0
        elif term["kind"] in ("level", "reference"):
            value = str(x) == term["level"]
        else:
            value = eval(term["formula"].replace("^", "**"), {"x": x, "log": math.log})
        log_odds[term["class"]] += term["coefficient"] * value
    total = 1 + sum(map(math.exp, log_odds.values()))
    return {f"score_{name}": math.exp(s) / total for name, s in log_odds.items()}


def assert_gives_the_risk(terms, path, new):
    worked = pd.DataFrame([by_hand(terms, patient) for patient in new.to_dict("records")])
    assert np.allclose(worked, medbench.predict(path, new)[worked.columns], rtol=0, atol=1e-8)


def test_the_written_terms_match_statsmodels_and_give_the_risk(cli, tmp_path):
    from statsmodels.api import Logit

    frame = patients().dropna()
    path = saved_model(tmp_path, frame, PLAIN)
    status, printed = cli("explain", path, "--out", "why")
    assert status == 0 and "north v. " in printed, printed
    terms = pd.read_csv("why/terms.csv")
    assert list(terms.columns[:5]) == ["term", "coefficient", "odds_ratio", "lo", "hi"]
    assert f"–{terms.hi[terms.term == 'ward=north'].item():.2f})" in printed
    assert_gives_the_risk(terms, path, new_patients())
    design = frame.select_dtypes("number").assign(intercept=1.0)
    for name in terms.term[terms.kind == "level"]:
        design[name] = 1.0 * (frame[name.partition("=")[0]] == name.partition("=")[2])
    t = np.quantile(frame.age, [0.05, 0.35, 0.65, 0.95])
    cubes = np.maximum(frame.age.to_numpy()[:, None] - t, 0) ** 3 / (t[3] - t[0]) ** 2
    for j, name in enumerate(["age'", "age''"]):
        tail = cubes[:, 3] * (t[2] - t[j]) - cubes[:, 2] * (t[3] - t[j])
        design[name] = cubes[:, j] + tail / (t[3] - t[2])
    peer = Logit(1.0 * (frame.state == "ill"), design).fit(disp=False, tol=1e-12)
    ours = terms[terms.kind != "reference"].set_index("term").loc[design.columns]
    assert len(ours) == len(terms) - 2
    assert np.allclose(ours.coefficient, peer.params, rtol=0, atol=1e-6)
    assert np.allclose(np.log(ours[["lo", "hi"]]), peer.conf_int(), rtol=0, atol=1e-6)
    assert MARKUP not in Path("why/explanation.html").read_text("utf-8")


@pytest.mark.parametrize(
    ("model", "reducer", "has_intervals"),
    [
        (PLAIN | {"class_weight": "balanced"}, "log2", True),
        (PLAIN | {"calibrate": True}, None, False),
        ({"name": "logistic", "penalty": "none"}, {"name": "anova", "k": 4}, False),
        ({"name": "logistic", "scale": "unit"}, None, False),
        ("logistic", {"name": "pca", "k": 4}, False),
        (
            {"name": "lasso", "threshold": 0.2},
            {"steps": ["log2", {"name": "relieff", "k": 5}]},
            False,
        ),
    ],
)
def test_every_step_is_in_the_equation(tmp_path, model, reducer, has_intervals):
    frame = patients()
    frame.loc[0, "crp"] = 5_000
    terms = terms_of(path := saved_model(tmp_path, frame, model, reducer, keep=["crp"]))
    assert set(terms["class"]) == {"ill"} and terms.lo.notna().any() == has_intervals
    assert_gives_the_risk(terms, path, new_patients())


@pytest.mark.parametrize("model", [PLAIN, "lasso"])
def test_three_classes_have_two_equations(tmp_path, model):
    path = saved_model(tmp_path, patients(classes=("none", "mild", "bad")), model)
    assert terms_of(path)["class"].nunique() == 2
    assert_gives_the_risk(terms_of(path), path, new_patients())


def test_selection_beside_always_gets_no_intervals(tmp_path):
    model, reducer = {"name": "logistic", "penalty": "none"}, {"name": "anova", "k": 2}
    terms = terms_of(path := saved_model(tmp_path, patients(), model, reducer, always=["grade"]))
    assert "grade" in set(terms.term) and terms.lo.isna().all()
    assert_gives_the_risk(terms, path, new_patients())


def test_separation_is_named_and_gets_no_interval(cli, tmp_path):
    frame = patients().dropna()
    frame.loc[frame.index[frame.state == "ill"][:6], "ward"] = "west"
    path = saved_model(tmp_path, frame, {"name": "logistic", "penalty": "none"})
    assert "separation by ward=west" in cli("explain", path, "--out", "why")[1]
    terms = pd.read_csv("why/terms.csv", index_col="term")
    assert np.isnan(terms.lo["ward=west"]) and terms.lo["age"] > 0


def test_format_1_models_get_what_they_hold(tmp_path):
    with tarfile.open(Path(__file__).parents[1] / "formats/store1-model1.tar.xz") as archive:
        archive.extractall(tmp_path, filter="data")
    rows, path = pd.read_csv(tmp_path / "rows.csv"), tmp_path / "logistic.model"
    assert_gives_the_risk(terms_of(path), path, rows)
    assert [x.code for x in medbench.export(path, tmp_path / "old.html")] == ["no_summary"]
    old = medbench.explain(tmp_path / "fmnn.model", rows[:5], tmp_path / "why")
    assert "in_units" in old.rules and "train_support" not in old.rules
    parts = old.contributions.loc[:, "baseline":]
    assert np.allclose(parts.iloc[:, :-1].sum(axis=1), parts.score)
