"""A site's name is printed, so it must not be a patient's."""

import numpy as np
import pytest

from medbench.data.source import Source
from medbench.workflow.starter import write_starter
from tests.frames import cohort, load, stop_of

TABLE, ROWS = cohort(300), np.arange(300)
SMALL_SITES = np.append(np.arange(150), np.random.default_rng(0).geometric(0.03, 150) % 150)


def names(numbers):
    return [f"K{7919 * x % 10007}" for x in numbers]


@pytest.mark.parametrize(
    ("columns", "keys"),
    [
        ({"where": ROWS}, {"site": "where"}),
        ({"where": ROWS % 280}, {"site": "where"}),
        ({"where": ROWS}, {"site": "where", "group": "where"}),
        ({"where": ROWS // 4, "who": 500 - ROWS // 4}, {"site": "where", "group": "who"}),
        ({"patient_id": ROWS // 4}, {"site": "patient_id"}),
        ({"hospital_no": ROWS // 4}, {"site": "hospital_no"}),
    ],
)
def test_a_site_that_names_patients_stops_without_showing_them(columns, keys):
    table = TABLE.assign(**{name: names(values) for name, values in columns.items()})
    stop = stop_of(table, **keys)
    assert stop.code == "site" and not any(x in stop.message for x in table[keys["site"]])
    assert load(table, **keys, keep=keys["site"]).sites is not None


@pytest.mark.parametrize(
    ("columns", "keys"),
    [
        ({"where": ROWS // 2}, {"site": "where"}),
        ({"where": SMALL_SITES}, {"site": "where"}),
        ({"where": ROWS // 2}, {"site": "where", "group": "where"}),
        ({"where": ROWS // 4, "who": ROWS // 2}, {"site": "where", "group": "who"}),
        ({"town": ROWS // 9, "centre_id": ROWS // 9}, {"site": "town", "group": "centre_id"}),
        ({"hospital_no": ROWS // 20}, {"site": "hospital_no"}),
    ],
)
def test_small_sites_are_no_patients(columns, keys):
    table = TABLE.assign(**{name: names(values) for name, values in columns.items()})
    assert len(set(load(table, **keys).sites)) == table[keys["site"]].nunique()


@pytest.mark.parametrize(("rows_each", "is_site"), [(1, False), (4, False), (50, True)])
def test_init_tells_a_hospital_number_from_a_hospital(tmp_path, rows_each, is_site):
    TABLE.assign(hospital_no=names(ROWS // rows_each)).to_csv(tmp_path / "t.csv", index=False)
    dataset = write_starter(Source(path=tmp_path / "t.csv", label="label"), tmp_path / "s.yaml")
    assert (dataset.sites is not None) == is_site
    assert "hospital_no" not in dataset.samples.columns.names
