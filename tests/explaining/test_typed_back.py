import numpy as np
import pytest
import yaml

import medbench
from medbench.explaining.additive import additive_form
from medbench.explaining.equation_entry import equation_entry
from medbench.storage.saved_model import load_model
from tests.explaining.cohort import (
    FOLLOW_UP,
    PUBLISHED,
    followed,
    new_patients,
    patients,
    saved_model,
)

PLAIN = {"name": "logistic", "penalty": "none", "splines": ["age"], "imputations": 2}


@pytest.mark.parametrize(
    ("model", "reducer", "keys"),
    [
        (PLAIN, "log2", {"prevalence": 0.05}),
        ({"name": "logistic", "calibrate": True}, None, {}),
        ("lasso", {"name": "pca", "k": 4}, {}),
        ({"name": "cox", "splines": ["crp"]}, None, FOLLOW_UP),
        (PUBLISHED, None, {}),
        (PUBLISHED | {"baseline_survival": 0.8}, None, FOLLOW_UP),
    ],
)
def test_the_written_entry_gives_the_models_risks(tmp_path, model, reducer, keys):
    frame, new = patients(), new_patients()
    frame = followed(frame) if "time" in keys else frame
    frame.loc[:3, "ward"] = new.loc[:3, "ward"] = ["annex", "annex", "Dr Adler's", "lodge"]
    path = saved_model(tmp_path, frame, model, reducer, **keys)
    text = equation_entry(additive_form(load_model(path)))
    assert "Adler" not in text
    (folder := tmp_path / "typed").mkdir()
    typed = saved_model(folder, frame, yaml.safe_load(text)["model"], **keys)
    risks = [medbench.predict(x, new).score_ill for x in (path, typed)]
    assert risks[0].std() > 0.01 and np.abs(risks[0] - risks[1]).max(skipna=False) < 1e-9


def test_a_value_with_no_logarithm_is_withheld_and_the_others_are_scored(tmp_path):
    path, new = saved_model(tmp_path, patients(), PUBLISHED), new_patients()
    new.loc[5, "crp"] = -1
    assert np.flatnonzero(medbench.predict(path, new).score_ill.isna()).tolist() == [5]
