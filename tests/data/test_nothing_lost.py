"""A reader keeps every row, file, column and distinct value apart, or says so, or stops."""

import unicodedata
import zipfile
from pathlib import Path

import h5py
import numpy as np
import pandas as pd
import pyarrow as pa
import pyreadstat
import pytest
import rdata
from openpyxl import Workbook
from scipy.io import savemat

from medbench.core.errors import DataError
from medbench.data.cells.text_values import as_text
from medbench.data.readers import read_table
from medbench.data.source import File
from tests.frames import clinic, cohort, load, settled, stop_of

FILES = Path(__file__).parent / "files"


def read(path, **keys):
    return read_table(File(path=path, **keys))


def write_sheet(path, rows):
    book = Workbook()
    for row in rows:
        book.active.append(row)
    book.save(path)
    return path


def notes(found):
    return {finding.code: finding.message for finding in found.findings}


def test_an_error_cell_reads_as_its_text_would(tmp_path):
    rows = [["x", "label"], *([x + 0.5, ["no", "yes"][x % 2]] for x in range(9))]
    rows[5][0] = "#N/A"
    X = load(write_sheet(tmp_path / "t.xlsx", rows)).samples.X
    np.testing.assert_array_equal(X[3:6, 0], [3.5, np.nan, 5.5])
    rows[5][0] = "#DIV/0!"
    with pytest.raises(DataError, match=r"'#DIV/0!' \(row 6\)"):
        load(write_sheet(tmp_path / "t.xlsx", rows))


def with_stored_values(path, values, recalculate):
    """A workbook of two formulas, as a program that computes nothing or a spreadsheet saves it."""
    rows = [["sbp", "high"], [120, "=(A2>140)*1"], [130, "=(A3>140)*1"]]
    with zipfile.ZipFile(write_sheet(path, rows)) as book:
        parts = {name: book.read(name).decode() for name in book.namelist()}
    sheet = parts["xl/worksheets/sheet1.xml"].replace("<v />", "<v/>").replace("<v></v>", "<v/>")
    parts["xl/worksheets/sheet1.xml"] = sheet.replace("<v/>", "<v>{}</v>").format(*values)
    if not recalculate:
        parts["xl/workbook.xml"] = parts["xl/workbook.xml"].replace('fullCalcOnLoad="1"', "")
    with zipfile.ZipFile(path, "w") as book:
        for name, text in parts.items():
            book.writestr(name, text)
    return path


def test_zeros_that_were_never_computed_stop_and_real_ones_do_not(tmp_path):
    with pytest.raises(DataError, match=r"no stored values \(B2, B3\)"):
        read(with_stored_values(tmp_path / "t.xlsx", (0, 0), recalculate=True))
    for values, recalculate in (("00", False), ("01", True)):
        table = read(with_stored_values(tmp_path / "t.xlsx", values, recalculate))
        assert table["high"].tolist() == [*values]


def write_h5ad(path, genes, fields, **matrices):
    with h5py.File(path, "w") as file:
        frames = {"obs": {"_index": [*"abcd"], **fields}, "var": {"_index": genes}}
        frames["raw/var"] = {"_index": genes[::-1]}
        for key, columns in frames.items():
            group = file.create_group(key)
            order = np.array([*columns][1:], h5py.string_dtype())
            group.attrs.update({"_index": "_index", "column-order": order})
            for name, texts in columns.items():
                group[name] = np.array(texts, h5py.string_dtype())
        for key, matrix in matrices.items():
            file[key.replace("_", "/")] = matrix
    return path


X = np.array([[0.5, 1.5], [2.5, 7.25], [4.75, 5.5], [6.5, 3.5]])


@pytest.mark.parametrize("patient", ["sample", "Sample"])
def test_a_field_and_a_gene_of_one_name_are_both_kept(tmp_path, patient):
    fields = {"KRAS": ["no", "no", "yes", "yes"], patient: [*"ppqq"], "cad": [*"uvuv"]}
    path = write_h5ad(tmp_path / "t.h5ad", ["KRAS", "CAD"], fields, X=X)
    found = load(path, label="KRAS", group="sample")
    assert found.samples.columns.names.tolist() == ["KRAS", "CAD"]
    assert found.samples.X.tolist() == X.tolist() and found.samples.y.tolist() == [0, 0, 1, 1]
    assert (found.groups.tolist(), found.ids.tolist()) == ([*"ppqq"], [*"abcd"])
    assert read(path)["cad"].tolist() == [*"uvuv"]


