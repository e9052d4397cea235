"""Test rows in other units stop a run, and a real shift between cohorts does not."""

import numpy as np
import pandas as pd
import pytest

from medbench.data.checks.audit import audit
from tests.frames import clinic, cohort, load, stop_of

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


def test_a_real_shift_is_at_most_a_caveat():
    assert levels(TRAINING, LATER.assign(age=LATER.age // 4 + 75)) == []
    assert levels(TRAINING, LATER.assign(age=np.arange(120) % 17 + 1)) == ["caveat"]
    assert levels(TRAINING, LATER.assign(crp=LATER.crp * 10)) == ["caveat"]
    assert levels(TRAINING.assign(year=2000 + TRAINING.age % 9), LATER.assign(year=2020)) == []


def test_a_whole_array_on_another_scale_is_left_to_the_reducer():
    training, test = cohort(60, 40, signal=0.5), cohort(30, 40, signal=0.5, seed=1)
    training.iloc[:, :40] += 10
    test.iloc[:, :40] = 9 * (test.iloc[:, :40] + 10)
    assert levels(training, test) == ["note"]
