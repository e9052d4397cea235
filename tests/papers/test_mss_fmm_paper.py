import pandas as pd

from medbench.papers.index import Index
from medbench.papers.mss_fmm_paper import PAPER
from medbench.papers.reproduce import reproduce_papers


def test_a_quick_run_sets_each_cell_beside_its_own_printed_value(tmp_path):
    assert reproduce_papers("mss_fmm", tmp_path, quick=True, jobs=1, say=lambda line: None)
    record = Index(tmp_path, quick=True).record.papers["mss_fmm"]
    names = [f"table{number}" for number in range(1, 7)]
    # Figure 3 is of flame, which is a download.
    assert set(PAPER.items) == {*names, "figure3"}
    assert sorted(record.items) == names
    assert set(record.claims) == set(PAPER.claims)

    tables = {name: pd.read_csv(tmp_path / "mss_fmm" / f"{name}.csv") for name in names}
    by_share = tables["table3"].set_index(["method", "labels"])["printed"]
    assert (by_share["GFMM", "10%"], by_share["MSS-FMM (pruned)", "20%"]) == (71.5, 92.2)
    boxes = tables["table2"].query("measure == 'boxes'").groupby("method")["ours"]
    assert boxes.max()["MSS-FMM (pruned)"] < boxes.max()["MSS-FMM"]
    for name in "table5", "table6":
        assert set(tables[name]["verdict"]) == {"stand-in data"}
    assert set(tables["table6"]["ours"][1:]) == {"cirrhosis", "no_cirrhosis"}
