"""A diagnostic study's figures, against plain arithmetic on its file and its predictions."""

import docx
import numpy as np
import pandas as pd
import pytest
from scipy.special import expit
from sklearn.metrics import roc_auc_score

import medbench
from benchmarks.checks.studies import Setting, simulate
from medbench.core.errors import DataError
from medbench.stats.sample_size import minimum_size
from tests.verdicts import cohort_verdict

SETS = [{"name": "columns", "use": ["age", "sex"], "as": "routine"}, "none"]


def patients(n=400, seed=0):
    rng = np.random.default_rng(seed)
    age, marker = rng.normal(60, 12, n).round(1), rng.normal(size=n).round(3)
    risk = expit(-1.2 + 0.07 * (age - 60) + 1.4 * marker)
    return pd.DataFrame(
        {
            "age": age,
            "sex": rng.choice(["F", "M"], n),
            "ward": np.where(np.arange(n) < 3, "Dr <Rare>", rng.choice(["A", "B"], n)),
            "marker": marker,
            "urea": np.where(rng.random(n) < 0.1, np.nan, rng.lognormal(2, 0.3, n).round(2)),
            "old_score": expit(-1 + 0.07 * (age - 60) + rng.normal(0, 0.3, n)).round(3),
            "outcome": np.where(rng.random(n) < risk, "ill", "well"),
        }
    )


def source(table, folder, **keys):
    table.to_csv(path := folder / f"cohort{len(table)}.csv", index=False)
    return {"path": str(path), "label": "outcome", "positive": "ill", **keys}


@pytest.fixture(scope="module")
def study(tmp_path_factory):
    folder = tmp_path_factory.mktemp("study")
    keys = {"subgroups": ["sex", {"age": [60, 85]}], "drop": ["old_score"]}
    spec = {
        "dataset": source(patients(), folder, **keys),
        "reducer": SETS,
        "model": ["logistic", {"name": "score", "column": "old_score"}],
        "reference": "routine + logistic",
        "threshold": 0.2,
    }
    return medbench.run(spec, folder / "out", jobs=1)


def own_predictions(results):
    rows = results.predictions.query("reducer == 'none' and model == 'logistic'")
    return patients().join(rows.set_index("row")[["score_ill", "predicted", "fold"]])


def test_table_one_equals_pandas(study):
    table, ours = patients(), study.cohort.set_index(["variable", "level", "class"])
    for name, rows in (("all", table), *table.groupby("outcome")):
        urea, women = ours.loc["urea", "", name], ours.loc["sex", "F", name]
        expected = rows.urea.describe()[["count", "mean", "std", "50%", "25%", "75%"]]
        assert list(urea[["n", "mean", "sd", "median", "q1", "q3"]]) == pytest.approx(
            list(expected)
        )
        assert urea["missing"] == rows.urea.isna().sum()
        assert women["count"] == (rows.sex == "F").sum()
    ages = table.groupby("outcome").age
    smd = (ages.mean()["ill"] - ages.mean()["well"]) / np.sqrt(ages.var().mean())
    assert ours.loc["age", "", "all"].smd_classes == pytest.approx(smd)


def test_net_benefit_and_the_cut_off_follow_from_the_risks(study):
    rows = own_predictions(study)
    treated, ill = rows.score_ill >= 0.2, rows.outcome == "ill"
    assert ((rows.predicted == "ill") == treated).all()
    ours = study.net_benefit.query("reducer == 'none' and model == 'logistic' and threshold == .2")
    assert ours.net_benefit.item() == pytest.approx(
        (treated & ill).mean() - (treated & ~ill).mean() / 4
    )
    assert ours.treat_all.item() == pytest.approx(ill.mean() - (~ill).mean() / 4)


def test_subgroups_count_their_own_rows_and_a_small_one_has_no_estimate(study):
    rows = own_predictions(study).query("sex == 'F'")
    ours = study.subgroups.query("reducer == 'none' and model == 'logistic'").set_index("level")
    ill = rows.query("outcome == 'ill'")
    assert (ours.n["F"], ours.events["F"]) == (len(rows), len(ill))
    assert ours.sensitivity["F"] == pytest.approx((ill.predicted == "ill").mean())
    assert ours.n["85 or over"] == (patients().age >= 85).sum() > 0
    assert np.isnan(ours.auc["85 or over"])


def test_the_verdict_says_whether_the_marker_adds_value(study, run, tmp_path):
    verdict = cohort_verdict(study.analysis.cohorts[0])
    assert "ward, marker and urea together add information to the reference" in verdict
    assert "Against the reference, logistic changes AUC by +" in verdict
    useless = source(patients(), tmp_path, drop=["old_score", "marker"])
    results = run(dataset=useless, reducer=SETS, model="logistic", reference="routine + logistic")
    assert "no clear evidence that" in cohort_verdict(results.analysis.cohorts[0])


