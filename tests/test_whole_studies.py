"""What must hold of every study, on specs that mix the keys at random.

A few are drawn here. For more: MEDBENCH_STUDIES=500 pytest -n2 tests/test_whole_studies.py
"""

import os

import numpy as np
import pandas as pd
import pytest
from sklearn.metrics import roc_auc_score

import medbench
from medbench.engine.plan import make_plan
from medbench.spec.loading import load_experiment

NAMES = {"mild": "zz mild", "ill": "aa ill", "well": "mm well"}
MODELS = [
    *("logistic", "auto", "lasso", "naive_bayes", "c45", "svm", "kelm"),
    {"name": "elm", "hidden": 15},
    {"name": "knn", "tune": {"k": [3, 9]}},
    {"name": "logistic", "tune": {"C": [0.01, 1]}},
    {"name": "bp", "epochs": 10},
    {"name": "fmnn", "theta": 0.5},
    {"name": "logistic", "penalty": "none", "imputations": 2},
]
REDUCERS = ["none", "none", "log2", {"name": "anova", "k": 3}, {"name": "pca", "k": 3}]
SCHEMES = [{"folds": 3}, {"folds": 2, "stratify": False}, {"scheme": "holdout"}]


class Study:
    """A drawn spec, with the training table and a later one."""

    def __init__(self, seed):
        self.rng = rng = np.random.default_rng(seed)
        self.classes = ["well", "ill", "mild"][: self.pick([2, 2, 3])]
        self.has = {
            key: rng.random() < 0.4
            for key in ("visits", "gaps", "unlabelled", "exclude", "site", "subgroups", "score")
        }
        self.has["score"] &= len(self.classes) == 2
        self.has["time"] = len(self.classes) == 2 and rng.random() < 0.3
        self.has["folds"] = rng.random() < 0.2
        self.keys = self._dataset_keys()
        self.training, self.later = self._table("a", 90), self._table("b", 60)
        model = self.pick(MODELS + ["cox"] * 3 * self.has["time"])
        model = ({"name": model} if isinstance(model, str) else model) | {"as": "m"}
        weighted = (
            {} if model["name"] == "fmnn" or self.has["time"] else {"class_weight": "balanced"}
        )
        model |= self.pick([{}, {}, {"calibrate": True}, weighted])
        if "positive" in self.keys:
            model["threshold"] = self.pick(["auto", "auto", "youden", 0.3, {"specificity": 0.8}])
        self.rest = {
            "model": [model, *[{"name": "score", "column": "old"}] * self.has["score"]],
            "reducer": [self.pick(REDUCERS)],
            "metric": self.pick(["auc", "auc", "accuracy", "balanced_accuracy"]),
            "prepare": self.pick(["robust", "robust", "plain"]),
            "cv": self.pick(SCHEMES + [{"scheme": "loo", "by": "site"}] * self.has["site"]),
            "seed": seed,
        }
        if self.has["folds"]:
            self.rest["cv"] = {"column": "fold"}
        # Its 150 fits are drawn only for the quickest models.
        if model["name"] in ("naive_bayes", "elm") and self.rng.random() < 0.5:
            self.rest["intervals"] = "nested"
        if rng.random() < 0.3 and len(self.classes) == 2:
            equation = {"name": "equation", "terms": {"x0": 0.5, "x2 > 10": 0.2}}
            equation |= {"baseline_survival": 0.99} if self.has["time"] else {"intercept": -5}
            self.rest["model"].append(equation | {"update": self.pick(["none", "slope"])})

    def pick(self, choices):
        return choices[self.rng.integers(len(choices))]

    def _dataset_keys(self):
        has, keys = self.has, {"label": "dx", "id": "sample", "drop": ["old", "qc"]}
        if len(self.classes) == 2 or self.rng.random() < 0.5:
            keys["positive"] = "ill"
        if has["visits"]:
            keys["group"] = "who"
            if rule := self.pick([None, "mean", "max", "vote"]):
                keys["aggregate"] = rule
        keys |= {"time": "months", "horizon": 6} if has["time"] else {}
        if len(self.classes) == 2 and not (has["time"] or "aggregate" in keys):
            keys |= self.pick([{}, {"prevalence": 0.4}])
        keys |= self.pick([{}, {}, {"always": ["x3"]}, {"names": {"x0": "Age"}}])
        keys |= {"exclude": {"qc": ["failed"]}} if has["exclude"] else {}
        keys |= {"subgroups": ["ward", {"x0": [10]}]} if has["subgroups"] else {}
        return keys | ({"site": "centre"} if has["site"] else {"drop": [*keys["drop"], "centre"]})

    def _table(self, prefix, n):
        rng, has = self.rng, self.has
        y = rng.permutation(np.resize([0, *range(len(self.classes))], n))
        who = np.arange(n).repeat(rng.integers(1, 5, n) if has["visits"] else 1)
        size, shifts = len(who), np.array([[0, 0, 0, 0], [1, 1, 0, 0], [0, -1, 1, 0]])
        X = 10 + (0.8 * shifts[y] + 0.4 * rng.normal(size=(n, 4)))[who] + rng.normal(size=(size, 4))
        frame = pd.DataFrame(X.round(3)).add_prefix("x")
        frame["ward"] = rng.choice(list("ABCDEF"), size, p=[0.4, 0.3, 0.24, 0.02, 0.02, 0.02])
        frame["old"] = (frame.x0 + rng.normal(size=size)).round(2)
        for name in ("x1", "ward", "old") if has["gaps"] else ():
            frame[name] = frame[name].mask(rng.random(size) < 0.1)
        frame["centre"] = rng.choice(["north", "south", "east"], n)[who]
        frame["qc"] = np.where(rng.random(size) < 0.1, "failed", "passed")
        frame["sample"] = [f"{prefix}{x}" for x in rng.permutation(size)]
        frame["dx"] = np.array(self.classes)[y[who]]
        frame["dx"] = frame.dx.mask((rng.random(size) < 0.1) & has["unlabelled"])
        if has["time"]:
            frame["months"] = (rng.exponential(np.where(y, 6, 20)) + 0.1).round(1)[who]
        if has["folds"]:
            frame["fold"] = who % 3
        if has["visits"]:
            frame["who"] = [f"{prefix}-{x}" for x in who]
        return frame.sample(frac=1, random_state=0, ignore_index=True)

    def spec(self, names=None):
        names = names or {}
        keys = {x: names.get(y, y) if x == "positive" else y for x, y in self.keys.items()}
        training, later = (x.replace({"dx": names}) for x in (self.training, self.later))
        return {"dataset": keys | {"path": training, "test": {"path": later}}, **self.rest}


