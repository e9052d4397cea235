"""Values as people type them read as clean ones do, or stop with the cause."""

from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import medbench
from medbench.core.errors import DataError, MedbenchError
from medbench.data.cells.text_values import MISSING, code_text, recode, with_initials_merged
from medbench.data.table import objects
from tests.frames import cohort, entry, load, settled, stop_of

TABLE = cohort(200)
RNG = np.random.default_rng(1)
VALUES = RNG.integers(20, 900, 200) / 10
AGES = RNG.integers(20, 86, 200)


def last(dataset):
    return dataset.samples.X[:, -1]


def coded(texts):
    return code_text(objects(texts.split(",")), MISSING)


def typed(*forms):
    return [forms[row % len(forms)].format(value) for row, value in enumerate(VALUES)]


@pytest.mark.parametrize(
    "forms",
    [
        ("{}", "{} H", "{} L", "{}HH", "{} (L)", "{} High"),
        ("{}", "{}*", "↑{}", "{} ↓", "H {}"),
        ("{} years", "{} Year", "{}years"),
        ("{} mmol/L", "{} mmol/l H", "{} mmol/L*"),
        ("{} mL/min/1.73m2",),
        ("{} 10^9/L",),
        ("{}%", "{} %"),
        ("${}",),
    ],
)
def test_a_flag_or_one_unit_is_left_off(forms):
    dataset = load(TABLE.assign(x=typed(*forms)))
    np.testing.assert_array_equal(last(dataset), VALUES)
    assert "units" in [finding.code for finding in dataset.findings]


def test_a_unit_on_some_numbers_must_be_the_headers():
    texts = typed("{}", "{} kg")
    np.testing.assert_array_equal(last(load(TABLE.assign(**{"Weight (kg)": texts}))), VALUES)
    assert "looks numeric" in stop_of(TABLE.assign(weight=texts)).cause


@pytest.mark.parametrize("forms", [("{} mg", "{} g"), (*["{} years"] * 99, "{} months")])
def test_different_units_stop(forms):
    assert "mix units" in stop_of(TABLE.assign(x=typed(*forms))).cause


@pytest.mark.parametrize(
    "levels",
    [
        ["0", "1+", "2+", "3+"],
        ["5 mg", "10 mg", "20 mg"],
        [f"H{x}" for x in range(12)],
        [f"{x}-{x + 4} years" for x in range(0, 70, 5)],
        [f"{x} {word}ology" for x, word in enumerate("abcdefghijkl")],
    ],
)
def test_categories_with_digits_stay_categories(levels):
    assert set(load(TABLE.assign(x=RNG.choice(levels, 200))).samples.columns.levels[4]) == {*levels}


def test_limits_words_and_decimal_commas_go_with_a_unit(tmp_path):
    ages = [f"{x}+ years" if x == 85 else f"{x} years" for x in AGES]
    np.testing.assert_array_equal(last(settled(TABLE.assign(x=ages))), AGES)
    texts = ["<2,0 L", "Clotted", *(x.replace(".", ",") for x in typed("{}", "{} H")[2:])]
    TABLE.assign(x=texts).to_csv(path := tmp_path / "t.csv", index=False, sep=";", decimal=",")
    np.testing.assert_array_equal(last(settled(path)), [2, np.nan, *VALUES[2:]])
    mixed = [x.replace(".", ",", row % 2) for row, x in enumerate(typed("{} g/L"))]
    np.testing.assert_array_equal(last(settled(TABLE.assign(x=mixed))), VALUES)


@pytest.mark.parametrize(
    ("texts", "levels"),
    [
        ("Yes,Y,No,N", "No,Yes"),
        ("Y,Y,Yes,N,Unknown", "N,Unknown,Yes"),
        ("Y,N,Yes,No,Not known", "No,Not known,Yes"),
        ("M,F,Female", "Female,M"),
        ("pos,Positive,P,neg", "neg,Positive"),
        ("L,R,Left,Right", "Left,Right"),
    ],
)
def test_an_initial_is_its_word(texts, levels):
    assert with_initials_merged(coded(texts)).levels == tuple(levels.split(","))


@pytest.mark.parametrize(
    "texts",
    [
        "A,AB,B,O",
        "A,AB,B,BB",
        "I,II,III",
        "I,III,V,VII",
        "A,Absent",
        "M,Mild,Moderate,S,Severe",
        "A,B,C,Absent,Both",
        "Yes,No,N,Never",
    ],
)
def test_real_levels_stay_apart(texts):
    assert set(with_initials_merged(coded(texts)).levels) == set(texts.split(","))


