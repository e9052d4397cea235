"""No patient, and no copied row, is on both sides of a split."""

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from PIL import Image

from medbench.core.errors import DataError, SpecError
from tests.frames import cohort, load, settled, stop_of

WHO = np.arange(160) // 4
NUMBERS = np.random.default_rng(1).choice(9000, 40, replace=False) + 1000


def visits(noise=0.2):
    table = cohort(40, 6, signal=0).loc[WHO].reset_index(drop=True)
    table.iloc[:, :6] += np.random.default_rng(0).normal(0, noise, (160, 6)).round(4)
    return table


def same_partition(codes, truth):
    return len(set(codes)) == len(set(truth)) == len(set(zip(codes, truth, strict=True)))


@pytest.mark.parametrize(
    "form",
    [
        "{0}",
        "{0}.5",
        "x{0:x}",
        "voice_S{0}_{1}",
        "{1}-{0}",
        "a\\{0}\\{1}.wav",
        "{0}0{1}",
        "{0}v{1}",
    ],
)
@pytest.mark.parametrize("keys", [{}, {"drop": "RID"}, {"id": "RID"}])
def test_a_patient_is_found_whatever_its_form_or_role(form, keys):
    table = visits().assign(RID=[form.format(NUMBERS[x], row % 4) for row, x in enumerate(WHO)])
    dataset = settled(table.sample(frac=1, random_state=0).sort_index(), **keys)
    assert same_partition(dataset.samples.groups, WHO)
    assert "RID" not in dataset.samples.columns.names


def test_patients_are_found_when_labels_are_sorted_or_change():
    table = visits().assign(RID=np.sort(NUMBERS)[WHO])
    for labels in (WHO < 20, np.random.default_rng(0).random(160) < 0.5):
        assert stop_of(table.assign(label=labels)).fix == {"group": "RID"}


