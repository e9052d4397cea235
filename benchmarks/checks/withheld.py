"""How many ordinary rows `predict` withholds, or warns of.

Each table is fitted on all but one fold and applied to that fold, in turn. The tables are CSV files
with the columns `label` and `fold` or, without any, simulated ones.

    python -m benchmarks.checks.withheld [FILE...]
"""

import sys
import tempfile
from pathlib import Path

import numpy as np
import pandas as pd

import medbench
from benchmarks.checks.guards import ordinary_table


def counts(table: pd.DataFrame, model: Path) -> tuple[int, int, int]:
    """The rows that were predicted, withheld and warned of, by a model that reads every column."""
    parts = []
    for _, held in table.groupby("fold"):
        training = table.drop(index=held.index, columns="fold")
        # Whatever the checks of training make of a column, it stays.
        dataset = {"path": training, "label": "label", "keep": list(training.columns.drop("label"))}
        model.unlink(missing_ok=True)
        medbench.fit({"dataset": dataset, "model": "naive_bayes"}, model)
        parts.append(medbench.predict(model, held))
    found = pd.concat(parts)
    return len(found), int(found.predicted.isna().sum()), int((found.warning != "").sum())


if __name__ == "__main__":
    tables = {name: pd.read_csv(name) for name in sys.argv[1:]} or {
        f"simulated {seed}": ordinary_table(seed).assign(fold=lambda x: x.index % 5)
        for seed in range(40)
    }
    total = np.zeros(3, dtype=int)
    with tempfile.TemporaryDirectory() as folder:
        for name, table in tables.items():
            total += (found := counts(table, Path(folder, "model")))
            print("{}: of {} rows, {} withheld and {} with a warning".format(name, *found))
    print(f"All {total[0]:,} rows: {total[1]} withheld ({total[1] / total[0]:.3%}),", end=" ")
    print(f"{total[2] / total[0]:.1%} with a warning")