def test_a_series_keeps_characteristics_named_like_its_ids_or_a_gene(tmp_path):
    (path := tmp_path / "series.txt").write_text(
        '!Series_title\t"A study"\n'
        "!Sample_characteristics_ch1\tsample: p\tsample: p\tsample: q\tsample: q\n"
        "!Sample_characteristics_ch1\tMYC: no\tMYC: no\tMYC: yes\tMYC: yes\n"
        "!series_matrix_table_begin\nID_REF\tS1\tS2\tS3\tS4\n"
        "MYC\t1\t6\t3\t4\nMYC\t3\t8\t5\t6\nEGFR\t1\t2\t4\t3\n"
    )
    found = load(path, label="MYC", group="sample", duplicates="mean")
    assert (found.samples.X[:, 0].tolist(), found.classes) == ([2, 7, 4, 5], ("no", "yes"))
    assert (found.groups.tolist(), found.ids[0]) == ([*"ppqq"], "S1")


def test_a_layer_called_raw_has_the_genes_of_the_main_matrix(tmp_path):
    path = write_h5ad(tmp_path / "t.h5ad", ["A", "B"], {}, X=X, layers_raw=2 * X, raw_X=3 * X)
    assert read(path, variable="raw")["A"].tolist() == (2 * X[:, 0]).tolist()
    assert read(path, variable=".raw")["A"].tolist() == (3 * X[:, 1]).tolist()


@pytest.mark.parametrize("name", ["t.mat", "t.rds"])
def test_nested_parts_keep_their_outer_names(tmp_path, name):
    frame, path = cohort(50), tmp_path / name
    X, y = frame.iloc[:, :4].to_numpy(), (frame.label == "yes").to_numpy(float)
    parts = {"train": {"X": X[:40], "y": y[:40]}, "test": {"X": X[40:], "y": y[40:]}}
    savemat(path, {"study": parts}) if name == "t.mat" else rdata.write_rds(path, {"study": parts})
    with pytest.raises(DataError, match=r"`variable`: one of study\.train\.X, study\.test\.X"):
        load(path, label="y")
    test = {"variable": "study.test.X", "label": "study.test.y"}
    found = load(path, variable="study.train.X", label="study.train.y", test=test)
    assert (found.samples.X.tolist(), found.samples.y.tolist()) == (X.tolist(), y.tolist())
    assert found.held_out.sum() == 10


def test_an_r_file_in_zstd_and_one_that_holds_more_than_data(tmp_path):
    rdata.write_rds(path := tmp_path / "t.rds", pd.DataFrame({"x": X[:, 0]}), compression=None)
    content = path.read_bytes()
    path.write_bytes(pa.compress(content, "zstd", asbytes=True))
    assert read(path)["x"].tolist() == X[:, 0].tolist()
    # 252 marks an unbound value, as in a fitted model's environment.
    path.write_bytes(content[: content.index(b"\0\0\3\x13")] + b"\0\0\0\xfc")
    with pytest.raises(DataError, match="data frame alone"):
        read(path)


def test_havens_labelled_text_has_its_labels_and_missing_codes():
    assert read(FILES / "labelled_text.rds")["s"].tolist() == ["Male", "Female", ""]


@pytest.mark.parametrize(
    ("kind", "form", "number", "expected"),
    [
        ("dta", "%tdnn/dd/CCYY", 21916, "2020-01-02"),
        ("dta", "%dM_d,_CY", -1, "1959-12-31"),
        ("dta", "%-tcCCYY-NN-DD_HH:MM:SS", 86_461_000, "1960-01-02 00:01:01"),
        ("dta", "%tw", 53, "1961-01-08"),
        ("dta", "%tm", -1, "1959-12-01"),
        ("dta", "%tq", 241, "2020-04-01"),
        ("dta", "%th", 121, "2020-07-01"),
        ("dta", "%ty", 2020, "2020-01-01"),
        ("dta", "%tcHH:MM", 90_000_000, "90000000"),
        ("dta", "%9.0g", 21916, "21916"),
        ("xport", "WORDDATE18.", 21916, "2020-01-02"),
        ("xport", "MONYY7.", 21916, "2020-01-02"),
        ("xport", "EURDFDD8.", 21916, "2020-01-02"),
        ("xport", "E8601DT19.", 86_461, "1960-01-02 00:01:01"),
        ("xport", "MMSS8.", 90, "90"),
        ("xport", "DAYF.", 3, "3"),
        ("sav", "MOYR8", 13_797_216_000, "2020-01-01"),
        ("sav", "QYR8", 13_797_216_000, "2020-01-01"),
        ("sav", "WKDAY3", 3, "3"),
    ],
)
def test_a_date_in_any_display_format(tmp_path, kind, form, number, expected):
    path = tmp_path / f"t.{kind.replace('xport', 'xpt')}"
    frame = pd.DataFrame({"seen": [number, np.nan], "x": [1.0, 2.0]})
    getattr(pyreadstat, f"write_{kind}")(frame, path, variable_format={"seen": form})
    assert as_text(read(path)["seen"]) == [expected, ""]


