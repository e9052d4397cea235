import pandas as pd

from medbench.papers.index import Index
from medbench.papers.l1l2_elm import PAPER
from medbench.papers.reproduce import reproduce_papers


def test_every_item_and_claim_is_made_and_marked_as_a_stand_in(tmp_path):
    assert reproduce_papers("l1l2_elm", tmp_path, quick=True, jobs=1, say=lambda line: None)
    record = Index(tmp_path, quick=True).record.papers["l1l2_elm"]
    names = ["figure2", "figure3", "figure4", "table1", "table2", "table3", "table4"]
    assert sorted(record.items) == names
    assert all("Stand-in" in item.caption for item in record.items.values())
    assert set(record.claims) == set(PAPER.stand_in_claims)
    assert not PAPER.claims and not record.counted

    tables = {name: pd.read_csv(tmp_path / "l1l2_elm" / f"{name}.csv") for name in names[1:]}
    assert all(set(table["verdict"]) == {"stand-in data"} for table in tables.values())
    # The pooled accuracy is a weighted mean of the folds' own.
    pooled, folds = tables["table1"].set_index("method")["ours"], tables["figure4"]["ours"]
    assert folds.min() <= pooled["L1/L2-ELM"] <= folds.max()
