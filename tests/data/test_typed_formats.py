"""What each format says of its own values: gaps, dates, labels and roles."""

import datetime as dt
import sys
from pathlib import Path

import numpy as np
import pandas as pd
import pyreadstat
import pytest

from medbench.core.errors import DataError
from medbench.data.cells.text_values import as_text
from medbench.data.readers import read_table
from medbench.data.source import File
from tests.frames import cohort, load

FILES = Path(__file__).parent / "files"


def read(path, hints=(), **keys):
    return read_table(File(path=FILES / path, **keys), hints)


def with_y(name, positive="ill", **keys):
    return load(FILES / name, label="y", positive=positive, **keys)


def texts(table):
    return dict(zip(table.names, map(as_text, table.cells), strict=True))


@pytest.mark.parametrize(
    ("name", "levels"), [("lglna_label.rds", {"True", "False"}), ("intna_label.rds", {"0", "1"})]
)
def test_rs_na_is_no_class(name, levels):
    assert set(texts(read(name))["y"]) == {"", *levels}


def test_rs_matrices_factors_and_locales():
    assert texts(read("intna_matrix.rds"))["g1"][:3] == ["", "80", "7"]
    assert with_y("colnames.rds").samples.columns.names.tolist() == ["g1", "g2", "g3", "g4", "g5"]
    assert with_y("scaled.rds").samples.X[:, 0].std(ddof=1) == pytest.approx(1)
    assert texts(read("addna.rds"))["f"][:3] == ["", "u", "v"]
    assert with_y("native.rds", "malin").classes == ("bénin", "malin")


@pytest.mark.parametrize("name", ["date.rds", "posixct.rds", "x_cjkdate.xlsx", "a_date.arff"])
def test_dates_are_treated_as_in_a_csv(name):
    with pytest.raises(DataError, match=r"holds dates.*'202\d-"):
        with_y(name)


@pytest.mark.parametrize(("name", "first"), [("x_dur.xlsx", 2.68757), ("p_dur.parquet", 291)])
def test_a_duration_is_a_number(name, first):
    assert with_y(name).samples.X[0, 2] == pytest.approx(first)
    assert "number of days" in read(name).findings[0].message


def test_numpy_dates_and_durations(tmp_path):
    seen, stay = np.array(["2020-01-02", "NaT"], "M8[ns]"), np.array([36, 12], "m8[h]")
    np.savez(tmp_path / "t.npz", seen=seen, stay=stay)
    expected = {"seen": ["2020-01-02T00:00:00", ""], "stay": ["1.5", "0.5"]}
    assert texts(read(tmp_path / "t.npz")) == expected


@pytest.mark.parametrize("suffix", ["xlsx", "xls", "ods"])
def test_every_kind_of_workbook(suffix):
    table = read(f"book.{suffix}", ["label"])
    assert texts(table) == {
        "who": ["a", "a", "b"],
        "dose": ["1.5", "2", "0.1"],
        "seen": ["2021-03-04", "2021-03-05", ""],
        "stay": ["1.5", "0.25", "2"],
        "spare": ["3", "4", "0.2"],
        "label": ["yes", "no", "no"],
    }
    notes = {finding.code: finding.message for finding in table.findings}
    assert notes["hidden_rows"].endswith(": 6.") and ": 'spare'." in notes["hidden_columns"]


def test_escapes_and_formulas_without_values():
    assert with_y("x_cr.xlsx").samples.columns.levels == {2: ("u", "v")}
    with pytest.raises(DataError, match=r"formulas have no stored values \(C2"):
        with_y("x_nocache.xlsx")


@pytest.mark.parametrize(("name", "third"), [("a_tab.arff", 0), ("a_range.arff", 1)])
def test_arff_tabs_and_ranges(name, third):
    assert with_y(name).samples.X[0].tolist() == [0.126, -1.259, third]


def test_arff_quotes_comments_and_sparse_rows(tmp_path):
    header = (
        "% A remark\n@RELATION r\n@ATTRIBUTE 'blood sugar' NUMERIC % mg\n"
        "@attribute k{'a, b','it\\'s'}\n@attribute d date 'dd/MM/yyyy'\n@DATA\n"
    )
    (path := tmp_path / "t.arff").write_text(header + "1\t'it\\'s' , 03/02/2001 % x\n{2 ?}\n")
    assert texts(read(path)) == {
        "blood sugar": ["1", "0"],
        "k": ["it's", "a, b"],
        "d": ["2001-02-03 00:00:00", "?"],
    }
    for row, message in [
        ("1,z,?", "Line 7 has 'z'"),
        ("1,?", "line 7 has 2"),
        ("?,?,?,{5}", "weight"),
    ]:
        path.write_text(header + row)
        with pytest.raises(DataError, match=message):
            read(path)


