"""What an author takes from the report: its tables, its equation and its figures."""

import re
from pathlib import Path

import docx
import numpy as np
import pandas as pd
import pytest
import statsmodels.formula.api as smf
from hypothesis import given
from hypothesis import strategies as st
from PIL import Image
from sklearn.metrics import recall_score

import medbench
from medbench.report.blocks import Table
from medbench.report.document import compose
from medbench.report.wording import natural_order, shown
from medbench.stats.evaluation import Estimate
from medbench.stats.measures import MEASURES
from tests.frames import clinic, entry

ROWS = clinic(900).assign(label=lambda x: (x.label == "yes") * 1, year=np.arange(900) % 3)
EARLY, LATE = ROWS[ROWS.year < 2], ROWS[ROWS.year == 2]
NAMES = {"label": "Sepsis", "crp": "C-reactive protein", "smoker": "Smoking"}


@pytest.fixture(scope="module")
def study(tmp_path_factory):
    keys = {"split": {"column": "year", "from": 2}, "names": NAMES, "units": {"crp": "mg/L"}}
    model = {"name": "logistic", "penalty": "none"}
    spec = {"dataset": entry(ROWS, positive=1, **keys), "model": model, "cv": {"folds": 3}}
    return medbench.run(spec, tmp_path_factory.mktemp("study"), jobs=1, importance=False)


def table(results, title):
    blocks = compose(results.analysis, "files").blocks
    found = next(x for x in blocks if isinstance(x, Table) and title in x.title)
    return found, {row[0]: [*map(str, row[1:])] for row in found.rows}


def test_table_one_has_named_classes_and_quartiles_for_a_skewed_value(study):
    one, rows = table(study, "Characteristics")
    assert one.number == "Table 1" and one.flat_header()[3:5] == [
        f"Development: Sepsis: yes (n = {EARLY.label.sum()})",
        "Validation: All (n = 300)",
    ]
    median, low, high = LATE.crp.quantile([0.5, 0.25, 0.75])
    assert (
        rows["C-reactive protein (mg/L), median (IQR)"][3] == f"{median:.2f} ({low:.2f}–{high:.2f})"
    )
    assert rows["age, mean (SD)"][0] == f"{EARLY.age.mean():.1f} ({EARLY.age.std():.1f})"
    assert rows["Smoking, n (%)"][0] == f"{EARLY.smoker.sum()} ({100 * EARLY.smoker.mean():.1f})"


def test_the_equation_is_statsmodels_on_the_development_patients_alone(study):
    peer = smf.logit("label ~ age + glucose + crp + smoker + ward", EARLY).fit(disp=0)
    terms = study.terms.set_index("term")
    assert set(terms.model) == {"logistic"}
    for name in ("age", "glucose", "smoker"):
        expected = np.exp([peer.params[name], *peer.conf_int().loc[name]])
        assert [*terms.loc[name, ["odds_ratio", "lo", "hi"]]] == pytest.approx(expected, rel=0.01)
    assert table(study, "Odds ratios")[1]["Smoking"][1].startswith(f"{terms.odds_ratio.smoker:.2f}")


def test_development_stands_beside_validation_with_the_cut_off_that_was_used(study):
    rows = table(study, "in development and in validation (")[1]
    assert [x.split()[0] for x in rows["AUC, %"]] == [f"{100 * x:.1f}" for x in study.summary.auc]
    assert rows["Cut-off"][1] == f"{EARLY.label.mean():.1%}"
    later = study.predictions[study.predictions.dataset.str.contains("external")]
    cut = study.analysis.cohorts[1].cells[0].fits[0].cut_off
    assert ((later.score_1 >= cut) == (later.predicted == "1")).all()


