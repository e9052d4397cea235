import csv
import io

import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from medbench.report.sheet import Sheet, spreadsheet_text

ROWS = st.lists(st.tuples(st.text(), st.floats(), st.floats(width=32), st.integers(-9, 9)))


@given(rows=ROWS, name=st.text().filter(lambda x: x not in ("a", "b", "n", "same", "absent")))
def test_a_csv_reader_gets_back_each_text_and_each_number_exactly(rows, name):
    texts, a, b, whole = ([row[at] for row in rows] for at in range(4))
    block = {name: texts, "a": np.array(a), "b": np.float32(b), "n": np.array(whole, int)}
    content = Sheet([block | {"same": np.float64(0.5)}] * 2, [*block, "absent"]).csv()
    header, *lines = csv.reader(io.StringIO(content.decode("utf-8-sig"), newline=""))
    assert header == [spreadsheet_text(name), "a", "b", "n", "absent", "same"]
    for line, (text, *numbers, count) in zip(lines, rows * 2, strict=True):
        assert [line[0], *line[3:]] == [spreadsheet_text(text), str(count), "", "0.5"]
        for written, number in zip(line[1:3], numbers, strict=True):
            assert written == "" if np.isnan(number) else float(written) == number
