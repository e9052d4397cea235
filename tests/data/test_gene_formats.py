import numpy as np
import pandas as pd
import pytest

from medbench.core.errors import DataError
from medbench.core.findings import StopError
from tests.frames import load

GCT = "#1.2\n2\t4\nName\tDescription\ta\tb\tc\td\nTP53\t7157\t1\t2\t3\t4\nMYC\tna\t5\t\t7\t8\n"
X = [[1, 5], [2, np.nan], [3, 7], [4, 8]]
SERIES = (
    '!Series_title\t"A study"\n!Series_supplementary_file\t"GSE1_counts.csv.gz"\n'
    '!Sample_characteristics_ch1\t"label: yes"\t"who: q"\t"label: no"\t"label: no"\n'
    '!Sample_characteristics_ch1\t"who: p"\t"label: yes"\t"who: r"\t"who: s: 2"\n'
    '!series_matrix_table_begin\n"ID_REF"\t"S1"\t"S2"\t"S3"\t"S4"\n{}!series_matrix_table_end\n'
)


@pytest.mark.parametrize("classes", ["yes yes no yes", "0 0 1 0", "T T\tN T"])
def test_a_gct_matrix_takes_its_classes_from_a_cls_file(tmp_path, classes):
    (matrix := tmp_path / "m.gct").write_text(GCT)
    (labels := tmp_path / "m.cls").write_text(f"4 2 1\n# yes no\n{classes}\n")
    found = load(matrix, labels=labels)
    np.testing.assert_array_equal(found.samples.X, X)
    assert found.samples.y.tolist() == [1, 1, 0, 1]
    assert load(matrix, labels=labels, exclude={"sample": "a"}).samples.y.tolist() == [1, 0, 1]
    labels.write_text("3 2 1\n# yes no\n0 0 1\n")
    with pytest.raises(DataError, match=r"3 labels, but m\.gct has 4"):
        load(matrix, labels=labels)


def test_gct_3_describes_its_samples_and_a_cut_file_is_refused(tmp_path):
    text = GCT.replace("#1.2\n2\t4", "#1.3\n2\t4\t1\t1").replace(
        "TP53", "label\tna\t1\t1\t0\t1\nTP53"
    )
    (path := tmp_path / "m.gct").write_text(text)
    np.testing.assert_array_equal(load(path).samples.X, X)
    path.write_text(text[: text.index("MYC")])
    with pytest.raises(DataError, match="states 2 genes"):
        load(path)


def test_a_series_matrix_has_its_own_roles(tmp_path):
    (path := tmp_path / "GSE1.txt").write_text(SERIES.format("1\t1\t2\t3\t4\n2\t5\tnull\t7\t8\n"))
    found = load(path, group="who")
    np.testing.assert_array_equal(found.samples.X, X)
    assert (found.samples.y.tolist(), found.groups.tolist()) == ([1, 1, 0, 0], [*"pqr", "s: 2"])
    path.write_text(SERIES.format(""))
    with pytest.raises(DataError, match=r"empty table.*GSE1_counts"):
        load(path)


def test_a_matrix_of_counts_is_led_to_its_labels(tmp_path):
    counts = np.random.default_rng(0).integers(500, size=(120, 8))
    frame = pd.DataFrame(counts, columns=[f"{x}{n}" for x in "NT" for n in range(4)])
    frame.rename(index="gene{}".format).to_csv(path := tmp_path / "counts.csv")
    with pytest.raises(StopError) as caught:
        load(path)
    found = load(path, **caught.value.stops[0].fix, label="sample prefix", positive="T")
    assert found.samples.y.tolist() == [0] * 4 + [1] * 4
    np.testing.assert_array_equal(found.samples.X, counts.T)
