import numpy as np
import pandas as pd
import pytest

from medbench.core.errors import DataError
from medbench.core.findings import StopError
from medbench.data.readers import read_table
from medbench.data.source import File
from tests.frames import cohort, load


def random_table(seed):
    rng = np.random.default_rng(seed)
    n = rng.integers(20, 80)
    kinds = [
        lambda: rng.normal(size=n).round(2),
        lambda: rng.integers(90, size=n),
        lambda: rng.integers(2, size=n),
        lambda: rng.choice(["u", "v", "w"], n),
        lambda: [f"P{x}" for x in rng.permutation(n)],
    ]
    columns = [kinds[x]() for x in (0, *rng.integers(5, size=rng.integers(1, 9)))]
    return pd.DataFrame(dict(enumerate([*columns, kinds[2 + seed % 2]()]))).add_prefix("v")


def test_a_missing_header_is_told_from_a_present_one(tmp_path):
    path = tmp_path / "t.csv"
    for seed in range(60):
        table = random_table(seed)
        table.to_csv(path, index=False)
        assert read_table(File(path=path)).names == list(table)
        table.to_csv(path, index=False, header=False)
        with pytest.raises(StopError, match="no header") as caught:
            read_table(File(path=path), [str(table.iloc[0, -1])])
        fixed = read_table(File(path=path, **caught.value.stops[0].fix))
        assert (len(fixed), fixed.names[-1]) == (len(table), f"c{table.shape[1]}")


@pytest.mark.parametrize(
    "names",
    [range(9), [400.5 + 2 * x for x in range(9)], [7157, 672, 1956, 25, 4609, 2, 99, 5, 13]],
)
@pytest.mark.parametrize("label", [{"yes": 1, "no": 0}, {}])
def test_numbers_may_be_names(tmp_path, names, label):
    table = cohort(p=9).replace(label).set_axis([*names, "label"], axis=1)
    table.to_csv(path := tmp_path / "t.csv", index=False)
    assert load(path).samples.columns.names.tolist() == [str(name) for name in names]


@pytest.mark.parametrize("value", ["yes", "rare"])
def test_a_cell_that_matches_the_label_is_no_header(tmp_path, value):
    table = cohort().rename(columns={"label": "diagnosis"})
    table.loc[7, "diagnosis"] = value
    table.to_csv(path := tmp_path / "t.csv", index=False)
    with pytest.raises(DataError, match=f"no column '{value}'"):
        load(path, label=value)


def test_a_class_may_share_its_columns_name_under_a_row_of_headings(tmp_path):
    table = cohort().replace("yes", "label").to_csv(index=False)
    (path := tmp_path / "t.csv").write_text("blood,blood,urine,urine,outcome\n" + table)
    assert len(load(path, positive="label").samples) == 60


def test_the_header_may_be_stated_and_skipped_lines_are_noted(tmp_path):
    (path := tmp_path / "t.csv").write_text("blood,blood,outcome\n\na,b,y\n1,2,u\n3,4,v\n")
    table = read_table(File(path=path, header=3))
    assert (table.names, table.lines.tolist(), table.findings) == (["a", "b", "y"], [4, 5], ())
    assert "header is line 3" in read_table(File(path=path), ["y"]).findings[0].message
    with pytest.raises(DataError, match="that line is empty"):
        read_table(File(path=path, header=2))


@pytest.mark.parametrize("keys", [{}, {"label": "y", "group": "Label"}])
def test_a_role_is_never_averaged(keys):
    table = cohort().replace({"yes": 1, "no": 0}).set_axis([*"abc", "label", "label"], axis=1)
    with pytest.raises(DataError, match="never averaged"):
        load(table.assign(y=np.arange(60) % 2), duplicates="mean", **keys)


@pytest.mark.parametrize("column", range(3))
@pytest.mark.parametrize("apart", [1, 5])
def test_stray_quotes_never_swallow_rows(tmp_path, column, apart):
    rows = [[str(x), str(x % 3), str(x % 2)] for x in range(12)]
    rows[2][column] = rows[2 + apart][column] = '"'
    (path := tmp_path / "t.csv").write_text("\n".join(map(",".join, [["a", "b", "label"], *rows])))
    with pytest.raises(DataError, match=f"line 4 and another in line {4 + apart}"):
        load(path)


def test_a_note_may_span_lines(tmp_path):
    notes = ["fever\ncough, rash, pain", "a, b\n\nc", "x"]
    pd.DataFrame({"a": [1, 2, 3], "b": 4, "note": notes}).to_csv(tmp_path / "t.csv", index=False)
    table = read_table(File(path=tmp_path / "t.csv"))
    assert (table["note"].tolist(), table.lines.tolist()) == (notes, [2, 4, 7])
