import numpy as np
import pandas as pd
import pytest

import medbench
from medbench.explaining.additive import additive_form
from medbench.explaining.nomogram import rulers_of
from medbench.explaining.points import NoPoints, Score
from medbench.storage.saved_model import load_model
from tests.explaining.cohort import (
    FOLLOW_UP,
    MARKUP,
    PUBLISHED,
    followed,
    patients,
    saved_model,
    total_points,
)

BENT = {"name": "logistic", "splines": ["age"]}


def score_of(path):
    return Score(additive_form(load_model(path)))


@pytest.mark.parametrize(
    ("model", "reducer", "keys"),
    [
        (BENT, None, {}),
        ("lasso", {"name": "columns", "use": ["age", "crp", "ward"]}, {"prevalence": 0.1}),
        ({"name": "cox", "splines": ["age"]}, None, FOLLOW_UP),
        (PUBLISHED, None, {}),
    ],
)
def test_the_tables_alone_give_nearly_the_models_risk(tmp_path, model, reducer, keys):
    frame = followed(patients(1000)) if "time" in keys else patients(1000)
    score = score_of(path := saved_model(tmp_path, frame, model, reducer, **keys))
    points, by_total = (x.frame() for x in score.sheets().values())
    assert points.points.dtype.kind == "i" and points.groupby("feature").points.min().eq(0).all()
    read = by_total.set_index("points").loc[total_points(points, frame)].reset_index()
    risks = medbench.predict(path, frame).score_ill
    changes = (read.risk - risks).abs()
    assert np.corrcoef(read.risk, risks)[0, 1] > 0.9 and abs((read.risk - risks).mean()) < 0.01
    assert changes.max() <= score.greatest_change(central=False)
    assert changes.quantile(0.95) == pytest.approx(np.quantile(score.changes, 0.95), rel=0.3)
    numbers = frame.select_dtypes("number")
    outer = (numbers < numbers.quantile(0.015)) | (numbers > numbers.quantile(0.985))
    central = ~outer.any(axis=1)
    assert risks.between(read.lowest_risk - 1e-4, read.highest_risk + 1e-4)[central].all()


def test_a_published_score_of_steps_comes_back_as_it_was(tmp_path):
    terms = {"age > 65": 0.5, "40 >= crp": -1.0, "sex=M": 1.5}
    model = {"name": "equation", "intercept": -2, "terms": terms, "if_missing": {"crp": 50}}
    score = score_of(saved_model(tmp_path, patients(), model))
    assert {x.band: x.points for item in score.items for x in score.lines(item)} == {
        "65 or less": 0,
        "over 65": 1,
        "40 or less": 0,
        "over 40": 2,
        "missing": 2,
        "F": 0,
        "M": 3,
    }
    assert score.greatest_change(central=False) < 1e-12


def test_the_nomograms_rulers_give_the_models_risk(tmp_path):
    frame = patients()[["age", "crp", "sex", "state"]]
    score = score_of(path := saved_model(tmp_path, frame, BENT))
    rulers = [ruler for item in score.items for ruler in rulers_of(score, item)]
    assert [x.name.split()[0] for x in rulers] == ["age", "age", "crp", "sex"]
    for age in rulers[:2]:
        marks = [age.ticks[0], rulers[2].ticks[-1], rulers[3].ticks[-1]]
        patient = pd.DataFrame([[x[1] for x in marks]], columns=["age", "crp", "sex"])
        risk = score.risk(np.array([score.origin + score.unit * sum(x[0] for x in marks)]))
        assert risk == pytest.approx(medbench.predict(path, patient).score_ill, abs=1e-6)


def test_explain_writes_decades_of_age_and_a_page_of_plain_text(tmp_path):
    path = saved_model(tmp_path, patients(), BENT, units={"age": "years"})
    explained = medbench.explain(path, out=tmp_path / "why")
    assert set(explained.points.query("feature == 'age'").high) <= {*range(30, 100, 10), np.inf}
    assert {"points_risk.csv", "equation.yaml", "figures/nomogram.pdf"} <= set(explained.files)
    page = (tmp_path / "why/points.html").read_text("utf-8")
    assert "age (years)" in page and "<img alt" in page and MARKUP not in page


def test_predictors_that_cancel_out_get_no_points(tmp_path):
    frame = patients().assign(twin=lambda x: x.age + np.random.default_rng(0).normal(0, 0.1, 400))
    model = {"name": "equation", "intercept": 0, "terms": {"age": 9, "twin": -9}}
    with pytest.raises(NoPoints, match="repeat each other"):
        score_of(saved_model(tmp_path, frame, model))


def test_several_classes_have_no_points(tmp_path):
    with pytest.raises(NoPoints, match="two classes"):
        score_of(saved_model(tmp_path, patients(classes=("a", "b", "c")), "logistic"))
