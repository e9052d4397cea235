"""The columns that `subgroups` and `score` may name."""

import numpy as np
import pandas as pd
import pytest

import medbench


def run(tmp_path, model="logistic", **keys):
    rng, patient = np.random.default_rng(0), np.repeat(np.arange(12), 6)
    table = pd.DataFrame({"who": [f"P{x}" for x in patient], "y": patient % 2})
    table = table.assign(x=rng.normal(size=72), ward=rng.choice(["east", "west"], 72))
    dataset = {"path": table, "label": "y", "group": "who", **keys}
    spec = {"dataset": dataset, "model": model, "cv": {"folds": 2}}
    return medbench.run(spec, out=tmp_path / "out", jobs=1, report=False)


def test_patients_ids_are_no_subgroups(tmp_path):
    with pytest.raises(medbench.MedbenchError, match="whose ids a report must not show"):
        run(tmp_path, subgroups=["who"])


def test_groups_that_are_sites_may_be_subgroups(tmp_path):
    assert run(tmp_path, subgroups=["who"], site="who").subgroups.level.nunique() == 12


@pytest.mark.parametrize(
    "keys", [{"subgroups": [{"ward": [1]}]}, {"model": {"name": "score", "column": "ward"}}]
)
def test_text_is_neither_a_score_nor_cut_into_bands(tmp_path, keys):
    with pytest.raises(medbench.MedbenchError, match="needs numbers, but 'ward' holds text"):
        run(tmp_path, **keys)