def test_word_has_real_tables_and_every_figure_and_no_report_names_a_rare_level(study):
    document = docx.Document(study.folder / "report.docx")
    cells = [cell.text for table in document.tables for row in table.rows for cell in row.cells]
    ages = patients().age
    assert f"{ages.mean():.1f} ({ages.std():.1f})" in cells
    assert len(document.inline_shapes) == len(list((study.folder / "figures").glob("*.png")))
    texts = [(study.folder / x).read_text("utf-8") for x in ("report.html", "cohort.csv")]
    assert all("rarer levels" in x and "Rare&" not in x and "<Rare" not in x for x in texts)
    assert not any("<Rare" in cell for cell in cells)


@pytest.mark.parametrize("lower", [False, True])
def test_a_score_alone_is_tested_on_all_rows(run, tmp_path, lower):
    table = patients().dropna()
    model = {"name": "score", "column": "urea", "lower": lower}
    results = run(dataset=source(patients(), tmp_path), model=model)
    assert len(results.folds) == 1 and len(results.predictions) == len(table)
    expected = roc_auc_score(table.outcome == "ill", -table.urea if lower else table.urea)
    assert results.summary.auc.item() == pytest.approx(expected)
    assert results.summary.brier.isna().all()


def test_an_external_cohort_is_set_against_the_training_rows(run, tmp_path):
    later = patients(150, seed=1).assign(age=lambda x: x.age + 6)
    results = run(
        dataset=source(patients(), tmp_path, test=source(later, tmp_path)["path"]), model="logistic"
    )
    ours = results.cohort.query("cohort == 'test' and variable == 'age'").iloc[0]
    spread = np.sqrt((later.age.var() + patients().age.var()) / 2)
    assert ours.smd_cohorts == pytest.approx((later.age.mean() - patients().age.mean()) / spread)


@pytest.mark.parametrize("rule", ["mean", "max", "vote"])
def test_aggregate_counts_patients(run, tmp_path, rule):
    visits = patients().assign(patient=np.arange(400) // 2)
    dataset = source(visits, tmp_path, group="patient")
    rows = run(dataset=dataset, model="logistic").predictions
    ours = run(dataset=dataset | {"aggregate": rule}, model="logistic")
    rows["score"] = rows.predicted == "ill" if rule == "vote" else rows.score_ill
    people = rows.assign(ill=rows.truth == "ill").groupby(["fold", "group"])
    people = people.agg({"ill": "any", "score": rule.replace("vote", "mean"), "score_ill": "mean"})
    people["score"] += (rule == "vote") * people.score_ill / 1000
    expected = np.mean([roc_auc_score(x.ill, x.score) for _, x in people.groupby("fold")])
    assert ours.summary.auc.item() == pytest.approx(expected)
    assert ours.per_class.n.sum() == 200
    assert f"prevalence of {people.ill.mean():.1%}" in (ours.folder / "summary.md").read_text(
        "utf-8"
    )
    assert "positive if any of their rows" in (ours.folder / "summary.md").read_text("utf-8")


def test_a_level_that_one_patient_holds_in_many_rows_is_not_named(run, tmp_path):
    visits = patients().assign(patient=np.arange(400) // 8)
    visits.loc[:7, "ward"] = "Dr Rare"
    dataset = source(visits, tmp_path, group="patient", subgroups=["ward"])
    results = run(dataset=dataset, model="logistic")
    for table in (results.cohort, results.subgroups):
        assert set(table.level[table.variable == "ward"]) == {"A", "B", "(rarer levels)"}


def test_with_several_classes_a_patients_rows_must_agree(run, tmp_path):
    visits = patients().assign(patient=np.arange(400) // 2, outcome=np.resize(list("abc"), 400))
    dataset = source(visits, tmp_path, group="patient", aggregate="mean", positive="a")
    with pytest.raises(DataError, match="one class for each patient"):
        run(dataset=dataset, model="logistic")


def test_rileys_worked_example():
    assert minimum_size(24, 0.174, 0.288).needed == 662


def test_simulated_studies_cover_and_find_only_true_effects():
    shares = simulate(Setting("", 500), trials=25)
    assert np.mean([x for name, x in shares.items() if name.startswith("Covers")]) > 0.92
    assert shares["A useless marker raises the AUC"] + shares["Equal subgroups differ"] <= 0.16
    assert min(shares["A true marker raises the AUC"], shares["Unequal subgroups differ"]) >= 0.8
