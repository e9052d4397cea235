"""A test cohort from another platform."""

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

import medbench
from medbench.core.errors import MedbenchError
from medbench.data.alignment import Alignment
from medbench.workflow.predicting import apply_model
from tests.helpers import samples

GENES = [f"g{index}" for index in range(24)]


def platform(seed, n=60, shifted=False):
    rng = np.random.default_rng(seed)
    y = rng.permutation(n) % 2
    X = rng.normal(8, 1, (n, 24)) + 1.5 * y[:, None] * (np.arange(24) < 6)
    if shifted:
        X = (X - rng.uniform(7, 9, 24)) * rng.uniform(0.1, 0.4, 24)
    return pd.DataFrame(X, columns=GENES).assign(grade=rng.integers(1, 4, n), y=y)


TRAIN, TEST = platform(0), platform(1, shifted=True)


def spec(test=TEST, train=TRAIN, **keys):
    dataset = {"path": train, "label": "y", "positive": 1, "align": True, **keys}
    dataset |= {} if test is None else {"test": {"path": test}}
    return {"dataset": dataset, "model": "logistic", "cv": {"folds": 3}}


def scores(results, dataset="data (external)"):
    return results.predictions.query("dataset == @dataset").score_1.to_numpy()


@given(st.integers(0, 1000))
def test_any_change_of_origin_and_unit_is_undone(seed):
    rng = np.random.default_rng(seed)
    X = rng.gamma(2, size=(30, 4))
    X[rng.random(X.shape) < 0.1], X[:, 3] = np.nan, 0.1
    data = samples(X, np.arange(30) % 2)
    moved = X * rng.uniform(0.01, 100, 4) + rng.normal(0, 50, 4)
    aligned = Alignment.of(data, data.columns.names).apply(moved, data.columns)
    np.testing.assert_allclose(aligned[:, :3], X[:, :3], atol=1e-8)
    assert np.ptp(aligned[:, 3]) == 0


def test_it_is_each_cohort_standardised_on_its_own(run):
    def standardised(table):
        return table.assign(**((table[GENES] - table[GENES].mean()) / table[GENES].std()))

    by_hand = run(**spec(standardised(TEST), standardised(TRAIN), align=False))
    results = run(**spec())
    np.testing.assert_allclose(scores(results), scores(by_hand), atol=1e-4)
    assert results.summary.sensitivity.min() > 0.7 < results.summary.specificity.min()
    # The training rows' own figures are those of a run that knows no test set.
    assert (scores(results, "data") == scores(run(**spec(None, align=False)), "data")).all()
    levels = [
        [x.level for x in cohort.record.findings if x.code == "aligned"]
        for cohort in results.analysis.cohorts
    ]
    assert levels == [["note"], ["caveat"]]


def test_no_test_label_counts_and_a_split_is_a_test_file(run):
    expected = scores(run(**spec()))
    assert (scores(run(**spec(TEST.assign(y=1 - TEST.y)))) == expected).all()
    both = pd.concat([TRAIN.assign(part="train"), TEST.assign(part="test")], ignore_index=True)
    np.testing.assert_allclose(scores(run(**spec(None, both, split="part"))), expected)


def test_genes_that_the_test_file_lacks_or_leaves_empty_are_left_out(run):
    results = run(**spec(TEST.drop(columns="g0").assign(g7=np.nan)))
    assert (scores(results) == scores(run(**spec(drop=["g0", "g7"])))).all()
    assert any(
        "lacks 2 of the 25" in x.message for x in results.analysis.cohorts[0].record.findings
    )


def test_a_list_leaves_the_other_columns_alone(run):
    ages = np.random.default_rng(2).normal(60, 8, (2, 60)).round(1)
    train, test = TRAIN.assign(age=ages[0] + 8 * TRAIN.y), TEST.assign(age=ages[1])
    older = test.assign(age=test.age + 6)
    for align, same in ((True, True), (["g*"], False)):
        young, old = (run(**spec(x, train, align=align)) for x in (test, older))
        assert np.allclose(scores(young), scores(old)) == same


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        (spec(TEST[:19]), "at least 20 patients"),
        (spec(TEST.add_prefix("probe_").assign(y=TEST.y)), "none of the predictors"),
        (spec(TEST.assign(grade=TEST.grade * 10)), "'grade' seems to be"),
        (spec(TEST.drop(columns="grade"), always="grade"), "no values of grade"),
        (spec() | {"reducer": "log2"}, "log scale first"),
    ],
)
def test_what_cannot_be_aligned_is_refused(run, changes, message):
    with pytest.raises(MedbenchError, match=message):
        run(**changes)


def test_a_saved_model_aligns_whole_cohorts_only(run, tmp_path):
    medbench.fit(spec(None), model := tmp_path / "genes.model")
    expected = scores(run(**spec()))
    np.testing.assert_allclose(medbench.predict(model, TEST).score_1, expected, atol=1e-6)
    validated = medbench.validate(model, TEST, tmp_path / "validated", report=False)
    np.testing.assert_allclose(validated.predictions.score_1, expected, atol=1e-6)
    tailed = platform(1, 400, shifted=True)
    tailed.loc[0, "g9"] += 16 * tailed.g9.std()
    first = medbench.predict(model, tailed).iloc[0]
    assert first.warning.startswith("far outside") and 0 < first.score_1 < 1
    coded = TEST.assign(g3=TEST.g3.mask(TEST.index < 4, -999))
    for rows, message in (
        (TEST[:5], "at least 20"),
        (TEST.drop(columns="g2"), "lacks 1 of the 25"),
        (coded, "--missing g3=-999"),
    ):
        with pytest.raises(MedbenchError, match=message):
            medbench.predict(model, rows)
    assert len(medbench.predict(model, TEST.drop(columns="g2"), force=True)) == len(TEST)
    with pytest.raises(MedbenchError, match="trained on the rows"):
        medbench.validate(model, TRAIN, tmp_path / "itself", report=False)
    with pytest.raises(MedbenchError, match="`align`"):
        medbench.export(model, tmp_path / "calculator.html")


@pytest.mark.parametrize("spreads", [(3, 0), (0, 3), (3, 3), (0, 0)])
def test_a_model_of_ranks_notices_another_platform(tmp_path, spreads):
    ours, theirs = np.random.default_rng(0).normal(size=(2, 24)) * np.array(spreads)[:, None]

    def on(levels, seed):
        return (table := platform(seed)).assign(**(table[GENES] - 8 + levels)).drop(columns="grade")

    medbench.fit(spec(None, on(ours, 0), align=False) | {"reducer": "rank"}, tmp_path / "m")
    for levels, is_other in ((ours, False), (theirs, any(spreads))):
        findings = apply_model(tmp_path / "m", on(levels, 1)).findings
        assert ("other_platform" in [x.code for x in findings]) == is_other
