"""Results folders and saved models of every released format still open, whole."""

import tarfile
from pathlib import Path

import pandas as pd
import pytest

import medbench
from medbench.storage import saved_model, store

STORED = ("predictions", "folds", "features", "per_site", "rules", "cohort", "importance")
# Figures whose definitions have changed, as CHANGELOG.md says. They follow from the predictions.
REDEFINED = {"per_site.csv": ["average_precision", "calibration_slope", "calibration_intercept"]}
ARCHIVES = sorted(Path(__file__).parent.glob("*.tar.xz"))


@pytest.fixture(params=ARCHIVES, ids=lambda path: path.name)
def folder(request, tmp_path):
    with tarfile.open(request.param) as archive:
        archive.extractall(tmp_path, filter="data")
    return tmp_path


def test_the_current_formats_are_frozen():
    assert f"store{store.FORMAT}-model{saved_model.FORMAT}.tar.xz" in [x.name for x in ARCHIVES]


def test_saved_models_predict_as_they_did(folder):
    paths = list(folder.glob("*.model"))
    assert len(paths) >= 32
    for path in paths:
        data = folder / ("images.npz" if path.stem in ("hog", "area") else "rows.csv")
        found, expected = medbench.predict(path, data), pd.read_csv(path.with_suffix(".expected"))
        scores = (table.filter(like="score_") for table in (found, expected))
        pd.testing.assert_frame_equal(*scores, atol=1e-5, obj=path.stem)


def test_results_are_rebuilt_whole(folder):
    stores = list(folder.glob("*/store.sqlite"))
    assert stores
    for results in (path.parent for path in stores):
        names = {path.name for path in results.iterdir()}
        before = {x: pd.read_csv(results / x) for x in names & {f"{x}.csv" for x in STORED}}
        medbench.rebuild(results)
        assert names | {"report.html"} <= {path.name for path in results.iterdir()}
        for name, table in before.items():
            # An interval is no stored figure, so a later release may improve it.
            kept = table.columns[~table.columns.str.fullmatch("(.*_)?(lo|hi)")]
            kept = kept.difference(REDEFINED.get(name, []), sort=False)
            found = pd.read_csv(results / name)
            # A yes/no variable's difference has gained its sign.
            for column in found.filter(like="smd_"):
                found[column], table[column] = found[column].abs(), table[column].abs()
            pd.testing.assert_frame_equal(found[kept], table[kept])


@pytest.mark.parametrize("folder", ARCHIVES[:1], indirect=True)
def test_format_1_models_are_guarded_and_validated_as_far_as_they_allow(folder):
    model, rows = folder / "logistic.model", pd.read_csv(folder / "rows.csv")
    column = rows.select_dtypes("float").columns[0]
    with pytest.raises(medbench.MedbenchError, match=f"'{column}' seems to be in other units"):
        medbench.predict(model, rows.assign(**{column: rows[column] * 1000}))
    predicted = medbench.predict(model, rows).predicted
    keys = {"label": "truth", "positive": predicted[0], "report": False}
    results = medbench.validate(model, rows.assign(truth=predicted), folder / "v", **keys)
    assert results.summary.accuracy[0] == 1
    assert "predates" in (folder / "v/summary.md").read_text("utf-8")


def test_permutations_give_the_p_values_that_they_did(folder):
    before = pd.read_csv(folder / "results/summary.csv").p_chance
    assert before.notna().any()
    pd.testing.assert_series_equal(medbench.rebuild(folder / "results").summary.p_chance, before)
