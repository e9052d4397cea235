"""The `equation` model: its terms, its updates and its place in a study."""

import numpy as np
import pandas as pd
import pytest
import statsmodels.api as sm
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.special import expit

import medbench
from medbench.core.errors import FitError, MedbenchError
from medbench.core.formulas import quoted
from medbench.core.samples import Columns, Samples
from medbench.models.published.equation import PublishedEquation
from medbench.models.published.parsing import Names, parse
from tests.frames import clinic, entry

TABLE = clinic(200)
TERMS = {"glucose": 0.8, "age > 65": 0.5, "ward=east * log(crp)": 0.3}
SUMS = (
    0.8 * TABLE.glucose + 0.5 * (TABLE.age > 65) + 0.3 * (TABLE.ward == "east") * np.log(TABLE.crp)
)
MODEL = {"name": "equation", "intercept": -4.0, "terms": TERMS}
TIMED = TABLE.assign(days=np.random.default_rng(0).exponential(np.exp(5 - SUMS)).round(1) + 0.1)

NUMBERS = {
    "age": [40, 70, 65],
    "age group": [1, 2, 3],
    "BMI (kg/m²)": [20, 31, 25],
    "CD4+": [1, 4, 16],
    "Größe": [1.5, 2, 1],
    "年齢": [3, 2, 1],
    "2": [7, 8, 9],
    "max": [5, 6, 7],
}
LEVELS = {
    "sex": ("Female", "Male", "x"),
    "race": ("Black or African American", "III (severe)", "T1-2"),
    "shock": ("no", "Yes"),
    "killip": ("1", "2", "4"),
}
CODES = [[0, 0, 1, 2], [1, 1, 0, 0], [1, 2, 1, 1]]
NAMES = [*NUMBERS, *LEVELS]
ROWS = Samples(
    np.column_stack([*NUMBERS.values(), CODES]).astype(float),
    np.array([0, 1, 0]),
    2,
    Columns(np.array(NAMES), dict(enumerate(LEVELS.values(), len(NUMBERS)))),
)


def values_of(term):
    model = PublishedEquation(terms={term: 1.0}, intercept=0.0)
    model.columns = model.locate(NAMES)["columns"]
    kept = np.array([NAMES.index(x) for x in model.columns])
    data = Samples(ROWS.X[:, kept], ROWS.y, 2, ROWS.columns.take(kept))
    model.settle(data)
    return model.predictor(data)


@pytest.mark.parametrize(
    ("term", "expected"),
    [
        (" AGE ", [40, 70, 65]),
        ("age  group*age", [40, 140, 195]),
        ("age>65", [0, 1, 0]),
        ("40 < age ≤ 65", [0, 0, 1]),
        ("(age − 60)/10", [-2, 1, 0.5]),
        ("-age group^2", [-1, -4, -9]),
        ("age group² + 2**-1", [1.5, 4.5, 9.5]),
        ("bmi (kg/m²) >= 25", [0, 1, 1]),
        ("log2(CD4+) × Gro\u0308ße", [0, 4, 4]),
        ("LOG(cd4+, 4) + sqrt(CD4+) - 年齢", [-2, 1, 5]),
        ("2", [7, 8, 9]),
        ("2 * `2`", [14, 16, 18]),
        ("max(max, 6)", [6, 6, 7]),
        ("sex = male", [0, 1, 1]),
        ("sex != MALE", [1, 0, 0]),
        ("sex=male:age", [0, 70, 65]),
        ("age * sex=='male'", [0, 70, 65]),
        ("sex=male and age > 65 or age group=1", [1, 1, 0]),
        ("race=black or african american", [1, 0, 0]),
        ("(race=III (severe)) * age", [0, 70, 0]),
        ("max(race=T1-2, shock)", [1, 0, 1]),
        ("killip * (killip=2.0) + killip", [4, 1, 4]),
    ],
)
def test_terms_as_people_write_them(term, expected):
    assert values_of(term) == pytest.approx(expected)