def test_tables_and_figures_are_numbered_in_turn_and_the_contents_lead_to_headings(study):
    page = (study.folder / "report.html").read_text("utf-8")
    for kind in ("Table ", "Table S", "Figure ", "Figure S"):
        numbers = [int(x) for x in re.findall(rf"<b>{kind}(\d+)\.</b>", page)]
        assert numbers == list(range(1, len(numbers) + 1)) and numbers
    links = re.findall(r'<a href="#(\w+)">([^<]+)', page)
    assert len(links) > 3 and all(re.search(rf'<h2 id="{x}"[^>]*>{y}<', page) for x, y in links)
    main, _, supplement = page.partition('class="supplement">')
    assert all(x in supplement and x not in main for x in ("Precision-recall", "Confusion"))
    word = docx.Document(study.folder / "report.docx").element
    assert word.xpath("//w:hyperlink/@w:anchor") == [x for x, _ in links]
    assert {x for x, _ in links} <= {*word.xpath("//w:bookmarkStart/@w:name")}


def test_figures_are_fit_for_print_and_have_alt_text(study):
    for path in (pictures := [*study.folder.glob("figures/*.png")]):
        with Image.open(path) as image:
            assert round(image.info["dpi"][0]) == 300
        pdf = path.with_suffix(".pdf").read_bytes()
        assert b"/FontFile2" in pdf and b"/Type3" not in pdf
    alts = docx.Document(study.folder / "report.docx").element.xpath("//wp:docPr/@descr")
    assert len(alts) == len(pictures) and all(alts)
    assert any(f"The AUC is {study.summary.auc[0]:.1%}" in x for x in alts)
    assert "Development cohort: 600 patients" in alts[0]


def test_each_of_several_classes_has_its_row(run):
    results = run(dataset="wine", model="knn", cv={"folds": 3})
    rows, found = results.predictions, table(results, "in each class")[1]
    expected = recall_score(rows.truth, rows.predicted, average=None)
    assert [x[2].split()[0] for x in found.values()] == [f"{100 * x:.1f}" for x in expected]
    assert [int(x[0]) for x in found.values()] == [59, 71, 48]


@given(st.sampled_from([*MEASURES]), st.lists(st.floats(-90, 900), min_size=3, max_size=3))
def test_a_figure_and_its_interval_have_one_precision(measure, values):
    low, value, high = sorted(values)
    decimals = re.findall(r"\.(\d+)", str(shown(measure, Estimate(value, lo=low, hi=high))))
    assert len(decimals) == 3 and len({*map(len, decimals)}) == 1


def test_sites_are_in_natural_order(run):
    names = ["site 1", "Site 2", "site 10"]
    assert sorted(["site 10", "Site 2", "site 1"], key=natural_order) == names
    results = run(dataset=entry(clinic().assign(at=names * 100), site="at"), model="knn")
    assert [*table(results, "subgroup")[1]][1:] == names


def test_the_unit_of_follow_up_names_the_horizon(run):
    rows = clinic().assign(t=np.random.default_rng(0).uniform(1, 90, 300).round())
    dataset = entry(rows, time="t", horizon=30, positive="yes", units={"t": "months"})
    results = run(dataset=dataset, model="cox", cv={"folds": 2})
    assert "Events by 30 months" in table(results, "Performance")[1]
    assert isinstance(results.terms, pd.DataFrame) and "hazard_ratio" in results.terms


def test_a_two_line_spec_prints_at_most_fifteen_lines_of_eighty_columns(cli, monkeypatch):
    Path("s.yaml").write_text("dataset: diabetes\nmodel: [logistic, naive_bayes]")
    monkeypatch.setattr("rich.console.Console.is_terminal", True)
    monkeypatch.setenv("COLUMNS", "80")
    printed = re.sub(r"\x1b\[[\d;?]*\w", "", cli("run", "s.yaml", "--no-report", "--jobs", 1)[1])
    lines = [x for x in printed.rstrip().split("\n") if "Fitting" not in x]
    assert len(lines) <= 15 and max(map(len, lines)) <= 80 and "Rests on" in printed
