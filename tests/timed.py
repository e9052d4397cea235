"""Cohorts with follow-up."""

import numpy as np
import pandas as pd

from medbench.core.times import Times


def followed(n=400, seed=0, censoring=8.0, competing=0.0, digits=6):
    """`status` is 0 if censored, 1 for the event and 2 for a competing one, at `time`."""
    rng = np.random.default_rng(seed)
    frame = pd.DataFrame(rng.normal(size=(n, 3)).round(3), columns=list("abc"))
    frame["sex"] = rng.choice(["F", "M"], n)
    hazard = 0.12 * np.exp(0.8 * frame.a - 0.5 * frame.b + 0.4 * (frame.sex == "M"))
    ends = rng.exponential(size=(3, n)) / [
        np.full(n, 1 / censoring),
        hazard,
        np.full(n, competing + 1e-12),
    ]
    return frame.assign(time=ends.min(axis=0).round(digits), status=ends.argmin(axis=0))


def timed(frame, **keys):
    competing = {"competing": ["2"]} if (frame.status == 2).any() else {}
    usual = {"label": "status", "positive": "1", "time": "time", "horizon": 5}
    return {"path": frame, **usual, **competing, **keys}


def times_of(frame, horizon=5):
    return Times(frame.time.to_numpy(), frame.status.to_numpy(), horizon)