@pytest.mark.parametrize(
    ("texts", "levels", "codes"),
    [
        ("Y", "No,Yes", [1]),
        ("Male,m", "F,M", [1, 1]),
        ("R", "Left,Right", [1]),
        ("F,Female,M", "F,Female,M,Male", [0, 1, 2]),
        ("A", "AB,B,O", [-1]),
        ("I", "II,III", [-1]),
    ],
)
def test_new_rows_match_trainings_levels(texts, levels, codes):
    assert recode(coded(texts), levels.split(",")).tolist() == codes


def test_the_specs_values_cover_an_initial():
    table = TABLE.assign(sex=np.resize(["F", "Female", "M", "Male", "M"], 200))
    assert len(load(table, exclude={"sex": ["Male"]}).samples) == 80
    assert len(load(table, keep=["sex"]).samples.columns.levels[4]) == 4


def test_a_typed_file_fits_and_predicts_as_a_clean_one(tmp_path):
    ticked, men = RNG.random((2, 200)) < 0.4
    clean = TABLE.assign(x=VALUES, sex=np.where(men, "Male", "Female"))
    clean["dm"] = np.where(ticked, "x", "no")
    messy = clean.assign(x=typed("{} g/L", "{} g/L H"), dm=np.where(ticked, "x", ""))
    for name in ("sex", "label"):
        messy[name] = clean[name].where(np.arange(200) % 3 > 0, clean[name].str[0])
    for name, table in (("clean", clean), ("messy", messy)):
        medbench.fit({"dataset": entry(table), "model": "logistic"}, tmp_path / name)
    expected = medbench.predict(tmp_path / "clean", clean)
    pd.testing.assert_frame_equal(medbench.predict(tmp_path / "messy", messy), expected)
    pd.testing.assert_frame_equal(medbench.predict(tmp_path / "messy", messy[:1]), expected[:1])
    with pytest.raises(MedbenchError, match="mix units"):
        medbench.predict(tmp_path / "messy", messy.assign(x=typed("{} g/L", "{} mg/L")))


def test_only_a_tick_makes_empty_cells_a_level():
    assert np.isnan(last(load(TABLE.assign(x=np.resize(["aspirin", ""], 200))))).sum() == 100


def test_init_drops_no_measurements_unasked(cli):
    pressures = [f"{100 + x}/{y}" for x, y in RNG.integers(50, 90, (200, 2))]
    serials = [f"24B{100_000 + 7 * x}" for x in range(200)]
    files = [f"{x * 37 % 1000}.png" for x in range(200)]
    table = cohort(200, 30).assign(BP=pressures, Accession=serials, ref=serials[::-1], file=files)
    table.to_csv("t.csv", index=False)
    status, printed = cli("init", "t.csv", "--label", "label")
    assert status == 2 and "split it into two columns" in printed and "--drop BP\n" in printed
    assert cli("init", "t.csv", "--label", "label", "--drop", "BP")[0] == 0
    spec = Path("t.yaml").read_text("utf-8")
    assert 'id: "Accession"' in spec and 'drop: ["BP", "ref", "file"]' in spec


@pytest.mark.parametrize("header", ["Patient", "who"])
def test_an_id_on_a_patients_first_row_only_is_named_and_age_is_no_group(cli, header):
    patients = np.repeat(np.arange(100), RNG.integers(2, 5, 100))
    table = cohort(100).assign(age=AGES[:100]).loc[patients].reset_index(drop=True)
    table.iloc[:, :4] += RNG.normal(0, 0.1, (len(table), 4))
    is_first = np.diff(patients, prepend=-1) > 0
    table[header] = np.where(is_first, [f"P{x}" for x in patients], "")
    assert "fill it down" in stop_of(table).cause
    table.to_csv("t.csv", index=False)
    status, printed = cli("init", "t.csv", "--label", "label")
    assert status == 2 and "fill it down" in printed and "'age'" not in printed


def test_an_id_with_gaps_is_no_run_of_rows():
    ids = np.where(np.arange(200) % 3 == 0, [f"P{x}" for x in range(200)], "")
    table = TABLE.sort_values("label").assign(mrn=ids)
    assert load(table, drop=["mrn"]).samples.groups is None


def test_what_stset_adds_is_no_predictor():
    stset = {"_st": 1, "_t": VALUES / 12, "_t0": 0, "_origin": 0}
    table = TABLE.assign(t=AGES, d_t=VALUES[::-1], stay=VALUES, **stset)
    assert settled(table, time="none").samples.columns.names[4:].tolist() == ["t", "d_t"]
    with pytest.raises(DataError, match="'_t' is from Stata's stset"):
        load(table, time="none")
