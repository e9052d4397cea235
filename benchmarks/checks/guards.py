"""How often the data checks stop an ordinary table, and how often a hidden patient gets past.

Ordinary tables have categories, binned measurements, real zeros, skewed columns and sometimes
sorted labels. Noise tables hide patients or related rows, and go through `init` and `run` as is.

    python -m benchmarks.checks.guards [ordinary|hidden|related] [TABLES] [FIRST_SEED]
"""

import sys
import tempfile
from collections.abc import Callable
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd

from medbench.analysis.verdicts import against_baseline
from medbench.core.errors import DataError
from medbench.core.findings import StopError
from medbench.data.loading import load_dataset
from medbench.data.source import Source
from medbench.workflow.running import run
from medbench.workflow.starter import write_starter


def ordinary_table(seed: int) -> pd.DataFrame:
    rng = np.random.default_rng(seed)
    n = int(np.exp(rng.uniform(np.log(40), np.log(4000))))
    severity, size = rng.normal(size=(2, n))
    columns = {}
    for index in range(rng.integers(3, 30)):
        loading = rng.choice([0, 0.3, 0.6, 0.9])
        z = loading * (severity, size)[index % 2] + np.sqrt(1 - loading**2) * rng.normal(size=n)
        bins = np.searchsorted(np.sort(rng.normal(size=rng.integers(2, 25))), z)
        kinds = (
            (100 + 15 * z).round(rng.integers(3)),
            np.clip(60 + 14 * z, 18, 104).round(),
            np.exp(rng.uniform(0, 5) + rng.uniform(0.3, 1.5) * z).round(rng.integers(3)),
            np.where(z < rng.uniform(-1, 1), 0, np.exp(2 + z)).round(1),
            rng.poisson(np.exp(rng.uniform(-1, 2) + z / 2)),
            5 * (24 + 4 * z).round(),
            (3 * z).round(),
            bins,
            np.array([f"{chr(97 + x)}ine" for x in rng.permutation(26)])[bins],
            np.where(z > rng.uniform(-1.5, 1.5), "yes", "no"),
        )
        values = pd.Series(kinds[rng.integers(len(kinds))])
        columns[f"x{index}"] = values.mask(rng.random(n) < rng.choice([0, 0, 0.05, 0.3]))
    risk = rng.uniform(0, 2.5) * severity + rng.logistic(size=n)
    cuts = np.quantile(risk, [rng.uniform(0.5, 0.9)] if rng.random() < 0.8 else [0.4, 0.75])
    table = pd.DataFrame(columns).assign(label=np.searchsorted(cuts, risk))
    order = rng.choice(["label", "x0", ""])
    return table.sort_values(order, kind="stable") if order else table


def noise_table(seed: int) -> tuple[pd.DataFrame, str]:
    """The label belongs to the patient, and has nothing to do with the features."""
    rng = np.random.default_rng(seed)
    patients, width = rng.integers(25, 80), rng.integers(3, 15)
    sizes = rng.integers(2, 11, size=patients if rng.random() < 0.5 else 1) * np.ones(patients, int)
    y = rng.permutation(patients) < rng.uniform(0.25, 0.5) * patients
    y = np.sort(y) if rng.random() < 0.3 else y
    kind = rng.choice(["column", "column", "part", "copies", "oversampled"])
    who = np.arange(patients).repeat(np.where(y, sizes, 1) if kind == "oversampled" else sizes)
    X = rng.normal(size=(patients, width))[who]
    if kind in ("column", "part"):
        X += rng.uniform(0.05, 0.7) * rng.normal(size=X.shape)
    table = pd.DataFrame(X.round(rng.integers(1, 4))).add_prefix("x")
    numbers = rng.choice(10**6, patients, replace=False)
    ids = (
        numbers,
        np.sort(numbers),
        np.arange(patients) + 101,
        numbers / 1000,
        np.array([f"K{x}" for x in numbers]),
        np.array([rng.bytes(6).hex() for _ in numbers]),
        np.array(["".join(rng.choice(list("abcdefghij"), 8)) for _ in numbers]),
    )[rng.integers(7)][who]
    name = rng.choice(["RID", "eid", "SEQN", "mouse", "key", "v7", "Proband", "code", "file"])
    if kind == "part":
        form = rng.choice(["{0}_{1}", "rec-{0}-{1}", "{1}_{0}", "scans/{0}/{1}.wav", "{0}v{1}"])
        visits = pd.Series(who).groupby(who).cumcount()
        ids = np.array([form.format(*pair) for pair in zip(ids, visits, strict=True)])
    if kind in ("column", "part"):
        table.insert(rng.integers(width + 1), name, ids)
    elif rng.random() < 0.3:
        table.insert(0, name, rng.choice(10**6, len(who), replace=False))
    table["label"] = y[who].astype(int)
    return (table.sample(frac=1, random_state=seed) if rng.random() < 0.5 else table), kind


