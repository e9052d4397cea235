import medbench
from medbench.report.trees import tree_files


def trees_of(tmp_path, model):
    rows = [
        f"{ward},{age},{'ill' if ward == 'west' and age > 40 else 'well'}"
        for ward in ("east", "west")
        for age in range(31, 61)
    ]
    (tmp_path / "clinic.csv").write_text("\n".join(["ward,age,state", *rows]))
    dataset = {"path": str(tmp_path / "clinic.csv"), "label": "state", "positive": "ill"}
    spec = {"dataset": dataset, "model": model, "cv": {"folds": 2}}
    return tree_files(medbench.run(spec, tmp_path / "out", jobs=1, report=False).analysis)


def test_a_run_prints_its_tree_in_the_users_words(tmp_path):
    assert trees_of(tmp_path, ["knn", "c45"])["trees.txt"].decode().splitlines()[-6:] == [
        "clinic: c45",
        "===========",
        "ward = east: well (30)",
        "ward = west",
        "|   age <= 40: well (10)",
        "|   age > 40: ill (20)",
    ]


def test_a_run_without_a_tree_has_no_file(tmp_path):
    assert trees_of(tmp_path, "knn") == {}
