"""`init` guesses nothing that would do harm."""

import numpy as np
import pytest

from medbench.core.errors import DataError
from medbench.data.source import Source
from medbench.workflow.starter import write_starter
from tests.frames import cohort, load


@pytest.fixture
def init(tmp_path):
    def write(table, **keys):
        table.to_csv(tmp_path / "d.csv", index=False)
        dataset = write_starter(Source(path=tmp_path / "d.csv", label="label", **keys), spec)
        return dataset, spec.read_text("utf-8")

    spec = tmp_path / "d.yaml"
    return write


def draw(values, n=300):
    return np.random.default_rng(0).choice(list(values), n)


def test_a_common_word_among_few_whole_numbers_is_a_level(init):
    levels = [*map(str, range(1, 13)), "4R+", "other"]
    dataset = init(cohort(300).assign(cluster=draw(levels)))[0]
    assert set(dataset.samples.columns.levels[4]) == set(levels)


def test_only_a_word_for_not_known_may_blank_a_large_share(init):
    table = cohort(300).assign(dose=draw([*(f"{x / 7:.2f}" for x in range(60)), *["never"] * 50]))
    with pytest.raises(DataError, match="--drop dose"):
        init(table)
    assert "  missing: " in init(table.replace("never", "not done"))[1]


@pytest.mark.parametrize("width", [5, 900])
def test_a_batch_is_the_site_at_any_width(init, width):
    table = cohort(60, width)
    table.insert(width // 2, "batch", np.arange(60) % 3)
    dataset = init(table)[0]
    assert len(set(dataset.sites)) == 3 and "batch" not in dataset.samples.columns.names


@pytest.mark.parametrize("codes", [(1, 2), (2, 4), ("A", "C")])
def test_bare_codes_are_never_guessed(init, codes):
    table = cohort(300).assign(label=draw([*codes, codes[0]]))
    with pytest.raises(DataError, match="--positive"):
        init(table)
    assert init(table, positive=str(codes[0]))[0].positive == 0


@pytest.mark.parametrize("header", ["fake_last_name", "ptSurname", "name of patient (given)"])
def test_names_are_dropped_under_any_header_with_a_word_for_them(init, header):
    names = draw(a + b for a in ("zor", "qua", "vex") for b in ("al", "en", "ir"))
    dataset = init(cohort(300).assign(**{header: names, "drug_name": names[::-1]}))[0]
    assert dataset.samples.columns.names[4:].tolist() == ["drug_name"]


def test_a_reason_is_quoted_whole(init):
    spec = init(cohort(300).assign(**{"Sl. No": np.arange(300)}))[1]
    assert "# CHECK: 'Sl. No' looks like an id (it is a running count)" in spec


def test_with_many_classes_a_sign_of_some_is_a_predictor(init):
    disease = np.arange(400) % 10
    dataset = init(cohort(400).assign(label=disease, rash=(disease < 3) * 1))[0]
    assert "rash" in dataset.samples.columns.names


@pytest.mark.parametrize(
    ("header", "is_code"),
    [("icd9", True), ("Diag_1", True), ("Primary DX", True), ("age_at_dx", False)],
)
def test_diagnosis_codes_that_are_all_numbers_are_categories(init, header, is_code):
    codes = [f"{x:.1f}" for x in np.arange(40, 90, 1.3)]
    dataset = init(cohort(300).assign(**{header: draw(codes)}))[0]
    assert (4 in dataset.samples.columns.levels) == is_code


def test_codes_with_a_point_beside_decimal_commas_are_categories(tmp_path):
    codes = [*(f"{x:.1f}" for x in np.arange(400, 430, 1.3)), "V45.1", "E880"]
    table = cohort(300).assign(reason=draw(codes))
    table.to_csv(path := tmp_path / "d.csv", index=False, sep=";", decimal=",")
    dataset = write_starter(Source(path=path, label="label"), tmp_path / "d.yaml")
    assert len(dataset.samples.columns.levels[4]) == len(codes)


def test_a_discharge_to_died_is_no_predictor_of_death():
    table = cohort(300).rename(columns={"label": "mortality"})
    is_dead = (table.mortality == table.mortality.max()) & (np.arange(300) % 5 > 0)
    table["went"] = np.where(is_dead, "DIED", draw(["home", "rehab", "hospice"]))
    with pytest.raises(DataError, match="'went' says 'DIED' for one class alone"):
        load(table, label="mortality")
    # One slip does not hide it, even in the first such row.
    table.loc[is_dead.idxmax(), "mortality"] = table.mortality.min()
    with pytest.raises(DataError, match="'went' says 'DIED' for one class alone"):
        load(table, label="mortality")
    table["went"] = draw(["deceased", "living"])
    assert "went" in load(table, label="mortality").samples.columns.names
