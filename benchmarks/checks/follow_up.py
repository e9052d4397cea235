"""Follow-up against other tools, on real cohorts, and in simulations.

python -m benchmarks.checks.follow_up peers         needs lifelines and scikit-survival
python -m benchmarks.checks.follow_up cohorts DIR   tables with `time`, `event` and `fold`
python -m benchmarks.checks.follow_up coverage [STUDIES]
"""

import sys
import tempfile
import time
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

import medbench
from medbench.core.times import Times
from medbench.models import Cox
from medbench.stats.concordance import harrells_c
from medbench.workflow.running import Results

_HORIZON, _PATIENTS, _POPULATION = 5, 400, 200_000
_MEASURES = ("auc", "brier", "oe_ratio", "c_index", "observed_risk")


def simulated(
    n: int, seed: int, censoring: float, competing: float = 0, width: int = 3
) -> pd.DataFrame:
    rng = np.random.default_rng(seed)
    table = pd.DataFrame(rng.normal(size=(n, width)).round(4)).add_prefix("x")
    hazard = 0.1 * np.exp(0.8 * table.x0 - 0.5 * table.x1)
    rates = [np.full(n, censoring + 1e-12), hazard, np.full(n, competing + 1e-12)]
    ends = rng.exponential(size=(3, n)) / rates
    # Nobody is followed past twice the horizon.
    ends[0] = np.minimum(ends[0], 2 * _HORIZON)
    risk = hazard / (hazard + competing) * -np.expm1(-_HORIZON * (hazard + competing))
    return table.assign(risk=risk, time=ends.min(axis=0), event=ends.argmin(axis=0))


def study(table: pd.DataFrame, model: Any, folder: Path, cv: Any = None, **keys: Any) -> Results:
    dataset = {"path": table, "label": "event", "positive": 1, "time": "time", "horizon": _HORIZON}
    dataset |= {"competing": [2]} if (table.event == 2).any() else {}
    spec = {"dataset": dataset | keys, "model": model, "cv": cv or {"folds": 5}}
    return medbench.run(spec, folder, jobs=1, report=False, importance=False, fresh=True)


def _cox_against_peers(n: int, width: int) -> None:
    from lifelines import CoxPHFitter
    from sksurv.linear_model import CoxPHSurvivalAnalysis
    from sksurv.util import Surv
    from statsmodels.duration.hazard_regression import PHReg

    table = simulated(n, 0, 0.1, width=width).drop(columns="risk")
    table["time"] = np.ceil(12 * table.time)
    X, ends = table.iloc[:, :width].to_numpy(), Surv.from_arrays(table.event, table.time)
    fits = {
        "medbench": lambda: Cox(penalty="none").fit_times(X, table.time, table.event, 60),
        "lifelines": lambda: CoxPHFitter().fit(
            table, "time", "event", fit_options={"precision": 1e-12, "r_precision": 1e-14}
        ),
        "scikit-survival": lambda: CoxPHSurvivalAnalysis(ties="efron").fit(X, ends),
        "statsmodels": lambda: PHReg(table.time, X, table.event, ties="efron").fit(),
    }
    fitted = {}
    for name, fit in fits.items():
        seconds = []
        for _ in range(3 if n < 10_000 else 1):
            start, fitted[name] = time.perf_counter(), fit()
            seconds.append(time.perf_counter() - start)
        print(f"{n:,}×{width}, {name}: {min(seconds):.4f} s")
    equation, theirs = fitted["medbench"].equation(), fitted["lifelines"]
    ours = np.vstack([equation.coefficients, *equation.interval()])[:, :-1].T
    gap = np.abs(ours - np.c_[theirs.params_, theirs.confidence_intervals_]).max()
    print(f"Largest gap from lifelines' coefficients and limits: {gap:.1e}")


def peers(folder: Path) -> None:
    from lifelines import AalenJohansenFitter, KaplanMeierFitter
    from sksurv import metrics
    from sksurv.util import Surv

    _cox_against_peers(1_000, 10)
    _cox_against_peers(100_000, 30)
    table, score = simulated(1_000, 1, 0.1), {"name": "score", "column": "risk"}
    found, ends = (
        study(table, score, folder).summary.iloc[0],
        Surv.from_arrays(table.event, table.time),
    )
    kaplan_meier = KaplanMeierFitter().fit(table.time, table.event)
    expected = {
        "auc": metrics.cumulative_dynamic_auc(ends, ends, table.risk, _HORIZON)[1],
        "brier": metrics.brier_score(ends, ends, 1 - table.risk, _HORIZON)[1][0],
        "c_index": metrics.concordance_index_censored(table.event > 0, table.time, table.risk)[0],
        "observed_risk": 1 - kaplan_meier.predict(_HORIZON),
    }
    print({name: f"{abs(found[name] - x):.1e}" for name, x in expected.items()})
    table = simulated(1_000, 2, 0.1, 0.1)
    table["time"] -= (table.event == 0) * 1e-6 * np.random.default_rng(0).random(len(table))
    incidence = AalenJohansenFitter(calculate_variance=False).fit(table.time, table.event, 1)
    gap = study(table, score, folder).summary.observed_risk[0] - incidence.predict(_HORIZON)
    print(f"Gap from Aalen-Johansen: {abs(gap):.1e}")