@pytest.mark.parametrize(
    ("term", "message"),
    [
        ("log(agee)", "no column 'agee'. Did you mean 'age'"),
        ("age gruop > 2", "no column 'age gruop'. Did you mean 'age group'"),
        ("BMI (kg/m2)", r"Did you mean 'BMI \(kg/m²\)'"),
        ("sex=mael", "no level 'mael'. Did you mean 'Male'"),
        ("age group=7", "is never 7. It has 1, 2, 3"),
        ("age=old", "holds numbers"),
        ("sex", "name a level"),
        ("__import__('os').getcwd()", "never run as code"),
        ("age.__class__", "never run as code"),
        ("age; age", "never run as code"),
        ("shock * age > 65", "add brackets"),
        ("log(age", "closing bracket"),
        ("min(age)", "number of arguments"),
        ("3", "no column"),
        ("log(age - 50) > 1", "no finite value in 1 of the rows"),
        ("age^9^9^9", "no finite value"),
        ("(" * 30 + "age" + ")" * 30, "deeper than 20"),
        ("+".join(["age"] * 200), "more than 100 operations"),
        ("age" + " " * 1_000, "more than 1,000 characters"),
    ],
)
def test_a_wrong_term_is_explained(term, message):
    with pytest.raises(FitError, match=message):
        values_of(term)


@settings(max_examples=150, derandomize=True, deadline=None)
@given(st.lists(st.sampled_from([*NAMES, *"()*^-=<,`' 1", "log(", " or ", "male"]), max_size=8))
def test_any_text_is_a_term_or_a_clear_error(parts):
    try:
        assert np.isfinite(values_of("".join(parts))).all()
    except FitError as error:
        assert "term" in str(error)


@settings(max_examples=60, derandomize=True, deadline=None)
@given(st.text("ab1 `'(=*+é²", min_size=1).map(lambda x: " ".join(x.split())).filter(bool))
def test_any_name_and_level_can_be_quoted(name):
    tree = parse(f"({quoted(name)}={quoted(name)})*{quoted(name)}", Names([name]))
    assert tree == ("*", ("level", name, name), ("column", name))


def test_alone_it_is_tested_on_all_rows_as_the_same_risks_in_a_score_are(run):
    table = TABLE.assign(old=100 * expit(SUMS - 4))
    score = {"name": "score", "column": "old", "risk": "percent"}
    results = run(dataset=entry(table, features="smoker"), model=[MODEL, score], reducer="pca")
    assert len(results.folds) == 2
    for _, rows in results.predictions.groupby("model"):
        assert rows.sort_values("row").score_yes.to_numpy() == pytest.approx(expit(SUMS - 4))
    figures = results.summary[["auc", "auc_lo", "brier"]].to_numpy()
    assert figures[0] == pytest.approx(figures[1])


def test_updates_learn_from_the_training_rows_alone(run):
    model = MODEL | {"sweep": {"update": ["none", "intercept", "slope"]}}
    table = TABLE.assign(part=np.where(TABLE.index < 150, "train", "test"))
    results = run(dataset=entry(table, split="part"), model=model, cv={"scheme": "fixed"})
    y, sums, binomial = TABLE.label[:150] == "yes", SUMS[:150], sm.families.Binomial()
    shift = sm.GLM(y, np.ones(150), binomial, offset=sums).fit().params.iloc[0]
    intercept, slope = sm.GLM(y, sm.add_constant(sums), binomial).fit().params
    expected = np.array([SUMS - 4, SUMS + shift, intercept + slope * SUMS])[:, 150:]
    found = [x.score_yes for _, x in results.predictions.groupby("model", sort=False)]
    assert np.array(found) == pytest.approx(expit(expected), abs=1e-7)


def risks(tmp_path, table, model, new=None, **keys):
    medbench.fit({"dataset": entry(table, **keys), "model": model}, path := tmp_path / "a.model")
    return medbench.predict(path, table if new is None else new).score_yes.to_numpy()


def test_a_cox_equation_and_its_updates(tmp_path):
    model, keys = MODEL | {"baseline_survival": 0.8}, {"time": "days", "horizon": 1}
    assert risks(tmp_path, TIMED, model, **keys) == pytest.approx(1 - 0.8 ** np.exp(SUMS - 4))
    cox, alone = {"name": "cox", "penalty": "none"}, TIMED[["days", "label"]].assign(s=SUMS)
    refitted = risks(tmp_path, alone, cox, **keys)
    assert risks(tmp_path, TIMED, model | {"update": "slope"}, **keys) == pytest.approx(refitted)
    hazards = -np.log1p(-risks(tmp_path, TIMED, model | {"update": "intercept"}, **keys))
    at_risk = np.exp(SUMS.to_numpy()) @ (TIMED.days.to_numpy()[:, None] >= TIMED.days.to_numpy())
    breslow = (1 / at_risk)[(TIMED.label == "yes") & (TIMED.days <= 1)].sum()
    assert hazards == pytest.approx(breslow * np.exp(SUMS), rel=0.06)


