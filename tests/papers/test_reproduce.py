import json
from pathlib import Path

import pandas as pd
import pytest

from medbench.core.errors import MedbenchError
from medbench.papers.reproduce import KEYS, load_paper, reproduce_papers
from medbench.papers.values import ClaimResult, Value, all_of

COMMITTED = Path(__file__).parents[2] / "results/papers"
# Each paper's tables and figures.
ITEMS = {
    "elm_vs_bp": ([1, 2], []),
    "mss_fmm": ([1, 2, 3, 4, 5, 6], [3]),
    "l1l2_elm": ([1, 2, 3, 4], [2, 3, 4]),
    "pso_kelm": ([2, 3, 4, 5, 6], [3, 4, 5]),
    "nl_dqn": ([1, 2, 3, 4, 5], [3, 4, 5, 6, 7]),
    "beyond": ([""], []),
}


@pytest.mark.parametrize("key", KEYS)
def test_every_item_and_claim_of_every_paper_is_committed(key):
    tables, figures = ITEMS[key]
    files = [f"table{x}.{suffix}" for x in tables for suffix in ("csv", "md", "tex")]
    files += [f"figure{x}.png" for x in figures]
    readme = (COMMITTED / "README.md").read_text("utf-8")
    assert set(load_paper(key).items) == {file.partition(".")[0] for file in files}
    assert all((COMMITTED / key / x).is_file() and f"({key}/{x})" in readme for x in files)
    claims = json.loads((COMMITTED / "index.json").read_text("utf-8"))["claims"]
    assert set(load_paper(key).claims) <= set(claims) and "QUICK" not in readme


@pytest.mark.parametrize(
    ("facts", "verdict"),
    [
        ({"lo": 70, "hi": 85, "printed": 71}, "agrees"),
        ({"lo": 79, "hi": 81, "printed": 82}, "differs"),
        ({"printed": 87}, "agrees"),
        ({"printed": 89}, "differs"),
        ({"printed": "lost"}, "printed value lost"),
        ({"printed": 80, "stand_in": True}, "stand-in data"),
    ],
)
def test_the_rule(facts, verdict):
    assert Value({}, 80, **facts).verdict == verdict


def test_a_claim_holds_only_if_every_case_does():
    holds, unsure, fails = (ClaimResult(x, "") for x in ("holds", "undecided", "does not hold"))
    found = [all_of(x).status for x in ([holds], [holds, unsure], [holds, unsure, fails])]
    assert found == ["holds", "undecided", "does not hold"]


def test_without_its_data_a_table_is_left_as_it_was(cli):
    Path("out/elm_vs_bp").mkdir(parents=True)
    Path("out/elm_vs_bp/table2.csv").write_text("from a whole run")
    status, printed = cli("reproduce", "elm_vs_bp", "--out", "out", "--jobs", "1")
    assert status == 1 and "Missing leukemia" in printed
    assert Path("out/elm_vs_bp/table2.csv").read_text() == "from a whole run"
    assert set(pd.read_csv("out/partial/elm_vs_bp/table2.csv").data) == {"diabetes"}
    with pytest.raises(MedbenchError, match="holds a full reproduction"):
        reproduce_papers("elm_vs_bp", Path("out"), quick=True)
