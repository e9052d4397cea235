"""One table, saved in every format and in every ordinary way, is one dataset."""

import csv
import gzip
import io
import lzma
import zipfile

import numpy as np
import pandas as pd
import pyreadstat
import pytest
import rdata
from openpyxl import Workbook
from scipy.io import savemat

from medbench.core.errors import DataError, SpecError
from tests.frames import bundled, load

LIVER = bundled("liver").iloc[::5].reset_index(drop=True).rename(columns={"age": "âge"})
CSV = LIVER.to_csv(index=False)


def assert_same(found, expected, names=True):
    np.testing.assert_array_equal(found.samples.X, expected.samples.X)
    np.testing.assert_array_equal(found.samples.y, expected.samples.y)
    np.testing.assert_array_equal(found.rows, expected.rows)
    if names:
        assert found.samples.columns.names.tolist() == expected.samples.columns.names.tolist()


def liver(path, **keys):
    return load(path, positive="cirrhosis", **keys)


def zipped(**members):
    with zipfile.ZipFile(stream := io.BytesIO(), "w") as archive:
        for name, text in members.items():
            archive.writestr(f"folder/{name}.csv", text)
    return stream.getvalue()


def arff_text():
    kinds = {"sex": "{m, f}", "label": "{no_cirrhosis, never, cirrhosis}"}
    header = "".join(f"@attribute {name} {kinds.get(name, 'REAL')}\n" for name in LIVER)
    return f"@relation r\n{header}@data\n{LIVER.to_csv(index=False, header=False, na_rep='?')}"


CONTENTS = {
    "tabs.tsv": LIVER.to_csv(index=False, sep="\t"),
    "spaces.txt": LIVER.to_csv(index=False, sep=" ", na_rep="NA"),
    "decimal commas.csv": LIVER.to_csv(index=False, sep=";", decimal=",", na_rep="."),
    "quoted decimal commas.csv": LIVER.to_csv(index=False, decimal=","),
    "all quoted.csv": LIVER.to_csv(index=False, quoting=csv.QUOTE_ALL, na_rep="?"),
    "padded.CSV": CSV.replace(",", " , ").replace("\n", " \r\n"),
    "padded quotes.csv": LIVER.to_csv(index=False, quoting=csv.QUOTE_ALL).replace('",', '" , '),
    "full width.csv": CSV.translate(str.maketrans("0123456789.", "０１２３４５６７８９．")),
    "old mac.csv": CSV.replace("\n", "\r"),
    "title.csv": "Liver study, 1989\nExported;today\n\n" + CSV,
    "blank rows and columns.csv": "".join(f",{line},,\n,,,\n" for line in CSV.splitlines()),
    "cases.csv": CSV.replace("label", "Label")
    .replace(",cirrhosis", ",Cirrhosis ", 3)
    .replace(",f,", ",F,", 2),
    **{f"{x}.csv": CSV.encode(x) for x in ("utf-8-sig", "utf-16", "cp1252")},
    "packed.csv.gz": gzip.compress(CSV.encode()),
    "packed.csv.xz": lzma.compress(CSV.encode()),
    "one.zip": zipped(liver=CSV, **{"._liver": "junk"}),
    "liver.arff": arff_text(),
    "an instrument's text.xls": LIVER.to_csv(index=False, sep="\t"),
    "orange.tab": LIVER.to_csv(index=False, sep="\t", na_rep="?").replace(
        "\n", "\n" + "\t".join("d" if x in ("sex", "label") else "c" for x in LIVER) + "\n\n", 1
    ),
}
ASCII = LIVER.rename(columns={"âge": "age"})
CODED = ASCII.assign(sex=(LIVER.sex == "f") + 1, label=(LIVER.label == "cirrhosis") * 1)
LABELS = {"sex": {1: "m", 2: "f"}, "label": {0: "no_cirrhosis", 1: "cirrhosis"}}
WRITERS = {
    "liver.parquet": LIVER.to_parquet,
    "liver.sav": lambda path: pyreadstat.write_sav(CODED, path, variable_value_labels=LABELS),
    "liver.dta": lambda path: pyreadstat.write_dta(CODED, path, variable_value_labels=LABELS),
    "liver.xpt": lambda path: pyreadstat.write_xport(ASCII, path),
    "liver.rds": lambda path: rdata.write_rds(path, LIVER.astype({"sex": object, "label": object})),
    "liver.rda": lambda path: rdata.write_rda(
        path, {"d": LIVER.astype({"sex": object, "label": object})}
    ),
}


@pytest.mark.parametrize("name", [*CONTENTS, *WRITERS])
def test_every_form_of_a_table_reads_alike(name, tmp_path):
    if name in WRITERS:
        WRITERS[name](tmp_path / name)
    else:
        content = CONTENTS[name]
        (tmp_path / name).write_bytes(content.encode() if isinstance(content, str) else content)
    expected = liver(LIVER)
    np.testing.assert_array_equal(expected.samples.X[:, 7], LIVER.chol)
    assert_same(liver(tmp_path / name), expected, names=name[-3:] not in ("sav", "dta", "xpt"))