@pytest.mark.parametrize("name", ["logistic", "cox"])
def test_typed_from_explain_it_gives_that_models_risks(tmp_path, name):
    table = TIMED.assign(both=TIMED.age * TIMED.smoker, crp=TIMED.crp.mask(TIMED.index % 9 == 0))
    keys = {"time": "days", "horizon": 1}
    fitted = {"name": name, "penalty": "none", "impute": "median"}
    expected = risks(tmp_path, table, fitted, **keys)
    rows = medbench.explain(tmp_path / "a.model", out=tmp_path / "why").terms.set_index("term")
    terms = rows.coefficient.rename({"both": "age * smoker"}).to_dict()
    model = {"name": "equation", "terms": terms, "if_missing": {"crp": rows.if_missing["crp"]}}
    constant = terms.pop("intercept")
    model |= {"baseline_survival": np.exp(-np.exp(constant))} if name == "cox" else {}
    model |= {"intercept": constant} if name == "logistic" else {}
    found = risks(tmp_path, table.drop(columns="both"), model, **keys)
    assert "crp=missing" in terms and found == pytest.approx(expected, abs=1e-9, rel=0)


def test_rows_with_a_gap_are_left_out_unless_its_value_is_stated(run):
    table = TABLE.assign(ward=TABLE.ward.mask(TABLE.index < 10))
    assert len(run(dataset=entry(table), model=MODEL).predictions) == 190
    rows = run(dataset=entry(table), model=MODEL | {"if_missing": {"Ward": "WEST"}}).predictions
    sums = 0.8 * TABLE.glucose + 0.5 * (TABLE.age > 65)
    assert rows.score_yes[:10].to_numpy() == pytest.approx(expit(sums - 4)[:10])


def test_a_level_of_few_patients_keeps_its_term(tmp_path):
    table = TABLE.assign(ward=["icu", "theatre", *TABLE.ward[2:]])
    model = {"name": "equation", "intercept": 0, "terms": {"ward=theatre": 1}}
    new = pd.DataFrame({"ward": ["icu", "theatre", "east"]})
    assert risks(tmp_path, table, model, new) == pytest.approx(expit([0, 1, 0]))


def test_as_the_reference_its_sum_is_one_predictor(run):
    def p_added(model, table):
        spec = {"model": [model | {"as": "old"}, "logistic"], "reference": "old"}
        return run(dataset=entry(table), cv={"folds": 2}, **spec).comparisons.p_added.dropna()

    table = TABLE[["smoker", "label"]]
    score = p_added({"name": "score", "column": "s"}, table.assign(s=SUMS))
    equation = p_added(MODEL, TABLE)
    assert equation.iloc[0] == pytest.approx(score.iloc[0]) and score.iloc[0] < 0.5


def test_it_is_validated_on_a_file_with_its_own_columns_only(tmp_path):
    risks(tmp_path, TABLE, MODEL | {"update": "slope"})
    later = clinic(150, seed=1).drop(columns="smoker")
    results = medbench.validate(tmp_path / "a.model", later, out=tmp_path / "later")
    expected = medbench.predict(tmp_path / "a.model", later).score_yes
    assert results.predictions.score_yes.tolist() == pytest.approx(expected.tolist())


@pytest.mark.parametrize(
    ("keys", "message"),
    [
        ({"intercept": None}, "an `intercept` or a `baseline_survival`"),
        ({"terms": {"label=yes": 1}}, "is the label"),
        ({"terms": {"age": 1, "AGE": 2}}, "are the same"),
        ({"terms": {"age": 1, "age=missing": 2}}, "Add `if_missing: {age: VALUE}`"),
        ({"if_missing": {"smoker": 0}}, "which no term reads"),
        ({"baseline_survival": 0.9, "update": "slope"}, "add the follow-up"),
        ({"scale": "standard"}, "own units"),
        ({"class_weight": "balanced"}, "is not fitted"),
    ],
)
def test_what_makes_no_sense_is_refused(run, keys, message):
    with pytest.raises(MedbenchError, match=message):
        run(dataset=entry(TABLE), model=MODEL | keys)