def test_spss_labels_missing_codes_and_times(tmp_path):
    frame = pd.DataFrame(
        {
            "grade": [1, 2, 9, 1, 2],
            "pain": [0, 3, 4, 5, 10],
            "age": [50, 999, 60, -1, 70],
            "seen": [dt.date(2020, 1, 2)] * 5,
            "wait": [90_000.0] * 5,
        }
    )
    labels = {
        "grade": {1: "mild", 2: "severe", 9: "lost"},
        "pain": {0: "none", 10: "worst"},
        "age": {999: "Don't know"},
    }
    pyreadstat.write_sav(
        frame,
        path := tmp_path / "t.sav",
        variable_value_labels=labels,
        missing_ranges={"grade": [9], "age": [{"lo": -9, "hi": -1}]},
        variable_format={"wait": "TIME8"},
    )
    assert texts(read(path)) == {
        "grade": ["mild", "severe", "", "mild", "severe"],
        "pain": ["0", "3", "4", "5", "10"],
        "age": ["50", "", "60", "", "70"],
        "seen": ["2020-01-02"] * 5,
        "wait": ["90000"] * 5,
    }
    assert texts(read_table(File(path=path), numeric=["Grade"]))["grade"][:2] == ["1", "2"]


def test_new_rows_use_value_labels_only_where_training_did(tmp_path):
    table = cohort().assign(pain=np.arange(60) % 11, sex=np.arange(60) % 2)
    labels = {"pain": {0: "none", 10: "worst"}, "sex": {0: "m", 1: "f"}}
    for name, rows in (("a.dta", table[1:]), ("b.dta", table[:1])):
        pyreadstat.write_dta(rows, tmp_path / name, variable_value_labels=labels)
    data = load(tmp_path / "a.dta", test=tmp_path / "b.dta").samples
    assert data.columns.levels == {5: ("f", "m")} and data.X[-1, 4:].tolist() == [0, 1]


def test_a_missing_extra_gives_its_install_command(tmp_path, monkeypatch):
    monkeypatch.setitem(sys.modules, "pyreadstat", None)
    (tmp_path / "t.sav").touch()
    with pytest.raises(DataError, match="pip install pyreadstat"):
        read(tmp_path / "t.sav")


@pytest.mark.parametrize(
    "header",
    [
        "name\tx\tstage\ty\nstring\tcontinuous\t1 2\td\nmeta\t\t\tclass\n",
        "mS#name\tx\tD#stage\tcD#y\n",
    ],
)
def test_orange_headers_give_types_and_roles(tmp_path, header):
    (path := tmp_path / "t.tab").write_text(header + "a\t0.5\t1\tno\nb\t?\t2\tyes\n")
    table = read(path)
    assert (table.names, len(table)) == (["name", "x", "stage", "y"], 2)
    assert (table.roles, table.extras, table.categories) == (
        {"label": "y"},
        {"name"},
        {"stage", "y"},
    )


def test_a_jotting_beside_an_orange_table_is_no_feature(tmp_path):
    rows = [f"{x}\t{x % 2}\t{'ask' * (x == 3)}\n" for x in range(10)]
    (path := tmp_path / "t.tab").write_text("C#x\tcD#y\t\n" + "".join(rows))
    assert read(path).extras == {"column 3"}


@pytest.mark.parametrize(("variable", "factor"), [("X", 1), ("dense", 2), ("by_column", 3)])
def test_h5ad_as_anndata_writes_it(variable, factor):
    found = load(FILES / "cells.h5ad.gz", variable=variable, group="donor")
    assert (found.samples.X / factor).tolist() == [[0, 1, 2], [3, 0, 0], [0, 0, 5], [6, 7, 0]]
    assert found.samples.columns.names.tolist() == ["TP53", "MYC", "EGFR"]
    assert (found.samples.y.tolist(), found.ids.tolist()) == ([1, 0, -1, 0], [*"abcd"])
    assert texts(read("cells.h5ad.gz"))["age"] == ["50", "", "60", "70"]