def cohorts(folder: Path, source: Path, model: str = "auto") -> None:
    found = {}
    for about in pd.read_csv(source / "index.csv").itertuples():
        table = pd.read_csv(source / f"{about.name}.csv.gz")
        keys = {"horizon": about.horizon, "site": "fold", "keep": "*", "group": "none"}
        results = study(table, model, folder, {"scheme": "loo", "by": "site"}, **keys)
        rows = results.predictions.sort_values("row")
        # As the peers were measured: with weights over the whole cohort.
        times = Times(table.time.to_numpy(), table.event.to_numpy(), about.horizon)
        weights, y, risk = times.weights(), times.has_event, rows.score_1.to_numpy()
        folds = [table.fold.to_numpy() == x for x in table.fold.unique()]
        share = np.average(y, weights=weights)
        found[about.name] = {
            "auc": np.mean([_auc(y[x], risk[x], weights[x]) for x in folds]),
            "scaled_brier": 1 - np.average((y - risk) ** 2, weights=weights) / share / (1 - share),
            "oe_ratio": share / risk.mean(),
            "seconds": results.summary.train_seconds[0],
        }
    ours = pd.DataFrame(found).T.rename_axis("name").reset_index().assign(method=model)
    print(ours.round(4).to_string(index=False))
    both = pd.concat([ours, pd.read_csv(source / "peers.csv")], ignore_index=True)
    both["rank"] = both.groupby("name").auc.rank(ascending=False)
    print(both.groupby("method")[["auc", "scaled_brier", "rank", "seconds"]].mean().round(4))


def _auc(y: Any, risk: Any, weights: Any) -> float:
    from sklearn.metrics import roc_auc_score

    return float(roc_auc_score(y, risk, sample_weight=weights))


def coverage(folder: Path, n_studies: int) -> None:
    """How often an interval holds the truth: of a fixed score, and of `cox` fitted on all rows."""
    for competing, censoring in ((0, 0.06), (0, 0.3), (0.08, 0.07), (0.08, 0.4)):
        # The other measures' truths have no censoring. Harrell's C is defined under it.
        whole, seen = (simulated(_POPULATION, 10**6, x, competing) for x in (0, censoring))
        y = Times(whole.time.to_numpy(), whole.event.to_numpy(), _HORIZON).has_event
        times = Times(seen.time.to_numpy(), seen.event.to_numpy(), _HORIZON)
        features, covered = ["x0", "x1", "x2"], {"score": [], "cox": []}

        def truths(risk: Any, n: int, y: Any = y, times: Times = times) -> list[float]:
            y, risk = y[:n], risk[:n]
            c = harrells_c(risk, times.take(slice(n)), np.zeros(n, dtype=np.intp)).value
            return [
                _auc(y, risk, None),
                np.mean((y - risk) ** 2),
                y.mean() / risk.mean(),
                c,
                y.mean(),
            ]

        fixed = truths(whole.risk.to_numpy(), _POPULATION)
        for seed in range(n_studies):
            table = simulated(_PATIENTS, seed, censoring, competing)
            cox = Cox(penalty="none").fit_times(table[features], table.time, table.event, _HORIZON)
            for name, model, truth in (
                ("score", {"name": "score", "column": "risk"}, fixed),
                (
                    "cox",
                    {"name": "cox", "penalty": "none"},
                    truths(cox.predict_proba(whole[features][:20_000])[:, 1], 20_000),
                ),
            ):
                found = study(table, model, folder, features=features, keep="*").summary.iloc[0]
                covered[name].append(
                    [
                        found[f"{x}_lo"] <= t <= found[f"{x}_hi"]
                        for x, t in zip(_MEASURES, truth, strict=True)
                    ]
                )
        for name, hits in covered.items():
            shares = ", ".join(
                f"{x} {y:.1%}" for x, y in zip(_MEASURES, np.mean(hits, axis=0), strict=True)
            )
            print(f"{name}, {times.is_lost.mean():.0%} censored, competing {competing}: {shares}")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        match sys.argv[1:]:
            case ["peers"]:
                peers(Path(scratch))
            case ["cohorts", source, *model]:
                cohorts(Path(scratch), Path(source), *model)
            case ["coverage", *count]:
                coverage(Path(scratch), int(count[0]) if count else 500)