def related_table(seed: int) -> tuple[pd.DataFrame, str]:
    """Noise whose rows are related, with no column that names the patient."""
    rng = np.random.default_rng(seed)
    kind = ("numbered", "imputed", "frames", "blocks", "smote")[seed % 5]
    patients, width = int(np.exp(rng.uniform(np.log(40), np.log(400)))), rng.integers(5, 31)
    y = rng.permutation(patients) < rng.uniform(0.2, 0.5) * patients
    mix = np.eye(width) + rng.choice([0, 0.3]) * rng.normal(size=(width, width))
    X, digits = rng.normal(size=(patients, width)), rng.integers(1, 4)
    sizes = np.full(patients, rng.integers(2, 9))
    if kind in ("numbered", "frames") or (kind == "blocks" and rng.random() < 0.4):
        repeats = rng.random(patients) < (1 if kind == "blocks" else rng.uniform(0.2, 1))
        sizes = np.where(repeats, rng.integers(2, sizes[0] + 2, patients), 1)
    who, extra = np.arange(patients).repeat(sizes), {}
    visit = np.arange(len(who)) - (sizes.cumsum() - sizes)[who]
    noise = {"frames": rng.uniform(0.02, 0.35), "blocks": rng.uniform(0.1, 1)}.get(kind, 0)
    rows = (X[who] + noise * rng.normal(size=(len(who), width))) @ mix
    if kind == "numbered":
        extra = {f"n{x}": rng.integers(10**5, size=len(who)) for x in range(rng.integers(1, 4))}
    elif kind == "imputed":
        gaps = (rng.random(X.shape) < rng.uniform(0.05, 0.35))[who]
        rows = np.where(gaps, rng.normal(size=rows.shape) @ mix, rows)
        rows[gaps & (visit == 0)[:, None] & (rng.random() < 0.5)] = np.nan
        extra = {"imputation": visit} if rng.random() < 0.5 else {}
    elif kind == "blocks" and rng.random() < 0.5:
        extra = {"take": visit + 1}
    elif kind == "smote":
        X, cases = (X @ mix).round(digits), np.flatnonzero(y)
        nearest = np.argsort(np.square(X[cases, None] - X[cases]).sum(axis=2), axis=1)[:, 1:6]
        count = max(10, int(rng.uniform(0.4, 1) * (patients - 2 * len(cases))))
        a = rng.integers(len(cases), size=count)
        a, b = cases[a], cases[nearest[a, rng.integers(5, size=count)]]
        rows = np.vstack([X, X[a] + rng.random((count, 1)) * (X[b] - X[a])])
        who, digits = np.r_[np.arange(patients), a], rng.choice([digits, 12])
    table = pd.DataFrame(rows.round(digits)).add_prefix("x").assign(**extra, label=y[who] * 1)
    is_shuffled = kind != "blocks" and rng.random() < 0.7
    return (table.sample(frac=1, random_state=seed) if is_shuffled else table), kind


def is_stopped(seed: int) -> bool:
    try:
        load_dataset(Source(frame=ordinary_table(seed), label="label"), "table")
    except DataError as error:
        print(seed, str(error).splitlines()[0])
        return True
    return False


def beats_chance(make: Callable[[int], tuple[pd.DataFrame, str]], seed: int) -> bool:
    """Whether the verdict says so of any model."""
    table, kind = make(seed)
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        table.to_csv(folder / "noise.csv", index=False)
        try:
            source = Source(path=folder / "noise.csv", label="label")
            dataset = write_starter(source, folder / "s.yaml")
        except StopError as error:
            print(seed, kind, "stopped:", error.stops[0].code)
            return False
        (cohort,) = run(folder / "s.yaml", folder / "out", jobs=1, report=False).analysis.cohorts
    baseline = against_baseline(cohort)
    assert baseline is not None
    claimed = len(baseline.weak) < len(cohort.ranked)
    if claimed or dataset.samples.groups is None:
        print(seed, kind, "claimed" if claimed else "no claim", dataset.overview())
    return claimed


if __name__ == "__main__":
    trials = {
        "ordinary": (is_stopped, 200),
        "hidden": (partial(beats_chance, noise_table), 100),
        "related": (partial(beats_chance, related_table), 200),
    }
    for which in sys.argv[1:2] or trials:
        trial, usual = trials[which]
        count = int(sys.argv[2]) if sys.argv[2:] else usual
        first = int(sys.argv[3]) if sys.argv[3:] else 0
        print(f"{which}: {sum(map(trial, range(first, first + count)))} of {count}")
