"""Whole runs: hidden labels, the rule files and the figure of boxes."""

import operator
import re
from unittest.mock import patch

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import medbench
from medbench.core.splitting import hide_labels
from medbench.engine.schemes import Split
from medbench.engine.task import Task, run_task
from medbench.engine.training import Settings
from medbench.models import FMNN, MODELS
from medbench.models.hyperbox.explanation import BoxRules
from medbench.report.figures.box_plane import hyperboxes
from medbench.spec.loading import load_experiment
from tests.helpers import blobs, family, outcome_of, samples

COMPARISONS = {"<": operator.lt, "≤": operator.le, "≥": operator.ge}


@pytest.fixture(scope="module")
def clinic(tmp_path_factory):
    """A user's file with a category, a constant column and empty labels, and a run on it."""
    folder, rng = tmp_path_factory.mktemp("clinic"), np.random.default_rng(0)
    table = pd.DataFrame(
        {
            "age": rng.integers(20, 85, 120),
            "ast": rng.lognormal(4, 0.5, 120),
            "dose": 5,
            "ward": rng.choice(["east", "north", "west"], 120),
        }
    )
    table["label"] = np.where(table.age + table.ast / 3 > 72, "ill", "well")
    table.loc[rng.permutation(120)[:70], "label"] = None
    table.to_csv(folder / "clinic.csv", index=False)
    spec = {
        "dataset": {"path": str(folder / "clinic.csv"), "label": "label", "positive": "ill"},
        "model": [{"name": "mss_fmm", "theta": 0.3}, {"name": "gfmm", "theta": 0.4}],
        "cv": {"folds": 2},
    }
    return table, medbench.run(spec, folder / "out", jobs=1, report=False)


def meeting(table, text):
    met = pd.Series(True, table.index)
    for condition in text.split(" and "):
        if found := re.fullmatch(r"ward is (not )?(\w+)", condition):
            met &= (table.ward == found[2]) != bool(found[1])
            continue
        words = condition.split()
        terms = [table[x] if x in table else float(x) for x in words[::2]]
        for left, sign, right in zip(terms, words[1::2], terms[1:], strict=False):
            met &= COMPARISONS[sign](left, right)
    return table[met]


def test_each_printed_rule_has_its_support_and_precision_in_the_users_file(clinic):
    table, results = clinic
    rules = pd.read_csv(results.folder / "rules.csv")
    assert set(rules.model) == {"mss_fmm", "gfmm"} and set(rules.then) == {"ill", "well"}
    for rule in rules.itertuples():
        labels = meeting(table, rule.in_units).label
        assert (rule.train_support, rule.train_unlabelled) == (labels.count(), labels.isna().sum())
        precision = (labels.dropna() == rule.then).mean()
        assert rule.train_precision == pytest.approx(precision, nan_ok=True)
    markdown = (results.folder / "rules.md").read_text("utf-8")
    assert "training figures" in markdown and rules.in_levels[0] in markdown
    assert "dose" not in markdown


def test_the_figure_shows_every_box_in_the_users_units_and_stays_out_of_the_report(clinic):
    table, results = clinic
    cohort = results.analysis.cohorts[0]
    (drawing,) = hyperboxes(cohort)
    assert drawing.shows_rows
    for axes, cell in zip(drawing.figure.axes, cohort.ordered, strict=True):
        assert (axes.get_xlabel(), axes.get_ylabel()) == ("age", "ast")
        ages = np.concatenate([line.get_xdata() for line in axes.lines])
        np.testing.assert_allclose(np.sort(ages), np.sort(table.age))
        drawn = sum(len(collection.get_paths()) for collection in axes.collections)
        assert drawn == cell.explained(BoxRules)[0].boxes.sum()


def test_levels_are_one_plus_the_rounded_share_of_the_range():
    data = samples(np.array([[0, 0.12, 0.375, 0.8, 1]]).T, np.array([0, 0, 1, 1, 1]))
    rules = FMNN(theta=0.45).fit_samples(data).explain(data)[0]
    found = np.c_[rules.labels, rules.first, rules.last]
    assert found.tolist() == [[0, 1, 1], [1, 3, 4], [1, 5, 5]]


def test_rules_of_wide_data_keep_the_columns_that_part_the_classes():
    X, y = blobs(n=30, p=2)
    data = samples(np.c_[np.random.default_rng(0).random((30, 98)), X], y)
    rules, plane = FMNN().fit_samples(data).explain(data)
    assert plane.names.tolist() == ["x99", "x100"]
    assert rules.columns_left_out == 70


@settings(max_examples=4)
@given(seed=st.integers(0, 1000), prune=st.sampled_from(["none", "cf", "ga"]))
def test_hidden_labels_cannot_influence_a_fit(seed, prune):
    """The engine gets scrambled labels wherever it will hide them, and must predict the same."""
    X, y = blobs(n=60, classes=3, seed=seed, spread=0.5)
    rng = np.random.default_rng(seed)
    visible = np.r_[hide_labels(y[:45], 0.3, rng), y[45:]]
    entries = [{"name": x, "prune": prune, "generations": 3} for x in family(MODELS, "hyperbox")]
    models = load_experiment({"dataset": "iris", "model": entries}).datasets[0].models
    split = Split(0, 0, np.arange(45, 60), np.ones(60, dtype=bool))
    keyed = tuple((entry.label, entry) for entry in models)

    def scores(labels):
        task = Task(
            split, outcome_of(labels), 0.3, (), False, keyed, Settings(seed, "accuracy", None)
        )
        with patch("medbench.core.outcome.hide_labels", return_value=visible[:45]):
            return [x.scores for x in run_task(samples(X, labels), task).values()]

    scrambled = np.where(visible < 0, (y + rng.integers(1, 3, 60)) % 3, y)
    for first, second in zip(scores(y), scores(scrambled), strict=True):
        assert first.shape == (15, 3)
        np.testing.assert_array_equal(first, second)
