"""What cannot be read safely is named, with its place and its remedy."""

import gzip
from contextlib import suppress

import numpy as np
import pytest
import yaml
from hypothesis import given, settings
from hypothesis import strategies as st

from medbench.core.errors import DataError
from medbench.data import limits
from medbench.data.checks.audit import audit
from medbench.data.source import Source
from medbench.workflow.starter import write_starter
from tests.frames import bundled, cohort, load


def with_column(tmp_path, values, name="x", **options):
    table = cohort(len(values)).assign(**{name: values})
    table.to_csv(path := tmp_path / "table.csv", index=False, **options)
    return path


def column(dataset):
    return dataset.samples.X[:, -1].tolist()


@pytest.mark.parametrize("odd", ["<0.5", "12 mg", "inf", "1_000", "2,5"])
def test_an_odd_cell_among_numbers_is_named(tmp_path, odd):
    path = with_column(tmp_path, [f"{x}.25" for x in range(20)] + [odd])
    with pytest.raises(DataError, match=r"Column 'x'.*line 22"):
        load(path)
    assert np.isnan(column(load(path, missing=odd))[-1])
    assert len(load(path, categorical="x").samples.columns.levels[4]) == 21


@pytest.mark.parametrize(
    "form",
    ["2021-03-{:02}", "{}.3.2021", "3/{}/21", "{} Mar 2021", "March {}, 2021", "2021年3月{}日"],
)
def test_dates_do_not_become_categories(tmp_path, form):
    with pytest.raises(DataError, match="'x' holds dates"):
        load(with_column(tmp_path, [form.format(day) for day in range(1, 21)]))


@pytest.mark.parametrize(
    ("values", "levels"),
    [
        (["1", "2", "3", "4a"], 4),
        ([">200", "None", "Norm", "NA"], 3),
        (["AA", "Aa", "aa", "aa"], 3),
    ],
)
def test_real_categories_stay(tmp_path, values, levels):
    assert len(load(with_column(tmp_path, values * 3)).samples.columns.levels[4]) == levels


def test_thousands_follow_the_files_decimal_mark(tmp_path):
    assert column(load(with_column(tmp_path, ["1,234", "12"]))) == [1234, 12]
    assert column(load(with_column(tmp_path, ["1.234", "12"], sep=";", decimal=","))) == [1234, 12]
    (path := tmp_path / "unclear.csv").write_text("x;label\n1,234;yes\n12;no\n")
    with pytest.raises(DataError, match="decimal mark is unclear"):
        load(path)
    assert column(load(path, decimal=",")) == [1.234, 12]


def test_a_missing_code_matches_however_it_is_written(tmp_path):
    assert np.isnan(
        column(load(with_column(tmp_path, ["-99.00", "-99", "3"]), missing=-99))[:2]
    ).all()


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("a,a,label\n1,2,yes\n3,4,no\n", "repeated headers: a"),
        ("a,label\n1,yes\na,label\n3,no\n", "header is repeated in line 3"),
        ("a,b,label\n1,2,yes\n3,no\n", "line 3 has 2"),
        ("a,b,label\n1,2,yes\n3,4,5,no\n1,2,no\n", "line 3 has 4"),
        ('a,label\n1,"yes\n2,no\n', "quote"),
        ("a,label\n1,yes\n2,Yes\n", "only the class"),
        ("a,label\n" + "".join(f"1,{x}.5\n" for x in range(30)), "looks like a measurement"),
        ("a,label\n1,ill\n2,well\n", '`positive: "ill"` or `positive: "well"`'),
        ("a,lable\n1,yes\n2,no\n", "Did you mean 'lable'"),
        ("a,b,label\nmg,kg,\n" + "1,2,yes\n3,4,no\n" * 3, "Line 2 looks like a second header"),
        ("a,b,label\n1,2,1\n3,4,0\nTotal,6,1\n", "Line 4 looks like a total"),
        ("a,b,label\n1,2,1\n3,4,0\n,,Source: registry\n", 'comment: "Source:"'),
        ("a,label\n", "no rows"),
        ("\n", "empty"),
    ],
)
def test_a_broken_table_says_how(tmp_path, text, message):
    (path := tmp_path / "table.csv").write_text(text)
    with pytest.raises(DataError, match=message):
        load(path)