def assert_the_summary_follows_from_the_predictions(folder, has_positive):
    summary, predictions = (pd.read_csv(folder / f"{x}.csv") for x in ("summary", "predictions"))
    for cell in summary.itertuples():
        rows = predictions[
            (predictions.dataset == cell.dataset) & (predictions.model == cell.model)
        ]
        weights = rows.get("weight", pd.Series(1.0, rows.index))
        rows = rows.assign(weight=weights, right=rows.predicted == rows.truth)[weights > 0]

        def share(part, values="right"):
            return np.average(part[values], weights=part.weight)

        assert cell.accuracy == pytest.approx(share(rows))
        by_class = [share(part) for _, part in rows.groupby("truth")]
        assert cell.balanced_accuracy == pytest.approx(np.mean(by_class))
        if has_positive:
            rows = rows.assign(ill=rows.truth == "ill", cleared=rows.predicted != "ill")
            assert cell.sensitivity == pytest.approx(share(rows[rows.ill]))
            assert cell.specificity == pytest.approx(share(rows[~rows.ill], "cleared"))
            if rows.score_ill.notna().all():
                folds = [x for _, x in rows.groupby("fold") if x.ill.nunique() == 2]
                aucs = [roc_auc_score(x.ill, x.score_ill, sample_weight=x.weight) for x in folds]
                assert cell.auc == pytest.approx(np.mean(aucs))


def assert_no_patient_is_on_both_sides(study):
    # A row's measurements tell whose it is, whatever the plan believes.
    both = pd.concat([study.training, study.later])
    who = dict(
        zip(
            map(tuple, both[["x0", "x2", "x3"]].to_numpy()),
            both.get("who", both["sample"]),
            strict=True,
        )
    )
    for data, task in make_plan(load_experiment(study.spec())).jobs:
        if len(data.columns) > 2 and len(task.split.test):
            people = np.array([who[tuple(x)] for x in data.X[:, [0, 2, 3]]])
            train, test = set(people[task.split.train(data)]), set(people[task.split.test])
            assert train and test and not train & test


def assert_alike(found, expected, classes):
    assert found.predicted.tolist() == expected.predicted.tolist()
    scores = [f"score_{name}" for name in classes]
    given = found[scores].notna().to_numpy()
    np.testing.assert_allclose(
        found[scores].to_numpy()[given], expected[scores].to_numpy()[given], atol=1e-9
    )


@pytest.mark.parametrize("seed", range(int(os.environ.get("MEDBENCH_STUDIES", "16"))))
def test_a_drawn_study(tmp_path, run, seed):
    study, model = Study(seed), tmp_path / "model"
    results = run(**study.spec())
    assert (results.summary.error == "").all()
    assert_the_summary_follows_from_the_predictions(results.folder, "positive" in study.keys)
    assert_no_patient_is_on_both_sides(study)

    renamed = run(**study.spec(NAMES)).predictions
    renamed = renamed.rename(columns={f"score_{y}": f"score_{x}" for x, y in NAMES.items()})
    renamed = renamed.replace({"predicted": {y: x for x, y in NAMES.items()}})
    assert_alike(renamed, results.predictions, study.classes)

    later = study.later[(study.later.qc == "passed") | (not study.has["exclude"])]
    later = later.dropna(subset="old") if study.has["score"] else later
    medbench.fit(study.spec(), model, model="m")
    predicted = medbench.predict(model, later).set_index("id")
    shuffled = later.sample(frac=1, random_state=1).sample(frac=1, axis=1, random_state=1)
    assert_alike(
        medbench.predict(model, shuffled).set_index("id").loc[predicted.index],
        predicted,
        study.classes,
    )
    validated = medbench.validate(model, later, tmp_path / "validated", report=False).predictions
    external = results.predictions.query("model == 'm' and dataset.str.endswith('(external)')")
    unit = "group" if "aggregate" in study.keys else "id"
    assert set(external[unit]) == set(validated[unit])
    for found in (external, validated):
        assert_alike(found, predicted.loc[found[unit]], study.classes)
