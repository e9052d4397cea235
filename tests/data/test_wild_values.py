import numpy as np
import pytest

from tests.frames import cohort, load, settled, stop_of

PRESSURES = np.random.default_rng(0).normal(128, 17, 400).round()


def with_values(values, base=PRESSURES):
    return cohort(len(base)).assign(x=np.r_[values, base[len(values) :]])


@pytest.mark.parametrize(
    ("values", "blanked"),
    [([13050], 1), ([-9000], 1), ([13050, 14020, 1300], 2), ([4321] * 3, 3), ([1e6] * 300, 300)],
)
def test_a_wild_or_repeated_far_value_stops_and_its_line_blanks_it_alone(values, blanked):
    found = settled(with_values(values)).samples.X[:, -1]
    assert np.flatnonzero(np.isnan(found)).tolist() == list(range(blanked))


def test_it_is_found_in_any_row_of_a_tall_table_and_in_a_test_file():
    tall = cohort(30_000)
    tall.loc[333, "f2"] = 5000
    assert stop_of(tall).fix == {"missing": {"f2": ("5000",)}}
    assert (
        stop_of(with_values([]), test={"path": with_values([13050]).assign(f0=0.5)}).code == "wild"
    )


def test_a_lesser_one_gets_a_note():
    (note,) = load(with_values([1300])).findings
    assert note.level == "note" and "x (row 1)" in note.message


def test_a_row_that_is_far_in_several_columns_is_not_blanked():
    table = with_values([13050])
    table.loc[0, ["f0", "f1"]] = 400
    assert load(table).samples.columns.complete


@pytest.mark.parametrize("seed", range(5))
def test_long_tails_rare_amounts_and_doses_do_not_stop(seed):
    rng = np.random.default_rng(seed)
    table = cohort(400).assign(
        tail=rng.lognormal(0, 2, 400).round(3),
        rare=np.r_[np.zeros(395), 0.1, 0.2, 0.4, 2, 300],
        dose=rng.choice([5, 10, 20, 500], 400, p=[0.3, 0.3, 0.3, 0.1]),
    )
    assert load(table).samples.columns.complete
