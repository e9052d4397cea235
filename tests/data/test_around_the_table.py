"""What programs and people put above, under and beside a table."""

import numpy as np
import pandas as pd
import pytest

from medbench.core.errors import DataError
from medbench.data.readers import read_table, text_blocks
from medbench.data.source import File
from tests.frames import cohort, load

TABLE = cohort(200)
NAMED = pd.concat([pd.Series(["Ann Lee", "Bo Chan"] * 100, name="doctor"), TABLE], axis=1)


@pytest.fixture(params=[2**20, 500], ids=["one block", "many blocks"])
def read(request, tmp_path, monkeypatch):
    monkeypatch.setattr(text_blocks, "BLOCK_SIZE", request.param)

    def read_text(text):
        (tmp_path / "t.csv").write_text(text)
        return read_table(File(path=tmp_path / "t.csv"), ["label"])

    return read_text


def under_header(*rows):
    header, *body = TABLE.to_csv(index=False).splitlines()
    return "\n".join([header, *rows, *body])


@pytest.mark.parametrize("table", [TABLE, NAMED])
@pytest.mark.parametrize(
    "foot", ["\n(200 rows affected)\n\nCompletion time: 2024-03-05T10:22:31\n", "(200 rows)"]
)
def test_remarks_at_the_foot_are_left_out(read, table, foot):
    found = read(table.to_csv(index=False) + foot)
    assert len(found) == 200 and [x.code for x in found.findings] == ["footer_rows"]


@pytest.mark.parametrize(
    ("table", "end"),
    [
        (TABLE, "0.12"),
        (TABLE, "-"),
        (TABLE, "0.12,0.5"),
        (TABLE, "0.12\n(200 rows)"),
        (TABLE, "(200 rows)\n1,2,3,4,yes"),
        (NAMED, "Ann L"),
    ],
)
def test_a_line_cut_short_is_an_error(read, table, end):
    with pytest.raises(DataError, match="ragged"):
        read(table.to_csv(index=False) + end)


def test_a_remark_that_ends_a_block_is_no_footer(read):
    lines = TABLE.to_csv(index=False).splitlines()
    for place in range(10, 40):
        with pytest.raises(DataError, match="ragged"):
            read("\n".join([*lines[:place], "(page break)", *lines[place:]]))


def test_qualtrics_further_headers_are_skipped(read):
    found = read(under_header("A?,B?,C?,D?,Ill?", ",".join(['"{""ImportId"":""QID1""}"'] * 5)))
    assert len(found) == 200 and "Qualtrics" in found.findings[0].message


def test_several_further_headers_stop(read):
    with pytest.raises(DataError, match="Lines 2, 3 look like a second header"):
        read(under_header("Age,Mass,CRP,Hb,Ill", "years,kg,mg/L,g/L,"))
    assert len(read(under_header(*["unknown,unknown,,,yes"] * 2))) == 202


def test_a_key_beside_the_table_is_no_feature(tmp_path):
    table = TABLE.assign(key=["Key", "1 = ill", *[""] * 198], full=np.arange(200) % 7)
    table.to_csv(path := tmp_path / "t.csv", index=False, header=[*TABLE, "", ""])
    for keys in ({}, {"drop": ["column 6"]}):
        dataset = load(path, **keys)
        assert dataset.samples.columns.names[4:].tolist() == ["column 7"]
        assert "column 6" in dataset.findings[0].message


def workbook(path, **sheets):
    with pd.ExcelWriter(path / "t.xlsx") as writer:
        for name, table in sheets.items():
            table.to_excel(writer, sheet_name=name, index=False)
    return path / "t.xlsx"


def test_a_sheet_without_rows_is_no_candidate(tmp_path):
    assert len(load(workbook(tmp_path, blank=TABLE[:0], data=TABLE)).samples) == 200


@pytest.mark.parametrize("table", [TABLE, TABLE.drop(columns="label")])
def test_sheets_with_one_header_are_to_be_stacked(tmp_path, table):
    with pytest.raises(DataError, match=r"Cases, Controls have the same header.*stack them"):
        load(workbook(tmp_path, Cases=table[:90], Controls=table[90:]))
    with pytest.raises(DataError, match=r"xlsx: Add `sheet`"):
        load(workbook(tmp_path, bloods=table, scans=table.drop(columns="f0")))
