import numpy as np
import pandas as pd
import pyreadstat
import pytest

import medbench
from medbench.core.errors import MedbenchError
from medbench.workflow.predicting import apply_model
from tests.frames import clinic, cohort, entry

# Without its one patient beyond training's range.
NEW = clinic(200, seed=1).drop(index=185)


@pytest.fixture(scope="module")
def model(tmp_path_factory):
    path = tmp_path_factory.mktemp("saved") / "m.model"
    medbench.fit({"dataset": entry(clinic(400)), "model": "logistic"}, path)
    return path


@pytest.mark.parametrize(
    ("column", "values"),
    [
        ("glucose", NEW.glucose * 18),
        ("glucose", NEW.glucose / 18),
        ("glucose", NEW.glucose * 2.2),
        ("glucose", np.nan),
        ("glucose", NEW.glucose.mask(NEW.index % 5 > 0)),
        ("glucose", NEW.glucose.mask(NEW.index % 4 == 0, -999)),
        ("glucose", NEW.glucose.mask(NEW.index % 3 == 0, NEW.glucose * 18)),
        ("crp", NEW.crp * 10),
        ("crp", NEW.crp / 10),
        ("age", NEW.age * 12),
        ("smoker", NEW.smoker + 1),
        ("smoker", 2 * NEW.smoker - 1),
        ("ward", NEW.ward.str[:2]),
        ("ward", NEW.ward.replace("north", "N1")),
    ],
    ids=lambda x: x if isinstance(x, str) else "",
)
def test_a_column_unlike_trainings_stops_unless_forced(model, column, values):
    rows = NEW.assign(**{column: values})
    with pytest.raises(MedbenchError, match=rf"(?s)'{column}' .*--force"):
        medbench.predict(model, rows)
    assert medbench.predict(model, rows, force=True).warning.str.contains(column).all()


@pytest.mark.parametrize("factor", [1000, 0.001])
@pytest.mark.parametrize("n", [1, 2, 6])
def test_a_few_rows_in_other_units_never_pass_in_silence(model, n, factor):
    rows = NEW[:n].assign(glucose=NEW.glucose * factor)
    if n == 1:
        assert "glucose" in medbench.predict(model, rows).warning[0]
    else:
        with pytest.raises(MedbenchError, match="other units"):
            medbench.predict(model, rows)


def test_a_wild_value_marks_its_row_alone(model):
    rows = NEW.copy()
    rows.loc[3, "age"], rows.loc[7, "smoker"], rows.loc[9, "ward"] = 450, 2, "annex"
    rows.loc[11, "glucose"], rows.loc[13, "age"] = np.nan, 112
    found = medbench.predict(model, rows)
    assert found.index[found.predicted.isna()].tolist() == [3] and np.isnan(found.score_yes[3])
    assert medbench.predict(model, rows, force=True).score_yes.notna().all()
    warnings = found.warning
    assert warnings[warnings != ""].str.split(": ").str[1].to_dict() == {
        3: "age",
        7: "smoker",
        9: "ward",
        13: "age",
    }


def test_the_command_counts_withheld_rows_and_validate_scores_them(model, cli):
    NEW.assign(age=NEW.age.mask(NEW.index == 3, 620)).to_csv("new.csv", index=False)
    status, printed = cli("predict", model, "new.csv", "--out", "p.csv")
    assert status == 0 and "Wrote 198 predictions" in printed and "; 1 withheld" in printed
    assert "--force" in printed and pd.read_csv("p.csv").iloc[3, 2:5].isna().all()
    assert "Wrote 199" in cli("predict", model, "new.csv", "--out", "p.csv", "--force")[1]
    scored = medbench.validate(model, "new.csv", "validated", report=False).predictions
    assert scored.score_yes.notna().sum() == 199


def test_other_patients_of_the_same_kind_are_never_stopped(model):
    rng, warned = np.random.default_rng(0), []
    for seed in range(2, 42):
        rows = clinic(int(rng.choice([1, 2, 3, 5, 10, 50])), seed)
        warned += (medbench.predict(model, rows).warning != "").tolist()
    assert np.mean(warned) < 0.02
    for chosen in ("age > 70", "smoker == 1", "ward == 'east'", "label == 'yes'", "crp > 4"):
        assert len(medbench.predict(model, NEW.query(chosen)))


def test_a_measure_that_is_often_zero_is_judged_by_its_other_values(tmp_path):
    def with_dose(frame):
        return frame.assign(dose=(frame.crp * 10).where(frame.age > 45, 0))

    medbench.fit({"dataset": entry(with_dose(clinic())), "model": "logistic"}, tmp_path / "m")
    assert not medbench.predict(tmp_path / "m", NEW.assign(dose=0)).warning.any()
    with pytest.raises(MedbenchError, match="'dose' seems to be in other units"):
        medbench.predict(tmp_path / "m", NEW.assign(dose=with_dose(NEW).dose / 1000))


def test_true_and_false_are_one_and_zero_and_other_words_are_named(model):
    found = medbench.predict(model, NEW.assign(smoker=NEW.smoker > 0))
    pd.testing.assert_frame_equal(found, medbench.predict(model, NEW))
    with pytest.raises(MedbenchError, match="--missing 'crp=not done'"):
        medbench.predict(model, NEW.assign(crp=NEW.crp.astype(str).mask(NEW.index < 3, "not done")))


def test_swapped_codes_are_pointed_out(model):
    findings = apply_model(model, NEW.assign(smoker=1 - NEW.smoker)).findings
    assert [x.code for x in findings] == ["reversed_codes"]


