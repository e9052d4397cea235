"""A generated cohort with every kind of column, and models saved from it."""

import numpy as np
import pandas as pd

import medbench

MARKUP = "</script><img src=x id=injected>"


def patients(n=400, seed=0, classes=("well", "ill")):
    rng = np.random.default_rng(seed)
    frame = pd.DataFrame(
        {
            "age": rng.normal(60, 12, n).round(1),
            "crp": rng.lognormal(2, 0.8, n).round(2),
            "grade": rng.integers(1, 4, n),
            "sex": rng.choice(["F", "M"], n),
            "ward": rng.choice(["east", "north", MARKUP], n),
            "<b>score</b> & {{ x }}": rng.normal(size=n).round(3),
        }
    )
    signal = ((frame.age - 55) / 14) ** 2 + np.log(frame.crp) + (frame.ward == "north")
    signal += frame.iloc[:, -1] * (frame.sex == "M") + rng.logistic(size=n)
    shares = [0, 0.7, 1] if len(classes) == 2 else [0, 0.4, 0.75, 1]
    frame["state"] = pd.qcut(signal, shares, labels=classes).astype(str)
    for name in ("crp", "ward"):
        frame.loc[rng.random(n) < 0.12, name] = np.nan
    return frame


def saved_model(folder, frame, model, reducer=None, positive="ill", **keys):
    frame.to_csv(folder / "train.csv", index=False)
    dataset = {"path": str(folder / "train.csv"), "label": "state"} | keys
    if positive in set(frame.state):
        dataset["positive"] = positive
    spec = {"dataset": dataset, "model": model, "reducer": [reducer or "none"]}
    medbench.fit(spec, folder / "saved.model")
    return folder / "saved.model"


def followed(frame):
    """The same patients, with the days to their event or censoring."""
    return frame.assign(days=np.random.default_rng(0).exponential(400, len(frame)).round())


FOLLOW_UP = {"time": "days", "horizon": 365}
PUBLISHED = {
    "name": "equation",
    "intercept": -5.0,
    "terms": {
        "age > 65": 0.9,
        "age * sex=M": 0.02,
        "log(crp)": 0.8,
        "crp=missing": 0.4,
        "ward=north": 1.1,
        "grade^2": 0.1,
    },
    "if_missing": {"crp": 7, "ward": "east"},
    "update": "slope",
}


def new_patients(n=100):
    """With gaps where training had none, too."""
    frame = patients(n, seed=1).drop(columns="state")
    frame.loc[::9, "age"] = frame.loc[::11, "sex"] = np.nan
    return frame


def total_points(points, frame):
    """Each patient's total, from the table of points.csv alone. Each must fit exactly one line."""
    totals = pd.Series(0, index=frame.index)
    for feature, lines in points.groupby("feature"):
        x, fitted = frame[feature], 0
        for line in lines.itertuples():
            if line.level:
                holds = x == line.level
            else:
                holds = x.isna() if line.band == "missing" else (x >= line.low) & (x < line.high)
            for condition in filter(None, line.when.split(", ")):
                holds &= frame[condition.split(": ")[0]] == condition.split(": ")[1]
            totals, fitted = totals + line.points * holds, fitted + holds
        assert (fitted == 1).all(), feature
    return totals
