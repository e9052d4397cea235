import re
import shlex
import shutil
from pathlib import Path

import pandas as pd
import pytest

from docs import make_reference
from medbench.spec.loading import load_experiment
from tests.helpers import blobs

ROOT = Path(__file__).parents[1]
PAGES = [
    ROOT / "README.md",
    ROOT / "results/papers/README.md",
    *sorted((ROOT / "docs").rglob("*.md")),
]


def blocks(page, language):
    return re.findall(rf"```{language}\n(.*?)```", (ROOT / "docs" / page).read_text("utf-8"), re.S)


def test_the_reference_is_current():
    assert make_reference.PATH.read_text("utf-8") == make_reference.reference()


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.relative_to(ROOT).as_posix())
def test_links_lead_somewhere(page):
    targets = re.findall(r"\]\((?!http)([^)#]+)", page.read_text("utf-8"))
    assert [target for target in targets if not (page.parent / target).exists()] == []


def test_the_manuals_specs_are_valid(tmp_path):
    for text in (
        blocks("spec.md", "yaml")
        + blocks("data.md", "yaml")
        + blocks("formats.md", "yaml")
        + blocks("images.md", "yaml")
    ):
        (tmp_path / "spec.yaml").write_text(text, "utf-8")
        assert load_experiment(tmp_path / "spec.yaml").datasets


def test_the_tutorial_runs_as_written(cli, tmp_path):
    shutil.copytree(ROOT / "docs/tutorial", tmp_path, dirs_exist_ok=True)
    for block in blocks("tutorial.md", "sh"):
        status, printed = cli(*shlex.split(block)[1:])
        assert status == 0, printed
    for block in blocks("tutorial.md", "python"):
        exec(block, {})
    predictions = pd.read_csv("predictions.csv")
    assert predictions.id[0] == "P351" and set(predictions.predicted) == {"Cirrhosis", "Other"}
    assert predictions.warning.isna().all() and pd.read_csv("validated/summary.csv").auc_lo[0] > 0.5


def test_the_readme_runs_as_written_and_prints_what_it_shows(cli, tmp_path):
    shutil.copytree(ROOT / "docs/tutorial", tmp_path, dirs_exist_ok=True)
    printed = ""
    for line in blocks("../README.md", "sh")[1].splitlines()[1:]:
        status, text = cli(*shlex.split(line, comments=True)[1:])
        assert status == 0, text
        printed += text
    (shown,) = blocks("../README.md", "text")
    shown, printed = (re.sub(r"[\d.]+ m?s\b|─+", "", text).split() for text in (shown, printed))
    assert " ".join(shown) in " ".join(printed)


def test_the_study_runs_as_written(cli, tmp_path):
    (tmp_path / "cirrhosis.yaml").write_text(*blocks("study.md", "yaml"), "utf-8")
    check, run = (cli(*shlex.split(x)[1:]) for x in blocks("study.md", "sh")[0].splitlines())
    assert (check[0], run[0]) == (0, 0)
    assert "Riley" in check[1] and "reference" in run[1]
    assert "together add information" in " ".join(run[1].split())


def test_the_follow_up_page_runs_as_written(cli, tmp_path):
    (tmp_path / "datasets").mkdir()
    shutil.copy(ROOT / "datasets/pbc.csv.gz", tmp_path / "datasets")
    for line in blocks("follow-up.md", "sh")[0].splitlines():
        status, printed = cli(*shlex.split(line)[1:])
        assert status == 0, printed
    spec = (tmp_path / "pbc.yaml").read_text("utf-8")
    assert all(f"{x}  # CHECK" in spec for x in blocks("follow-up.md", "yaml")[0].splitlines())
    assert "by time 1,826" in (tmp_path / "five-year-risk.html").read_text("utf-8")


def test_the_example_method_works():
    exec(*blocks("extending.md", "python"), names := {"__name__": "__main__"})
    assert names["Centroid"]().fit(*blobs()).score(*blobs()) == 1
