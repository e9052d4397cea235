"""Test rows get the checks that a saved model gives new rows."""

from contextlib import nullcontext

import numpy as np
import pandas as pd
import pytest

import medbench
from medbench.core.errors import DataError
from medbench.data.checks.audit import audit
from tests.frames import clinic, cohort, entry, load, stop_of

TRAINING, LATER = clinic(), clinic(120, seed=1)


def levels(training, test, **keys):
    findings = audit(load(training, test={"path": test}, **keys))
    return [x.level for x in findings if x.code == "scale_shift"]


@pytest.mark.parametrize("factor", [18, 1 / 10, 88.4])
@pytest.mark.parametrize("columns", [list(TRAINING), ["glucose", "label"]])
def test_other_units_stop_the_run(factor, columns):
    training, test = TRAINING[columns], LATER.assign(glucose=LATER.glucose * factor)[columns]
    stop = stop_of(training, test={"path": test})
    assert "'glucose' seems to be in other units" in stop.message
    both = pd.concat([training.assign(part="train"), test.assign(part="test")])
    assert stop_of(both, split="part").message == stop.message
    assert levels(training, test, keep="glucose") == []


@pytest.mark.parametrize(
    ("change", "stops"),
    [
        ({"age": LATER.age + 6}, False),
        ({"crp": LATER.crp * 2}, False),
        ({"age": LATER.age * 2.2}, True),
        ({"smoker": LATER.smoker + 1}, True),
        ({"ward": LATER.ward.str[:2]}, True),
        ({"glucose": np.nan}, True),
    ],
)
def test_a_test_file_stops_where_validate_does(tmp_path, change, stops):
    later, model = LATER.assign(**change), tmp_path / "model"
    spec = {"dataset": entry(TRAINING, test={"path": later}), "model": "logistic"}
    medbench.fit(spec, model)
    for attempt in (
        lambda: medbench.run(spec, tmp_path / "run", jobs=1, report=False),
        lambda: medbench.validate(model, later, tmp_path / "validated", report=False),
    ):
        with pytest.raises(DataError, match=f"'{next(iter(change))}'") if stops else nullcontext():
            attempt()


def test_the_column_of_a_score_is_checked_although_it_is_dropped(run):
    dataset = entry(
        TRAINING, test={"path": LATER.assign(glucose=LATER.glucose * 18)}, drop="glucose"
    )
    with pytest.raises(DataError, match="'glucose' seems to be in other units"):
        run(dataset=dataset, model={"name": "score", "column": "glucose"})


def test_a_whole_array_on_another_scale_qualifies_the_verdict():
    training, test = cohort(60, 40, signal=0.5), cohort(30, 40, signal=0.5, seed=1)
    training.iloc[:, :40] += 10
    test.iloc[:, :40] = 9 * (test.iloc[:, :40] + 10)
    assert levels(training, test) == ["caveat"]
    assert levels(training, test, align=True) == []
