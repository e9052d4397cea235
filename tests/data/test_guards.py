"""Codes are not measurements, and some columns are no predictors."""

import numpy as np
import pandas as pd
import pytest

import medbench
from benchmarks.checks.guards import is_stopped
from medbench.core.errors import DataError
from medbench.data.loading import load_dataset
from medbench.data.source import Source
from tests.frames import cohort, entry, load, settled, stop_of

RNG = np.random.default_rng(0)
TABLE = cohort(200)
ILL = (TABLE.label == "yes").to_numpy()
SOME = np.arange(200) % 25 == 3
AGES = RNG.integers(20, 90, 200)


def last(dataset):
    return dataset.samples.X[:, -1]


@pytest.mark.parametrize(
    ("values", "code"),
    [
        (AGES, -999),
        (AGES, 999),
        (AGES, -1),
        (AGES / 4, 99.9),
        (AGES % 2, 9),
        (AGES % 3, 77),
        (AGES - 50, -9999),
        (RNG.integers(100, 1500, 200), 999),
    ],
)
def test_a_code_stops_the_run_and_its_line_makes_a_gap(values, code):
    table = TABLE.assign(x=np.where(SOME, code, values))
    assert stop_of(table).fix == {"missing": {"x": (str(code),)}}
    np.testing.assert_array_equal(last(settled(table)), np.where(SOME, np.nan, values))
    assert last(load(table, keep="x"))[3] == code


@pytest.mark.parametrize(
    "values",
    [94 + AGES % 6, 97 + AGES % 5, AGES % 10, AGES % 20 - 10, AGES + 10, AGES % 3 - 1],
)
def test_real_nines_and_minus_ones_stay(values):
    np.testing.assert_array_equal(last(load(TABLE.assign(x=values))), values)


def test_a_code_is_found_anywhere_in_a_wide_or_tall_table():
    wide = cohort(30, 700)
    wide.loc[4, "f350"] = -999
    tall = cohort(30_000, 3)
    tall.loc[300, "f1"] = -999
    assert [list(stop_of(x).fix["missing"]) for x in (wide, tall)] == [["f350"], ["f1"]]


@pytest.mark.parametrize("keys", [{}, {"missing": -999}, {"missing": {"*": -999}}])
def test_a_code_in_the_label_must_be_named(keys):
    table = TABLE.assign(label=np.where(SOME, -999, ILL))
    assert stop_of(table, **keys).fix == {"missing": {"label": ("-999",)}}
    np.testing.assert_array_equal(settled(table, **keys).samples.y, np.where(SOME, -1, ILL))


def test_missing_for_one_column_reaches_no_other_and_reaches_new_rows(tmp_path):
    table = TABLE.assign(smoker=AGES % 2, insulin=np.where(SOME, 0, AGES))
    assert "leave 'smoker' with one value" in stop_of(table, missing=0).message
    X = settled(table, missing=0).samples.X
    assert np.isnan(X).sum(axis=0).tolist() == [0] * 5 + [SOME.sum()]
    spec = {"dataset": entry(table, missing={"insulin": 0}), "model": "logistic"}
    medbench.fit(spec, tmp_path / "m")
    coded, empty = (
        medbench.predict(tmp_path / "m", table.assign(insulin=x), force=True).score_yes
        for x in (0, np.nan)
    )
    np.testing.assert_array_equal(coded, empty)
    with pytest.raises(DataError, match="Did you mean 'insulin'"):
        load(table, missing={"insuline": 0})


def test_a_pile_of_zeros_qualifies_the_verdict():
    table = TABLE.assign(births=AGES % 12, insulin=np.where(SOME, 0, AGES))
    (caveat,) = load(table).findings
    assert (caveat.level, caveat.fix) == ("caveat", {"missing": {"insulin": ("0",)}})
    assert not load(table, keep="insulin").findings