def test_a_workbook_with_a_title_and_other_sheets(tmp_path):
    table = LIVER.round(8)
    with pd.ExcelWriter(path := tmp_path / "liver.xlsx") as book:
        pd.DataFrame({"Read me": ["Notes"]}).to_excel(book, sheet_name="About")
        pd.DataFrame({"Liver study": []}).to_excel(book, sheet_name="Data", index=False)
        table.to_excel(book, sheet_name="Data", index=False, startrow=3, startcol=1)
    assert_same(liver(path), liver(table))
    with pytest.raises(DataError, match="Did you mean 'Data'"):
        liver(path, sheet="data 1")


def test_merged_cells_wrapped_headers_and_numbers_typed_as_text(tmp_path):
    sheet = (book := Workbook()).active
    rows = [["who", "true\nnumber", "typed", "label"], ["a", 1.005, "5,19", "yes"], [None, 2, "6"]]
    for row in [*rows, ["b", 1.015, "7,5", "no"]]:
        sheet.append(row)
    for cells in ("A2:A3", "D2:D3"):
        sheet.merge_cells(cells)
    book.save(tmp_path / "book.xlsx")
    found = load(tmp_path / "book.xlsx", group="who", features=["true number", "typed"])
    assert found.samples.X.tolist() == [[1.005, 5.19], [2, 6], [1.015, 7.5]]
    assert (found.groups.tolist(), found.samples.y.tolist()) == (["a", "a", "b"], [1, 1, 0])


def test_a_test_matrix_has_its_own_labels(tmp_path):
    X, y = np.arange(12.0).reshape(4, 3), np.array([0, 0, 1, 1])
    savemat(path := tmp_path / "both.mat", {"A": X, "label": y, "B": X + 1, "later": y[::-1]})
    with pytest.raises(SpecError, match="its own `label`"):
        load(path, variable="A", test={"variable": "B"})
    found = load(path, variable="A", test={"variable": "B", "label": "later"})
    assert found.samples.y.tolist() == [0, 0, 1, 1, 1, 1, 0, 0]


@pytest.mark.parametrize("suffix", ["mat", "npz"])
def test_a_matrix_with_vectors_beside_it(tmp_path, suffix):
    iris, path = bundled("iris"), tmp_path / f"iris.{suffix}"
    copy = iris.label.factorize()[0]
    arrays = {"X": iris.iloc[:, :4].to_numpy(), "label": iris.label.to_numpy(str), "code": copy}
    savemat(path, arrays) if suffix == "mat" else np.savez(path, **arrays)
    assert_same(load(path), load(iris), names=False)


@pytest.mark.parametrize(
    ("name", "encoding"),
    [("恶性", "gbk"), ("Tödä-Duçrâmü", "utf-8"), ("ác tính", "utf-8"), ("bösartig", "cp1252")],
)
def test_code_pages(tmp_path, name, encoding):
    (path := tmp_path / "t.csv").write_bytes(
        CSV.replace("âge", "age").replace("no_cirrhosis", name).encode(encoding)
    )
    assert set(liver(path).classes) == {"cirrhosis", name}


def test_a_zip_of_two_tables_needs_its_member(tmp_path):
    (path := tmp_path / "two.zip").write_bytes(zipped(liver=CSV, codes="a,b\n1,2"))
    with pytest.raises(DataError, match="Add `member`"):
        liver(path)
    assert_same(liver(path, member="liver.csv"), liver(LIVER))


def test_a_series_matrix_is_joined_to_its_labels_by_id(tmp_path):
    matrix, sheet = tmp_path / "GSE1_series_matrix.txt", tmp_path / "samples.csv"
    matrix.write_text(
        '!Series_title\t"A study"\n\n!Sample_title\t"a"\t"b"\t"c"\t"d"\n'
        "!series_matrix_table_begin\n"
        '"ID_REF"\t"S1"\t"S2"\t"S3"\t"S4"\n"TP53"\t1\t2\t3\t4\n"MYC"\t5\tnull\t7\t8\n'
        '"TP53"\t3\t4\t5\t\n!series_matrix_table_end\n'
    )
    sheet.write_text("gsm,label,grade\nS4,yes,3\nS9,no,1\nS2,no,1\ns1,yes,3\nS3,no,1\n")
    keys = {"transpose": True, "labels": {"path": sheet, "id": "gsm"}}
    with pytest.raises(DataError, match="duplicates: mean"):
        load(matrix, **keys)
    found = load(matrix, **keys, duplicates="mean")
    np.testing.assert_array_equal(found.samples.X, [[2, 5], [3, np.nan], [4, 7], [4, 8]])
    assert (found.samples.y.tolist(), found.ids.tolist()) == (
        [1, 0, 0, 1],
        ["S1", "S2", "S3", "S4"],
    )
    sheet.write_text("gsm,label\nS1,yes\nS2,no\nS3,no\n")
    with pytest.raises(DataError, match=r"no row for these samples.*S4"):
        load(matrix, **keys, duplicates="mean")
