from pathlib import Path
from typing import get_args, get_type_hints

import pandas as pd
import pytest

from medbench.core.errors import MedbenchError
from medbench.models import MODELS
from medbench.papers.elm_vs_bp import ELM_IS_FASTER
from medbench.papers.index import Index, findings
from medbench.papers.reproduce import KEYS, load_paper, reproduce_papers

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
    paper, record = load_paper(key), Index(COMMITTED, quick=False).record.papers[key]
    page = (COMMITTED / key / "README.md").read_text("utf-8")
    assert set(paper.items) == {file.partition(".")[0] for file in files}
    assert all((COMMITTED / key / x).is_file() and f"({x})" in page for x in files)
    assert set(paper.claims | paper.stand_in_claims) <= set(record.claims)
    assert f"({key}/README.md)" in (COMMITTED / "README.md").read_text("utf-8")
    assert record.summary and "QUICK" not in page


@pytest.mark.parametrize(
    ("key", "n_values", "n_findings"),
    [
        # Two accuracies and a width for eight rows, less the row's pair that suggested a reading.
        ("elm_vs_bp", 8 * 3 - 2, 8 * 2 - 1),
        # Tables 2 to 4, less the two accuracies that Table 3 repeats. The findings are MSS-FMM on
        # nine datasets, four rivals on three, and GFMM and RFMN on one.
        ("mss_fmm", 18 + 36 + 15 - 2, 9 + 4 * 3 + 2),
        ("l1l2_elm", 0, 0),
        ("pso_kelm", 0, 0),
        # Figures 4 to 6 and Table 5, less the recall that repeats an accuracy. The findings are
        # FS-FE under four classifiers, and NL-DQN on wine.
        ("nl_dqn", 6 + 8 + 9 + 6 - 1, 4 + 1),
        ("beyond", 0, 0),
    ],
)
def test_each_printed_value_is_counted_once_and_in_one_finding(key, n_values, n_findings):
    counted = Index(COMMITTED, quick=False).record.papers[key].counted
    assert (len(counted), len(findings(counted))) == (n_values, n_findings)


def test_a_second_run_writes_the_same_files(tmp_path):
    def written():
        reproduce_papers("elm_vs_bp", tmp_path, quick=True, jobs=1, say=lambda line: None)
        files = [*tmp_path.glob("*.*"), *tmp_path.glob("elm_vs_bp/*")]
        return {path: path.read_bytes() for path in files}

    first = written()
    assert tmp_path / "agreement.png" in first and written() == first
    claims = Index(tmp_path, quick=True).record.papers["elm_vs_bp"].claims
    optimisers = get_args(get_type_hints(MODELS["bp"])["optimizer"])
    assert len(claims[ELM_IS_FASTER].readings) == len(optimisers)


def test_an_index_of_something_else_is_left_alone(tmp_path):
    (tmp_path / "index.json").write_text('{"quick": false}')
    with pytest.raises(MedbenchError, match="did not write"):
        reproduce_papers("elm_vs_bp", tmp_path)


def test_without_its_data_a_table_is_left_as_it_was(cli):
    Path("out/elm_vs_bp").mkdir(parents=True)
    Path("out/elm_vs_bp/table2.csv").write_text("from a whole run")
    status, printed = cli("reproduce", "elm_vs_bp", "--out", "out", "--jobs", "1")
    assert status == 1 and "Missing leukemia" in printed
    assert Path("out/elm_vs_bp/table2.csv").read_text() == "from a whole run"
    assert set(pd.read_csv("out/partial/elm_vs_bp/table2.csv").data) == {"diabetes"}
    with pytest.raises(MedbenchError, match="holds a full reproduction"):
        reproduce_papers("elm_vs_bp", Path("out"), quick=True)