@pytest.mark.parametrize("digits", [1, 3])
def test_two_decimal_marks_give_the_clean_numbers(tmp_path, digits):
    values = (2 + RNG.random(200)).round(digits)
    texts = pd.Series(values).map(f"{{:.{digits}f}}".format)
    path = tmp_path / "t.csv"
    TABLE.assign(x=texts.mask(SOME, texts.str.replace(".", ","))).to_csv(path, index=False)
    assert stop_of(path).fix == {"mixed_decimals": ("x",)}
    np.testing.assert_array_equal(last(settled(path)), values)


def test_genotypes_keep_their_case_when_only_some_occur():
    table = TABLE.assign(g=np.array(["Aa", "aa", "failed"])[AGES % 3])
    assert len(load(table).samples.columns.levels[4]) == 3
    assert len(load(table, exclude={"g": "aa"}).samples) == (AGES % 3 != 1).sum()
    tested = load(table, keep="g", test={"path": cohort(20, seed=1).assign(g="AA")})
    assert np.isnan(last(tested)[200:]).all()


DAYS = pd.Timestamp("2019-01-01") + pd.to_timedelta(RNG.integers(900, size=200), "D")
WORDS = ["".join(RNG.choice(list("abcdefg"), 7)) for _ in range(200)]
FOLLOW_UP = RNG.exponential(np.where(ILL, 300, 900)).round()


@pytest.mark.parametrize(
    ("name", "values"),
    [
        ("x", DAYS.strftime("%Y%m%d").astype(int)),
        ("x", DAYS.strftime("%d%m%Y").astype(int)),
        ("x", DAYS.strftime("%Y%m").astype(int)),
        ("visit_date", AGES + 43000),
        ("x", [f"{x}@example.org" for x in WORDS]),
        ("x", [f"+44 20 7946 0{x:03}" for x in range(200)]),
        ("Mobile", RNG.integers(10**9, 10**10, 200)),
        ("First name", np.array(WORDS)[AGES % 9]),
        ("x", WORDS),
        ("x", [f"seen today and sent to {WORDS[x]}" for x in np.arange(200) * (AGES < 35)]),
        ("x", np.where(ILL, "treated", "watched")),
        ("x", np.where(ILL, 1 + AGES % 4, 0)),
        ("x", np.where(ILL, RNG.random(200), np.nan)),
        ("x", np.where(ILL, 126 + 50 * RNG.random(200), 126 - 50 * RNG.random(200))),
        *((name, FOLLOW_UP) for name in ("time", "rfstime", "OS_MONTHS", "days_to_last_followup")),
        ("hospdead", ILL ^ (AGES < 35)),
    ],
)
def test_a_column_that_is_no_predictor_stops_the_run_until_dropped_or_kept(name, values):
    table = TABLE.assign(**{name: values})
    assert stop_of(table, time="none").fix == {"drop": (name,)}
    assert len(load(table, keep=name).samples.columns) == 5


@pytest.mark.parametrize(
    ("name", "values"),
    [
        *((name, FOLLOW_UP) for name in ("T3", "protime", "time_in_hospital", "surv2md1")),
        ("family history of sudden death", ILL ^ (AGES < 35)),
        ("smoking status", ILL ^ (AGES < 35)),
        ("drug_name", np.array(WORDS)[AGES % 9]),
        ("income", [f"{x}0000-{x}9999" for x in 1 + AGES % 8]),
        ("original_glcm_Id", RNG.random(200)),
    ],
)
def test_a_predictor_with_a_suggestive_name_stays(name, values):
    assert name in load(TABLE.assign(**{name: values})).samples.columns.names


def numbered(prefix, numbers):
    return cohort(len(numbers)).assign(x=[f"{prefix}{x:03}" for x in numbers])