def test_codes_that_share_a_label_stay_apart(tmp_path):
    frame = pd.DataFrame({"pain": [1, 2, 3, 4, 5], "site": [1, 2, 3, 1, 2], "arm": [*"abcab"]})
    labels = {
        "pain": {1: "none", 2: "..", 3: "..", 4: "..", 5: "worst"},
        "site": {1: "other", 2: "Other", 3: "lung"},
        "arm": {"a": "drug", "b": "drug", "c": "placebo"},
    }
    pyreadstat.write_sav(frame, path := tmp_path / "t.sav", variable_value_labels=labels)
    table = read(path)
    assert table["pain"].tolist() == [1, 2, 3, 4, 5]
    assert table["site"][:3].tolist() == ["other (1)", "Other (2)", "lung"]
    assert table["arm"][:3].tolist() == ["drug (a)", "drug (b)", "placebo"]


def test_an_accent_matches_however_it_is_stored(tmp_path):
    apart = unicodedata.normalize("NFD", "âge")
    cohort().rename(columns={"f0": apart}).to_csv(tmp_path / "a.csv", index=False)
    (new := cohort(seed=1).rename(columns={"f0": "âge"})).to_csv(tmp_path / "b.csv", index=False)
    found = load(tmp_path / "a.csv", test=tmp_path / "b.csv", features=[apart[:2] + "*"]).samples
    assert found.columns.names.tolist() == ["âge"] and found.X[60:, 0].tolist() == [*new["âge"]]


WORDS = clinic(80)
NUMBERS = WORDS.drop(columns="ward").assign(label=(WORDS.label == "yes") * 1)


@pytest.mark.parametrize(
    ("frame", "footers"),
    [
        (WORDS, [[3, 0, 1, 0, 2, 1], [0.04, 0, 0.01, 0, 0.02, 0.01]]),
        (WORDS, [["Mean", 6.1, 4.3, 0.25, "", ""], ["SD", 1.2, 5.1, 0.43, "", ""]]),
        (WORDS, [["54 ± 14", "6.1 ± 1.2", "4.3 ± 5", "", "", ""]]),
        (NUMBERS, [NUMBERS.sum().round(2).tolist()]),
        (NUMBERS, [NUMBERS.mean().round(2).tolist()]),
    ],
)
def test_footers_are_left_out_with_a_note(tmp_path, frame, footers):
    rows = [[*frame], *frame.to_numpy(object).tolist(), [], *footers]
    found = load(write_sheet(tmp_path / "t.xlsx", rows))
    np.testing.assert_array_equal(found.samples.X, load(frame).samples.X)
    assert " 83" in notes(found)["footer_rows"]


@pytest.mark.parametrize(
    ("frame", "last"),
    [
        (WORDS, [0.5, "unknown", "high", 0.5, "east", "yes"]),
        (WORDS, ["n.d.", "n.d.", "n.d.", "", "", ""]),
        (NUMBERS, [0.5, "low", "high", 1, 0]),
        (NUMBERS, [101, "<0.5", ">90", "", ""]),
        (NUMBERS, [99, 30.5, 900, 2, 2]),
    ],
)
def test_an_unusual_last_patient_is_no_footer(tmp_path, frame, last):
    rows = [[*frame], *frame.to_numpy(object).tolist(), last]
    assert len(read(write_sheet(tmp_path / "t.xlsx", rows))) == 81


def test_codes_that_differ_by_leading_zeros_stop_or_stay_apart(tmp_path):
    frame = cohort().assign(code=["0117", "117", "3893"] * 20, day=["07", "7", "12"] * 20)
    frame.assign(dose=["005", "050", "100"] * 20).to_csv(path := tmp_path / "t.csv", index=False)
    assert "'0117' and '117'" in stop_of(path).message
    assert settled(path).samples.columns.levels == {4: ("0117", "117", "3893")}
    assert load(path, numeric=["code"]).samples.X[:2, 4:].tolist() == [[117, 7, 5], [117, 7, 50]]