def test_a_missing_code_is_a_real_label_and_a_real_patient():
    table = cohort().replace({"yes": 1, "no": 0}).assign(who=np.arange(60) // 2)
    assert load(table, missing=0, group="who").samples.class_counts().tolist() == [30, 30]


def test_labels_are_text(tmp_path):
    found = load(with_column(tmp_path, ["2.1", "2.10", "1", "1.0", " 1", ""], name="label"))
    assert found.classes == ("1", "2.1", "2.10") and found.samples.y.tolist() == [1, 2, 0, 0, 0, -1]
    assert "read as one value" in found.findings[0].message


def test_merging_excluding_and_sampling():
    glass = bundled("glass")
    windows = [name for name in set(glass.label) if "wind" in name]
    keys = {"classes": {"window": windows}, "exclude": {"label": "tableware"}}
    found = load(glass, **keys, sample=50)
    assert found.classes == ("containers", "headlamps", "window")
    assert found.samples.class_counts().tolist() == [3, 7, 40]
    np.testing.assert_array_equal(found.samples.X[:, 0], glass.RI[found.rows])
    with pytest.raises(DataError, match="Did you mean 'tableware'"):
        load(glass, exclude={"label": "tablware"})


def test_test_rows_must_be_new_patients_of_known_classes():
    train = cohort().assign(who=np.arange(60) // 2)
    with pytest.raises(DataError, match="both training and test rows"):
        load(train, group="who", test={"path": train[:4]})
    with pytest.raises(DataError, match=r"'maybe'.*training never saw"):
        load(cohort(), test={"path": cohort().replace("no", "maybe")})


RNG = np.random.default_rng(0)


@pytest.mark.parametrize(
    ("name", "values", "stops"),
    [
        ("", np.arange(200), True),
        ("n", RNG.permutation(200) + 1, True),
        ("who", np.arange(200) // 5 + 1, True),
        ("who", [f"P{x:03}" for x in RNG.integers(50, size=200)], True),
        ("patient_nbr", RNG.integers(10**8, size=40).repeat(5), True),
        ("LabID", RNG.integers(10**8, size=200), True),
        ("NHS No", RNG.integers(10**8, size=40).repeat(5), True),
        ("Unnamed: 0", RNG.permutation(900)[:200], True),
        ("c1", RNG.integers(10**6, size=200), True),
        ("admission_type_id", RNG.integers(12, size=200), False),
        ("BID", RNG.integers(10**6, size=200), False),
        ("platelet_number", RNG.integers(10**6, size=200), False),
        ("age", np.sort(RNG.integers(30, 60, size=200)), False),
    ],
)
def test_only_strong_evidence_of_an_id_stops_a_run(tmp_path, name, values, stops):
    path = with_column(tmp_path, list(values), name)
    if stops:
        with pytest.raises(DataError, match="looks like an id"):
            load(path)
    assert len(load(path, keep=[name or "column 6"] * stops).samples.columns) == 5


VISITS = cohort(100).assign(patient_id=np.arange(100) // 5 * 13, visit=np.arange(100) % 5)


@pytest.mark.parametrize(
    ("table", "keys", "message"),
    [
        (VISITS, {"features": "f0"}, 'group: "patient_id"'),
        (VISITS.set_index(["patient_id", "visit"]), {}, 'group: "patient_id"'),
        (VISITS.assign(patient_id=VISITS.patient_id[::5]), {"id": "patient_id"}, "fill it down"),
        (
            VISITS[::5],
            {"id": "patient_id", "test": {"path": VISITS[::5].assign(f0=VISITS.f0 + 0.01)}},
            "both training and test",
        ),
        (
            VISITS.assign(patient_id=VISITS.patient_id.map("{:05}".format)),
            {"group": "patient_id", "test": {"path": VISITS}},
            "both training and test",
        ),
    ],
)
def test_no_way_of_saving_a_patient_id_hides_it(table, keys, message):
    with pytest.raises(DataError, match=message):
        load(table, **keys)


def test_the_audit_notes_what_a_reviewer_would_ask():
    table = cohort(80, 6, signal=0.5)
    assert audit(load(table)) == []
    table.loc[1] = table.loc[0]
    table["therapy"], table.loc[5, "f1"] = (table.label == "yes") + 9 + table.f5 / 99, np.nan
    notes = " ".join(x.message for x in audit(load(table[:40], test={"path": table[40:]})))
    for expected in (
        "missing, most in f1",
        "resemble another: 1",
        "perfectly from therapy.",
    ):
        assert expected in notes


def test_limits_refuse_before_reading(tmp_path, monkeypatch):
    (path := tmp_path / "table.csv.gz").write_bytes(gzip.compress(b"1,2\n" * 10_000))
    for limit in ("MAX_CELLS", "MAX_BYTES"):
        monkeypatch.setattr(limits, limit, 5000)
        with pytest.raises(DataError, match="cells" if "CELLS" in limit else "unpacked"):
            load(path)


CELLS = st.sampled_from(
    ["", " ", "1", "2.5", "1,5", "yes", "no", "NA", '"', "label", "é", "1e999", "-", "\0"]
)


@settings(max_examples=300)
@given(
    st.lists(st.lists(CELLS, min_size=1, max_size=3), max_size=6),
    st.sampled_from(",;\t"),
    st.booleans(),
)
def test_any_text_loads_or_gives_a_data_error(tmp_path_factory, rows, separator, transpose):
    path = tmp_path_factory.getbasetemp() / "mangled.csv"
    path.write_text(
        "\n".join(map(separator.join, [["a", "label"], *rows, ["1", "yes"], ["2", "no"]]))
    )
    with suppress(DataError):
        found = load(path, transpose=transpose)
        assert isinstance(audit(found), list) and not np.isinf(found.samples.X).any()


@given(
    st.binary(max_size=200),
    st.sampled_from(
        ["csv", "xlsx", "arff", "mat", "rds", "npz", "parquet", "zip", "csv.gz", "xls"]
    ),
)
def test_any_bytes_give_a_data_error(tmp_path_factory, content, suffix):
    (path := tmp_path_factory.getbasetemp() / f"noise.{suffix}").write_bytes(content)
    with pytest.raises(DataError):
        load(path)


def test_full_width_letters_are_the_same_level():
    wards = np.resize(["A1", "B2", "\uff21\uff11", "A1", "C3"], 60)
    table = cohort().assign(ward=wards)
    assert load(table).samples.columns.levels == {4: ("A1", "B2", "C3")}
    assert len(load(table, exclude={"ward": ["a1"]}).rows) == 24


def test_a_full_stop_after_a_word_makes_no_level():
    table = cohort().assign(ward=np.resize(["north", "North.", "north", "south", "A1", "A1."], 60))
    assert load(table).samples.columns.levels == {4: ("A1", "A1.", "north", "south")}


def test_the_line_for_positive_quotes_any_class():
    table = cohort().replace({"label": {"yes": 'tumour "x"', "no": "normal"}})
    with pytest.raises(DataError) as error:
        load(table)
    assert yaml.safe_load(str(error.value).split("`")[1]) == {"positive": 'tumour "x"'}


def test_init_says_that_values_under_a_limit_are_no_gaps(tmp_path):
    table = cohort().assign(crp=["<1"] * 3 + [f"{x % 23 + 1}.5" for x in range(57)])
    table.to_csv(tmp_path / "t.csv", index=False)
    write_starter(Source(path=tmp_path / "t.csv", label="label"), tmp_path / "s.yaml")
    assert "limit of detection" in (tmp_path / "s.yaml").read_text(encoding="utf-8")


def test_a_test_file_gets_each_columns_own_missing_codes():
    train, test = cohort(60), cohort(30, seed=1)
    train.loc[[2, 5], "f1"] = test.loc[[3, 4], "f1"] = test.loc[7, "f2"] = 0.125
    dataset = load(train, test={"path": test}, missing={"f1": [0.125]})
    assert np.argwhere(np.isnan(dataset.samples.X)).tolist() == [[2, 1], [5, 1], [63, 1], [64, 1]]
