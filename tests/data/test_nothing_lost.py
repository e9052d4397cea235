"""A reader keeps every row, file, column and distinct value apart, or says so, or stops."""

import numpy as np
import pytest
from openpyxl import Workbook

from medbench.core.errors import DataError
from tests.frames import load


def write_sheet(path, rows):
    book = Workbook()
    for row in rows:
        book.active.append(row)
    book.save(path)
    return path


def test_an_error_cell_reads_as_its_text_would(tmp_path):
    rows = [["x", "label"], *([x + 0.5, ["no", "yes"][x % 2]] for x in range(9))]
    rows[5][0] = "#N/A"
    X = load(write_sheet(tmp_path / "t.xlsx", rows)).samples.X
    np.testing.assert_array_equal(X[3:6, 0], [3.5, np.nan, 5.5])
    rows[5][0] = "#DIV/0!"
    with pytest.raises(DataError, match=r"'#DIV/0!' \(row 6\)"):
        load(write_sheet(tmp_path / "t.xlsx", rows))
