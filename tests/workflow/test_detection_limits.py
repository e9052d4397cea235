import numpy as np
import pandas as pd
import pytest

import medbench
from medbench.core.errors import MedbenchError
from medbench.data.source import Source
from medbench.workflow.starter import write_starter
from tests.frames import clinic, entry

TABLE = clinic(200)
CRP = np.random.default_rng(0).lognormal(1, 1.5, len(TABLE)).round(1)
CLEAN = TABLE.assign(crp=np.where(np.arange(len(CRP)) % 50, CRP.clip(1.5, 40), np.nan))


def typed(below="<", above=">", mark="."):
    texts = CLEAN.crp.map(lambda x: f"{x:g}".replace(".", mark)).replace("nan", "not done")
    texts = texts.mask(CLEAN.crp == 1.5, below + texts).mask(CLEAN.crp == 40, above + texts)
    return CLEAN.assign(crp=texts)


@pytest.mark.parametrize(
    ("below", "above", "mark"), [("<", ">", "."), ("< ", ">= ", ","), ("\uff1c", "≥", ".")]
)
def test_init_reads_a_value_past_a_limit_as_the_limit(tmp_path, below, above, mark):
    path = tmp_path / "lab.csv"
    typed(below, above, mark).to_csv(path, index=False, sep=";", decimal=mark)
    source = Source(path=path, label=entry(TABLE)["label"])
    data = write_starter(source, tmp_path / "spec.yaml").samples
    np.testing.assert_array_equal(data.X[:, data.columns.names == "crp"].ravel(), CLEAN.crp)
    assert 'detection_limits: ["crp"]  # CHECK' in (tmp_path / "spec.yaml").read_text("utf-8")


def test_a_saved_model_reads_limits_only_if_its_training_did(tmp_path):
    keys = {"detection_limits": ["crp"], "missing": {"crp": ["not done"]}}
    medbench.fit({"dataset": entry(typed(), **keys), "model": "logistic"}, tmp_path / "limits")
    medbench.fit({"dataset": entry(CLEAN), "model": "logistic"}, tmp_path / "plain")
    expected = medbench.predict(tmp_path / "plain", CLEAN)
    pd.testing.assert_frame_equal(medbench.predict(tmp_path / "limits", typed()), expected)
    with pytest.raises(MedbenchError, match=r"past a limit of detection\. Type the limit"):
        medbench.predict(tmp_path / "plain", typed())
