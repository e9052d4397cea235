import json
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
import yaml

from medbench.models import MODELS
from medbench.reducers import REDUCERS
from tests.frames import bundled, cohort


def test_help_and_workers_load_nothing_heavy():
    def loaded(module):
        code = f"import sys, {module}; print(*sys.modules)"
        return set(subprocess.check_output([sys.executable, "-c", code], text=True).split())

    assert not loaded("medbench.cli.app") & {"numpy", "pydantic", "rich"}
    heavy = {"pandas", "matplotlib", "scipy.stats", "sklearn", "pydantic"}
    assert not loaded("medbench.engine.scheduler") & heavy
    assert not loaded("medbench.workflow.starter") & {"yaml", "medbench.reducers"}
    assert "pydantic" not in loaded("medbench.spec.loading")
    assert not loaded("medbench.workflow.starter, medbench.cli.results") & {
        "scipy.linalg",
        "scipy.special",
    }


def test_run_prints_a_table_that_fits_80_columns(cli, monkeypatch):
    monkeypatch.setenv("COLUMNS", "80")
    Path("s.yaml").write_text('dataset: iris\nmodel: {name: elm, hidden: 9, as: "[bold]a\\e[2J"}')
    status, printed = cli("run", "s.yaml", "--no-report")
    (row,) = (line for line in printed.splitlines() if line.endswith(" ms"))
    assert status == 0 and row.startswith(r"[bold]a\x1b[2J") and len(row) <= 80
    record = json.loads(Path("results/s/run.json").read_text())
    assert record["spec"]["dataset"][0]["model"][0]["params"]["activation"] == "sigmoid"
    assert cli("report", "results/s")[0] == 0 and Path("results/s/report.html").exists()


@pytest.mark.parametrize(
    ("words", "status", "message"),
    [
        ("run elm_vs_pb", 2, "Did you mean 'elm_vs_bp'"),
        ("run elm_vs_bp --jobs 0", 2, "--jobs"),
        ("check elm_vs_bp", 0, "3 models × 25 splits"),
        ("check papers/elm_vs_bp/table2", 1, "MEDBENCH_DATA"),
        ("report .", 2, "not a results folder"),
        ("list", 0, "lidc_outlines"),
        ("list modles", 2, "Did you mean 'models'"),
        ("show colon", 0, "tumour"),
        ("show elm_vs_bp", 0, "repeats: 5"),
        ("fetch iris flame", 1, "flame.arff"),
        ("schema", 0, '"$schema"'),
        ("init absent.csv --label x", 2, "no file"),
        ("fit elm_vs_bp --out m", 2, "Add --dataset"),
        ("predict absent absent.csv --out p.csv", 2, "not a model"),
        ("reproduce elm", 2, "Unknown paper"),
    ],
)
def test_status_and_message(cli, words, status, message):
    found, printed = cli(*words.split())
    assert found == status and message in printed
    assert not list(Path().iterdir())


def test_a_caveat_is_printed_in_full_once(cli):
    bundled("diabetes").to_csv("d.csv", index=False)
    Path("s.yaml").write_text("dataset: {path: d.csv, label: label}\nmodel: logistic")
    for words in ("check s.yaml", "run s.yaml --no-report --no-importance"):
        printed = cli(*words.split())[1]
        assert "Caveat: Zeros" in printed and printed.count("were read as measured") == 1
    assert "were read as measured" in printed.partition("It beats chance")[2]


def test_bundled_data_draw_no_caveat_and_routine_notes_stay_in_the_audit(cli):
    Path("s.yaml").write_text("dataset: [diabetes, liver]\nmodel: logistic")
    printed = cli("run", "s.yaml", "--no-report", "--no-importance")[1]
    assert "Caveat" not in printed and "values are missing" not in printed
    assert "values are missing" in Path("results/s/summary.md").read_text("utf-8")
    assert "values are missing" in cli("check", "s.yaml")[1]


def test_every_method_can_be_shown(cli):
    assert all(cli("show", name)[0] == 0 for name in (*MODELS, *REDUCERS))


def test_init_guesses_roles_and_its_spec_runs(cli):
    table = cohort().replace({"yes": ">30", "no": "NO"})
    table["exam_id"] = np.arange(60) * 2 // 3 * 11
    table["patient_id"], table["Hospital"] = np.arange(60) // 2 * 7, ["A", "B"] * 30
    table["seen"] = [f"{day % 28 + 1}.2.2020" for day in range(60)]
    table["icd"] = [f"V{row}" if row % 9 == 0 else f"{250 + row % 15}.1" for row in range(60)]
    table.to_csv("my data.csv", sep=";")
    assert cli("init", "my data.csv", "--label", "label", "--out", "specs/s.yaml")[0] == 0
    spec = Path("specs/s.yaml").read_text()
    for line in (
        'id: "column 1"',
        'group: "patient_id"',
        'site: "Hospital"',
        'drop: ["exam_id", "seen"]',
        'categorical: ["icd"]',
    ):
        assert line in spec
    assert cli("run", "specs/s.yaml", "--no-report", "--jobs", "1")[0] == 0
    assert cli("init", "my data.csv", "--label", "label", "--out", "specs/s.yaml")[0] == 2


def test_init_answers_every_stop_and_prints_its_guesses(cli):
    rows = np.arange(120)
    table = cohort(30, signal=0).loc[rows // 4].replace({"yes": "ckd", "no": "notckd"})
    table.iloc[:, :4] += np.random.default_rng(0).normal(0, 0.1, (120, 4))
    table["RID"] = [str(x) if x % 9 else f"{x}a" for x in rows // 4 * 37 % 101]
    table["age"] = np.where(rows % 20, 40 + rows * 7 % 31, -999)
    table["insulin"] = np.where(rows % 7, 50 + rows * 13 % 47, 0)
    table["diagnostics_Mask-original_VoxelNum"], table["glcm_Id"] = rows % 9, np.sin(rows)
    table["mail\x1b[2J\x9b\u202e"] = [f"{row}@example.org" for row in rows]
    table.to_csv("t.csv", index=False)
    status, printed = cli("init", "t.csv", "--label", "label")
    text = Path("t.yaml").read_text("utf-8")
    assert status == 0 and all(line.isprintable() for line in (text + printed).split("\n"))
    dataset = yaml.safe_load(text)["dataset"]
    assert sorted(dataset.pop("features")) == ["age", "f0", "f1", "f2", "f3", "glcm_Id", "insulin"]
    assert dataset == {
        "path": "t.csv",
        "label": "label",
        "positive": "ckd",
        "group": "RID",
        "drop": ["diagnostics_*", table.columns[-1]],
        "missing": {"age": ["-999"]},
    }
    assert printed.count("# CHECK") == 5 and '"insulin": ["0"]' in printed
    assert cli("check", "t.yaml")[0] == 0