@pytest.mark.parametrize("n_rows", [2_000, 6_000])
@pytest.mark.parametrize("skew", [0, 1])
def test_numbered_codes_on_many_rows_each_are_a_predictor(n_rows, skew):
    rng, shares = np.random.default_rng(0), 1 / np.arange(1, 401) ** skew
    codes = rng.choice(400, n_rows, p=shares / shares.sum())
    risks = rng.uniform(0.1, 0.7, 400)[codes]
    dataset = load(numbered("K", codes).assign(label=rng.random(n_rows) < risks))
    assert "x" in dataset.samples.columns.names and dataset.samples.groups is None


def test_numbered_patients_are_known_by_their_prefix_their_few_rows_or_their_order():
    visits, shuffled = np.arange(800) // 8, np.random.default_rng(0).permutation
    for prefix, who in [("PT-", shuffled(visits)), ("K", shuffled(800) // 2), ("K", visits)]:
        assert stop_of(numbered(prefix, who)).fix == {"group": "x"}
    table = numbered("K", who := shuffled(visits))
    assert stop_of(table.assign(label=shuffled(100)[who] % 2)).fix == {"group": "x"}


def test_with_few_positives_a_copy_or_a_severe_form_is_still_found():
    four = np.arange(200) < 4
    assert stop_of(TABLE.assign(label=four, x=four)).fix == {"drop": ("x",)}
    table = TABLE.assign(label=np.arange(200) < 36, x=np.arange(200) < 18)
    assert stop_of(table).fix == {"drop": ("x",)}
    assert load(table.assign(x=np.arange(200) < 70)).findings[0].level == "caveat"
    assert stop_of(TABLE.assign(label=AGES % 3, x=AGES % 3 > 0)).fix == {"drop": ("x",)}


def test_another_event_goes_with_the_follow_up_time():
    table = TABLE.assign(dtime=FOLLOW_UP, recur=ILL ^ (AGES < 35))
    assert len(settled(table).samples.columns) == 4


def test_wildcards_yield_to_an_exact_name():
    table = TABLE.assign(**{"f*": AGES, "age": AGES % 7})
    assert load(table, features="f*").samples.columns.names.tolist() == ["f*"]
    assert load(table, features="*", drop="F**").samples.columns.names.tolist() == ["age"]
    with pytest.raises(DataError, match="no column 'z"):
        load(table, drop="z*")


@pytest.mark.parametrize(
    ("ill", "well"),
    [
        ("ckd", "notckd"),
        ("Cardiac", "NonCardiac"),
        ("glaucoma", "normal"),
        ("abnormal", "normal"),
        ("non-survivor", "survivor"),
        ("M", "B"),
        ("Hepatitis B", "Healthy control"),
        ("recurrence-events", "no-recurrence-events"),
        ("relapsed", "disease-free"),
        ("1_yes", "0_no"),
        ("nodule", "Normal"),
        ("Demented", "Nondemented"),
    ],
)
def test_the_healthy_class_is_never_proposed_as_positive(ill, well):
    table = TABLE.assign(label=np.where(AGES < 70, ill, well))
    assert stop_of(table).fix == {"positive": ill}


def test_ordinary_tables_do_not_stop():
    assert not any(map(is_stopped, range(20)))


def test_subgroups_and_scores_are_read_as_features_are():
    table = TABLE.assign(Sex=np.where(AGES % 2, "f", "m"), age=np.where(SOME, -999, AGES))
    test = cohort(20, seed=1).assign(Sex="M", age=50)
    keys = {"subgroups": ["sex", {"age": [80, 65]}], "drop": ["Sex", "age"], "test": {"path": test}}
    extra = settled(table, **keys).extra
    assert extra.columns.names.tolist() == ["sex", "age"] and extra.columns.levels == {
        0: ("f", "m")
    }
    np.testing.assert_array_equal(extra.X[:200, 1], np.where(SOME, np.nan, AGES))
    assert (extra.X[200:] == [1, 50]).all()
    alone = load_dataset(Source(frame=TABLE, label="label", drop=("f*",), scores=("f1",)), "t")
    assert alone.samples.X.shape == (200, 0) and alone.extra.X[:, 0].tolist() == TABLE.f1.tolist()