def test_a_group_that_is_finer_than_the_patient_is_not_enough():
    table = visits().assign(RID=NUMBERS[WHO], scan=np.arange(160) // 2)
    assert stop_of(table, group="scan").fix == {"group": "RID"}


def test_measurements_diagnoses_and_class_names_are_no_patients():
    table = cohort(600, signal=3)
    assert load(table.assign(binned=(table.f0 * 4).round())).samples.groups is None
    subtype = 2 * (np.arange(600) % 6) + (table.label == "yes")
    assert stop_of(table.assign(subtype=subtype)).fix == {"drop": ("subtype",)}
    kinds = [f"K{x}" for x in np.arange(240) % 12]
    named = cohort(240).assign(label=kinds, name=[f"{x}_{i}" for i, x in enumerate(kinds)])
    assert load(named, id="name").samples.groups is None


def test_none_and_keep_waive_the_stop():
    table = visits().assign(RID=NUMBERS[WHO])
    assert load(table, group="none").samples.groups is None
    assert "RID" in load(table, keep="R*").samples.columns.names


@pytest.mark.parametrize(
    ("pattern", "error", "message"),
    [("(", SpecError, "not a regular expression"), ("S1\\d", DataError, "finds no patient")],
)
def test_a_bad_pattern_is_named(pattern, error, message):
    table = visits().assign(name=[f"S{x}_{row}" for row, x in enumerate(WHO)])
    with pytest.raises(error, match=message):
        load(table, group={"column": "name", "pattern": pattern})


def test_a_folder_in_an_images_path_is_a_patient(tmp_path):
    rng = np.random.default_rng(0)
    for patient in range(16):
        folder, base = tmp_path / str(patient % 2) / f"q{NUMBERS[patient]}", rng.random((6, 6))
        folder.mkdir(parents=True)
        for index in range(3):
            pixels = 200 * base + 40 * rng.random((6, 6))
            Image.fromarray(pixels.astype(np.uint8)).save(folder / f"{index}.png")
    dataset = settled(tmp_path)
    assert same_partition(dataset.samples.groups, [x.split("/")[1] for x in dataset.ids])


@pytest.mark.parametrize("role", ["id", "drop", "group", "keep_as_feature"])
def test_shared_ids_stop_only_when_the_rows_resemble(role):
    ids = np.random.default_rng(0).permutation(5000)[:100]
    train, keys = cohort(100, 6).assign(v7=ids), {} if "_" in role else {role: "v7"}
    strangers = cohort(40, 6, seed=1).assign(v7=ids[:40])
    assert load(train, test={"path": strangers}, **keys).held_out.sum() == 40
    again = train[:40].copy()
    again.iloc[:, :6] += np.random.default_rng(0).normal(0, 0.2, (40, 6))
    with pytest.raises(DataError, match="both training and test rows"):
        load(train, test={"path": again}, **keys)


@settings(max_examples=15, deadline=None)
@given(st.integers(0, 10**6), st.integers(1, 4), st.booleans())
def test_copies_share_a_group_and_nothing_else_does(seed, digits, numbered):
    rng = np.random.default_rng(seed)
    table = cohort(60, 5, signal=0, seed=seed).round(digits)
    rows = rng.permutation(np.arange(60).repeat(np.where(table.label == "yes", 4, 1)))
    table = table.loc[rows].reset_index(drop=True)
    dataset = load(table.assign(v7=rng.permutation(10**5)[: len(rows)]) if numbered else table)
    assert same_partition(dataset.samples.groups, rows) and dataset.groups is None


def test_coarse_rows_are_copies_only_if_their_labels_say_so():
    rng = np.random.default_rng(0)
    coarse = pd.DataFrame(rng.integers(2, size=(300, 13))).add_prefix("x")
    coarse["label"] = rng.integers(2, size=300)
    assert coarse.iloc[:, :13].duplicated().any() and load(coarse).samples.groups is None
    groups = load(pd.concat([coarse[:100]] * 3, ignore_index=True)).samples.groups
    assert (groups.reshape(3, 100) == groups[:100]).all()


def test_a_copy_joins_two_patients_unless_there_is_no_group():
    table = cohort().assign(who=np.arange(60) // 2)
    table.iloc[59, :5] = table.iloc[0, :5]
    groups = load(table, group="who").samples.groups
    assert set(np.flatnonzero(groups == groups[0])) == {0, 1, 58, 59}
    independent = load(table, group="none", drop="who")
    assert independent.samples.groups is None and independent.findings[-1].level == "caveat"


def test_every_row_left_out_is_counted():
    train = cohort().assign(ward=["a"] * 55 + ["b"] * 5)
    test = pd.concat([train[:7], cohort(20, seed=1).assign(ward="a")], ignore_index=True)
    dataset = load(train, test={"path": test}, exclude={"ward": "b"}, sample=40)
    assert dataset.rows[dataset.held_out].tolist() == list(range(7, 27))
    assert dataset.flow.read == 87
    assert dataset.flow.left_out == {
        "excluded": 5,
        "repeats of training rows": 7,
        "not sampled": 15,
    }
    with pytest.raises(DataError, match="Every test row repeats"):
        load(train, test={"path": train[:9]})


def test_the_checksum_follows_the_rows_and_not_the_features():
    checksum = load(cohort()).source_checksum
    assert load(cohort(), features="f1").source_checksum == checksum
    assert load(cohort(seed=1)).source_checksum != checksum


@pytest.mark.parametrize("role", ["id", "drop"])
def test_one_patient_who_came_back_shares_a_fold_and_stops_nothing(tmp_path, role):
    table = cohort(300).assign(subject=np.r_[1001:1300, 1010])
    table.to_csv(path := tmp_path / "table.csv", index=False)
    groups = load(path, **{role: "subject"}).samples.groups
    assert groups[9] == groups[-1] and len(set(groups)) == 299
    table.assign(subject=np.r_[1001:1291, 1001:1011]).to_csv(path, index=False)
    with pytest.raises(DataError, match="group"):
        load(path, **{role: "subject"})


def test_one_repeated_id_does_not_hide_the_patients_inside_the_ids(tmp_path):
    rng, patient = np.random.default_rng(0), np.arange(300) // 6
    X = rng.normal(size=(50, 6))[patient] + rng.normal(0, 0.1, (300, 6))
    names = [f"voice_S{x:02}_{take % 6}" for take, x in enumerate(patient)]
    names[1] = names[0]
    table = (
        cohort(300).filter(["label"]).assign(name=names, **dict(zip("abcdef", X.T, strict=True)))
    )
    table["label"] = rng.choice(table.label.unique(), 50)[patient]
    table.to_csv(path := tmp_path / "table.csv", index=False)
    with pytest.raises(DataError, match="Part of column 'name' behaves like a patient's id"):
        load(path, id="name")


def test_a_districts_measurement_is_no_id_though_its_rows_share_a_fold():
    rng, district = np.random.default_rng(0), np.arange(600) // 6
    X = rng.normal(size=(100, 6))[district] + rng.normal(0, 0.85, (600, 6))
    risk = rng.normal(0, 2.5, 100)[district] + rng.logistic(size=600)
    table = pd.DataFrame(X.round(3)).add_prefix("f").assign(label=(risk > 0) * 1)
    values = (rng.choice(500, 100, replace=False) + 300)[district]
    assert stop_of(table.assign(x=values)).fix == {"group": "x"}
    for measured in (values / 1000, np.where(district < 25, 900, values)):
        dataset = load(table.assign(x=measured))
        assert same_partition(dataset.samples.groups, district) and dataset.groups is None


def test_an_age_a_risk_score_and_a_subtype_are_no_patients():
    rng = np.random.default_rng(0)
    items = pd.DataFrame(rng.integers(2, size=(1500, 8))).add_prefix("item")
    score = (items @ rng.normal(size=8)).round(4)
    table = items.assign(score=score, label=(score + rng.logistic(size=1500) > 0) * 1)
    for keys in ({}, {"drop": "score"}):
        assert load(table, **keys).samples.groups is None
    vitals = pd.DataFrame(rng.integers(4, size=(150, 5))).assign(age=rng.integers(20, 65, 150))
    rows = rng.integers(150, size=900)
    repeated = vitals.add_prefix("v").loc[rows].assign(label=rng.integers(2, size=900))
    assert same_partition(
        load(repeated).samples.groups, repeated.groupby(list(repeated)[:-1]).ngroup()
    )
    kind = rng.integers(12, size=900)
    X = pd.DataFrame(2 * rng.normal(size=(12, 6))[kind] + rng.normal(size=(900, 6))).add_prefix("x")
    assert stop_of(X.assign(kind=kind, label=kind % 2)).fix == {"drop": ("kind",)}
