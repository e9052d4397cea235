"""A new measure is one entry, and a new section is one function."""

import pandas as pd
import pytest

import medbench
from medbench.report import document
from medbench.report.blocks import Heading, Paragraph, Table
from medbench.stats.counts import ratio
from medbench.stats.measures import MEASURES, CountMeasure

PAGES = ("summary.md", "summary.tex", "report.html")
SPEC = "dataset: diabetes\nmodel: logistic\ncv: {folds: 3}"


@pytest.fixture
def outputs(cli, tmp_path):
    def run():
        (tmp_path / "s.yaml").write_text(SPEC)
        printed = cli("run", "s.yaml", "--out", "out", "--jobs", 1)[1]
        return {"terminal": printed} | {x: (tmp_path / "out" / x).read_text("utf-8") for x in PAGES}

    return run


def test_a_new_measure_is_in_every_table_with_its_interval(outputs, monkeypatch):
    misses = CountMeasure(name="fnr", title="Misses", formula=lambda c: ratio(c.fn, c.tp + c.fn))
    monkeypatch.setitem(MEASURES, "fnr", misses)
    texts = outputs()
    (summary,) = pd.read_csv("out/summary.csv").itertuples()
    assert summary.fnr == pytest.approx(1 - summary.sensitivity)
    assert summary.fnr_lo < summary.fnr < summary.fnr_hi
    assert "Misses" in texts["terminal"] and f"{100 * summary.fnr:.1f}" in texts["terminal"]
    for page in PAGES:
        assert all(f"{100 * x:.1f}" in texts[page] for x in (summary.fnr_lo, summary.fnr_hi))
    results = medbench.rebuild("out")
    assert "fnr" in results.folds and "fnr" in results.per_class


def test_a_new_section_is_in_every_format(outputs, monkeypatch):
    outputs()
    monkeypatch.setattr(document, "SECTIONS", document.SECTIONS.copy())

    @document.section(60)
    def head_count(cohort):
        yield Heading("Head count")
        yield Paragraph("Everyone was counted.")
        yield Table(["Who", "Number"], [["Patients", f"n={cohort.design.n_patients}"]])

    for text in outputs().values():
        assert all(words in text for words in ("Head count", "Everyone was counted.", "n=768"))
