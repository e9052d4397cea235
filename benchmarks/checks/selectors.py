"""The selectors against Weka and minepy, on the stroke trial and on noise.

`python -m benchmarks.checks.selectors [weka] [minepy] [stroke] [noise] [accuracy]`.
Weka is Debian's package.
"""

import re
import subprocess
import sys
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import pandas as pd

import medbench
from benchmarks.harness import ask_peer, peer_python
from medbench.data.loading import load_dataset
from medbench.data.source import Source
from medbench.reducers import CFS, InfoGain
from medbench.reducers.selection.mic import mic
from tests.helpers import catalogue

SEARCHES = ("cfs", "mcfs", "fs_fe")
RANKINGS = ("infogain", "relieff", "anova")
WEKA = Path("/usr/share/java/weka.jar")
WEKA_EXAMPLES = Path("/usr/share/doc/weka/examples")
BUNDLED = ("diabetes", "ionosphere", "glass", "wine", "wdbc", "iris", "thyroid", "liver", "colon")
# Each with its label and positive class. All have categories, and all but one have gaps.
EXAMPLES = {
    "breast-cancer": ("Class", "recurrence-events"),
    "credit-g": ("class", "bad"),
    "labor": ("class", "bad"),
    "soybean": ("class", None),
    "vote": ("Class", "democrat"),
}


def as_arff(data) -> str:
    def levels(count):
        return "{" + ",".join(map(str, range(count))) + "}"

    kinds = dict.fromkeys(range(len(data.columns)), "numeric")
    kinds |= {column: levels(len(names)) for column, names in data.columns.levels.items()}
    lines = ["@relation data", *(f"@attribute x{column} {kind}" for column, kind in kinds.items())]
    lines += [f"@attribute y {levels(data.n_classes)}", "@data"]
    lines += [",".join(f"{x:.17g}" for x in row) for row in np.column_stack([data.X, data.y])]
    return "\n".join(lines).replace("nan", "?")


def ask_weka(data, evaluator: str, search: str) -> str:
    with TemporaryDirectory() as folder:
        path = Path(folder, "data.arff")
        path.write_text(as_arff(data))
        names = [f"weka.attributeSelection.{name}" for name in (evaluator, search)]
        command = ["java", "-cp", WEKA, names[0], "-s", names[1], "-i", path]
        return subprocess.run(command, check=True, capture_output=True, text=True).stdout


def weka() -> None:
    tables = {name: catalogue(name) for name in BUNDLED}
    for name, (label, positive) in EXAMPLES.items():
        source = Source(path=WEKA_EXAMPLES / f"{name}.arff", label=label, positive=positive)
        tables[name] = load_dataset(source, name).samples
    for name, data in tables.items():
        answer = ask_weka(data, "CfsSubsetEval", "BestFirst")
        listed = re.search(r"Selected attributes: ([\d,]+)", answer)[1]
        theirs, ours = (
            {int(x) - 1 for x in listed.split(",")},
            set(CFS().fit_samples(data).selected_),
        )
        ranked = re.findall(
            r"([\d.]+) +\d+ x(\d+)\n", ask_weka(data, "InfoGainAttributeEval", "Ranker")
        )
        gains = InfoGain().fit_samples(data).gains_
        gap = max(abs(float(gain) - gains[int(column)]) for gain, column in ranked)
        print(
            f"{name}: cfs picks {len(ours)}, Weka {len(theirs)}, both {len(ours & theirs)};"
            f" gains differ from those it prints by at most {gap:.0e}"
        )


def minepy() -> None:
    """Related columns of many sizes, from no ties to almost nothing else."""
    rng, tables = np.random.default_rng(0), []
    for n in (4, 5, 9, 20, 32, 72, 150, 243, 400, 1024):
        values = rng.normal(size=(12, n)) + rng.uniform(0, 3, (12, 1)) * rng.normal(size=n)
        values[::3] = np.abs(values[::3])
        steps = np.geomspace(1e-4, 8, 12)[:, None]
        tables.append(np.round(values / steps))
    python = peer_python("minepy", "minepy=1.2.6", conda=True)
    theirs = ask_peer(python, "minepy_mic", "answers", tables=[x.tolist() for x in tables]).answer
    gaps = np.abs(np.array([mic(table, *np.triu_indices(12, 1)) for table in tables]) - theirs)
    print(f"MIC of {gaps.size} pairs differs from minepy's by at most {gaps.max():.0e}")


def run(**spec):
    with TemporaryDirectory() as folder:
        return medbench.run(spec | {"metric": "accuracy"}, folder, jobs=1, report=False)


def stroke() -> None:
    """The subtype was assigned from the deficits RDEF1 to RDEF8, so a selector should find them."""
    reducers = [*SEARCHES, *({"name": name, "k": 7} for name in RANKINGS)]
    for sample in ({"sample": 1538}, {}):
        dataset = {"name": "stroke_ist", **sample}
        features = run(dataset=dataset, reducer=reducers, model="naive_bayes").features
        for name, rows in features.groupby("reducer"):
            deficits = rows.selected[rows.feature.str.match(r"RDEF\d")].sum()
            others = rows.feature[(rows.selected >= 0.5) & ~rows.feature.str.match(r"RDEF\d")]
            print(
                f"{sample} {name}: {deficits:.1f} deficits of {rows.selected.sum():.1f};", *others
            )


def noise() -> None:
    """Twenty tables of 60×2,000 whose labels are independent of every column."""
    rng, datasets = np.random.default_rng(0), []
    for place in range(20):
        frame = pd.DataFrame(rng.normal(size=(60, 2000))).add_prefix("x")
        frame["label"] = np.arange(60) % 2
        datasets.append({"path": frame, "label": "label", "as": f"noise {place}"})
    honest = [{"name": name} for name in SEARCHES] + [{"name": name, "k": 20} for name in RANKINGS]
    reducers = [entry | {"as": entry["name"]} for entry in honest]
    reducers += [entry | {"as": f"{entry['name']} on all", "fit_on": "all"} for entry in honest]
    summary = run(dataset=datasets, reducer=reducers, model="naive_bayes", cv={"folds": 5}).summary
    print((100 * summary.groupby("reducer").accuracy.agg(["mean", "sem"])).round(1))


def accuracy() -> None:
    datasets = ["diabetes", "wdbc", "ionosphere", "wine", "glass", "liver", "brain"]
    debiased = {"name": "fs_fe", "as": "fs_fe, debiased", "debias": True}
    summary = run(
        dataset=datasets,
        reducer=["none", *SEARCHES, debiased],
        model={"name": "svm", "kernel": "linear"},
        cv={"folds": 5},
        repeats=2,
    ).summary
    table = summary.pivot(index="reducer", columns="dataset")
    print((100 * table.accuracy[datasets]).round(1), table.n_features[datasets].round(), sep="\n")


def main() -> None:
    checks = {check.__name__: check for check in (weka, minepy, stroke, noise, accuracy)}
    for name in sys.argv[1:] or checks:
        checks[name]()


if __name__ == "__main__":
    main()
