import csv
import html
import os
import re
import shutil
import subprocess

import numpy as np
import pytest
from markdown_it import MarkdownIt

import medbench
from medbench.report.sheet import spreadsheet_text
from tests.frames import cohort, entry
from tests.programs import chromium, program

NAMES = ["<script>", "50%_a&b", "$x^$", "恶性", "Xơ gan nặng", "=1+1", "[red]*a*|b"]


@pytest.fixture(scope="module")
def results(tmp_path_factory):
    table = cohort(84).assign(label=NAMES * 12, chart=[f"secret-{row}" for row in range(84)])
    table = table.rename(columns={"f0": "@SUM(A1)$"})
    spec = {
        "dataset": entry(table, id="chart", positive="恶性", **{"as": "<b>$co_hort"}),
        "reducer": {"name": "anova", "k": 4},
        "model": [{"name": "bp", "epochs": 5, "as": name} for name in NAMES]
        + [{"name": "elm", "calibrate": True, "sweep": {"hidden": [3, 9]}}],
        "cv": {"folds": 3},
    }
    return medbench.run(spec, tmp_path_factory.mktemp("report"), jobs=1)


def test_every_figure_that_applies_is_written_twice(results):
    kinds = [
        "forest",
        "time",
        "flow",
        "roc",
        "precision_recall",
        "decision_curve",
        "confusion",
        "calibration",
        "sweep1",
        "convergence",
        "features1",
        "importance",
    ]
    expected = {f"b_co_hort-{kind}.{suffix}" for kind in kinds for suffix in ("png", "pdf")}
    assert {path.name for path in (results.folder / "figures").iterdir()} == expected


def test_the_page_opens_offline_with_names_as_typed_and_no_rows(results, tmp_path):
    page = results.folder / "report.html"
    flags = "--headless --disable-gpu --disable-quic --no-first-run --disable-sync --dump-dom"
    flags += " --disable-background-networking --disable-component-update --enable-logging=stderr"
    flags += " --no-sandbox" * (hasattr(os, "geteuid") and os.geteuid() == 0)
    browser = chromium()
    command = [browser, *flags.split(), f"--user-data-dir={tmp_path}", page.as_uri()]
    opened = subprocess.run(command, capture_output=True, text=True, timeout=120, check=True)
    # The page's own policy turns any attempt to load something into a console error.
    assert "CONSOLE" not in opened.stderr and "default-src 'none'" in opened.stdout
    assert "<script" not in opened.stdout and "secret-" not in opened.stdout
    shown = html.unescape(re.sub(r"<[^>]*>", "", opened.stdout))
    assert all(name in shown for name in NAMES) and "3-fold cross-validation" in shown
    assert opened.stdout.count('src="data:image/png') == 12


@pytest.mark.parametrize("engine", ["pdflatex", "xelatex"])
def test_the_latex_compiles(results, tmp_path, engine):
    source = results.folder / "summary.tex"
    subprocess.run(
        [program(engine), "-halt-on-error", "-interaction=nonstopmode", source],
        cwd=tmp_path,
        check=True,
        capture_output=True,
    )
    text = subprocess.check_output([program("pdftotext"), tmp_path / "summary.pdf", "-"], text=True)
    assert "<script>" in text and "[red]*a*|b" in text and "50%" in text
    assert engine == "pdflatex" or all(name in text for name in NAMES)


def test_markdown_shows_names_as_typed(results):
    rendered = (
        MarkdownIt("commonmark").enable("table").render((results.folder / "summary.md").read_text())
    )
    assert all(f"<td>anova + {html.escape(name)}</td>" in rendered for name in NAMES)


def test_no_cell_of_a_csv_is_a_formula(results):
    for path in results.folder.glob("*.csv"):
        assert not [
            x
            for row in csv.reader(path.read_text().splitlines())
            for x in row
            if x[:1] in "=@" and x
        ]
    assert "=1+1" in results.predictions.truth.tolist()
    assert [spreadsheet_text(x) for x in ("-1", "++", "-2+3", " =A1")] == [
        "-1",
        "++",
        "'-2+3",
        "' =A1",
    ]


def test_a_report_is_rebuilt_from_the_store_alone(results, tmp_path):
    shutil.copy(results.folder / "store.sqlite", tmp_path)
    medbench.rebuild(tmp_path)
    for path in results.folder.rglob("*.*"):
        if path.suffix != ".sqlite":
            assert (
                tmp_path / path.relative_to(results.folder)
            ).read_bytes() == path.read_bytes(), path.name


def test_the_verdict_separates_leader_peers_and_losers(run):
    useless = {"name": "sklearn.dummy.DummyClassifier", "as": "guess"}
    models = [{"name": "elm", "hidden": hidden, "as": f"e{hidden}"} for hidden in (50, 51)]
    results = run(dataset=["wdbc", "wine"], model=[*models, useless], cv={"folds": 5})
    text = (results.folder / "summary.md").read_text()
    assert re.search(
        r"Best:\*\* e5\d.* e5\d cannot be told apart from e5\d.*e5\d beats guess.*guess does not"
        r" clearly.*guess calls every patient '\w+', which is of no use",
        text,
        re.S,
    )
    assert "Friedman" in text and np.all(results.comparisons.p_holm >= results.comparisons.p)


def test_escape_codes_reach_no_text_file(run):
    table = cohort().assign(ward=["a\x1b[2J", "b\x9b"] * 30)
    table["label"] = np.where(table.ward == "b\x9b", table.label, "no\x1b]0;x\x07")
    dataset = entry(table, keep=["ward"], **{"as": "d\x1b[31m"})
    results = run(dataset=dataset, model=["c45", "fmnn"], cv={"folds": 2}, report=True)
    for path in results.folder.glob("*.*"):
        if path.suffix not in (".sqlite", ".docx"):
            assert not re.search("[\x1b\x07\x9b]", path.read_text("utf-8")), path.name