def test_a_code_for_a_gap_can_be_given_for_one_column(model, cli):
    gaps = NEW.index % 4 == 0
    NEW.assign(glucose=NEW.glucose.mask(gaps, 55)).to_csv("coded.csv", index=False)
    assert cli("predict", model, "coded.csv", "--out", "p.csv")[0] == 2
    assert cli("predict", model, "coded.csv", "--out", "p.csv", "--missing", "glucose=55")[0] == 0
    expected = medbench.predict(model, NEW.assign(glucose=NEW.glucose.mask(gaps)))
    np.testing.assert_allclose(pd.read_csv("p.csv").score_yes, expected.score_yes)
    with pytest.raises(MedbenchError, match="no column 'sugar'"):
        medbench.predict(model, NEW, missing={"sugar": [55]})


@pytest.mark.parametrize(
    "methods",
    [
        {"reducer": {"name": "anova", "k": 3}, "model": "elm"},
        {"reducer": {"name": "columns", "use": ["f0", "f1", "f2"]}, "model": "auto"},
        {"model": {"name": "lasso", "max_features": 3}},
    ],
)
def test_only_the_selected_columns_are_needed(tmp_path, methods):
    table, path = cohort(120, 20, signal=2), tmp_path / "m"
    pipeline = medbench.fit({"dataset": entry(table), **methods}, path).pipeline
    expected = pipeline.predict(pipeline.prepare(table.iloc[:, :20].to_numpy()))[1][:, 1]
    for rows in (table[["f2", "f0", "f1"]], table.assign(f9="n.d.", f10=table.f10 * 1000)):
        np.testing.assert_allclose(medbench.predict(path, rows).score_yes, expected)
    with pytest.raises(MedbenchError, match=r"lacks columns that training had: 'f1'\."):
        medbench.predict(path, table[["f0", "f2"]])


def test_ranks_need_the_whole_row_on_any_scale(tmp_path):
    table, path = cohort(60, 20), tmp_path / "m"
    reducer = {"steps": ["rank", {"name": "anova", "k": 3}]}
    medbench.fit({"dataset": entry(table), "reducer": reducer, "model": "logistic"}, path)
    genes = table.iloc[:, :20]
    pd.testing.assert_frame_equal(
        medbench.predict(path, genes * 1000), medbench.predict(path, genes)
    )
    with pytest.raises(MedbenchError, match="lacks columns"):
        medbench.predict(path, genes.iloc[:, :3])


def test_among_many_genes_one_may_shift_but_not_all(tmp_path):
    medbench.fit({"dataset": entry(cohort(40, 600)), "model": "naive_bayes"}, tmp_path / "m")
    genes = cohort(30, 600, seed=1).iloc[:, :600]
    findings = apply_model(tmp_path / "m", genes.assign(f9=genes.f9 + 9)).findings
    assert [x.code for x in findings] == ["shifted_columns"]
    with pytest.raises(MedbenchError, match="other units"):
        medbench.predict(tmp_path / "m", 2 ** (genes + 8))


def test_only_its_own_unedited_predictions_are_replaced(model, cli, tmp_path):
    NEW.to_csv("a.csv", index=False)
    assert cli("predict", model, "a.csv", "--out", "p.csv")[0] == 0
    NEW[:50].to_csv("a.csv", index=False)
    NEW[50:].to_csv("b.csv", index=False)
    assert [cli("predict", model, x, "--out", "p.csv")[0] for x in ("a.csv", "b.csv")] == [0, 2]
    path = tmp_path / "p.csv"
    (tmp_path / "copy.csv").write_bytes(path.read_bytes())
    path.write_text(edited := path.read_text() + "checked by Dr X\n")
    NEW.to_csv("a.csv", index=False)
    for out in ("p.csv", "copy.csv", "."):
        status, printed = cli("predict", model, "a.csv", "--out", out, "--force")
        assert status == 2 and "will not overwrite" in printed
    assert path.read_text() == edited and len(pd.read_csv("copy.csv")) == 50


def test_every_kind_of_table_gives_the_same_predictions(model, tmp_path):
    rows = NEW[:20].drop(columns="label")
    arff = [f"@attribute {x} {'{east,west,north}' if x == 'ward' else 'numeric'}" for x in rows]
    arff = ["@relation new", *arff, "@data", rows.to_csv(header=False, index=False)]
    writers = {
        "new.csv.gz": lambda path: rows.to_csv(path, sep=";", decimal=",", index=False),
        "new.xlsx": lambda path: rows.to_excel(path, startrow=2, index=False),
        "new.parquet": rows.astype({"ward": "category"}).to_parquet,
        "new.dta": rows.astype({"ward": "category"}).to_stata,
        "new.sav": lambda path: pyreadstat.write_sav(rows, str(path)),
        "new.arff": lambda path: path.write_text("\n".join(arff)),
    }
    expected = medbench.predict(model, rows).score_yes
    for name, write in writers.items():
        write(tmp_path / name)
        found = medbench.predict(model, tmp_path / name).score_yes
        np.testing.assert_allclose(found, expected, err_msg=name)


def test_fit_passes_over_scores(tmp_path):
    score, dataset = {"name": "score", "column": "crp"}, entry(clinic())
    saved = medbench.fit({"dataset": dataset, "model": [score, "logistic"]}, tmp_path / "m")
    assert saved.provenance.model.label == "logistic"
    with pytest.raises(MedbenchError, match="nothing to save"):
        medbench.fit({"dataset": dataset, "model": score}, tmp_path / "m")
