"""The accuracy figures of docs/methods/dqn.md."""

from tempfile import TemporaryDirectory
from typing import Any

import medbench


def show(metric: str, **spec: Any) -> None:
    with TemporaryDirectory() as folder:
        spec = {"name": "dqn", "cv": {"scheme": "kfold", "folds": 10}, "repeats": 3, **spec}
        # Under this metric each model decides by its own rule, with no cut-off added.
        spec["metric"] = "accuracy"
        summary = medbench.run(spec, folder, jobs=1, report=False).summary
    columns = [metric, f"{metric}_lo", f"{metric}_hi"]
    table = 100 * summary.set_index(["dataset", "model"])[columns]
    print(table.round(1).to_string(), end="\n\n", flush=True)


def main() -> None:
    show("accuracy", dataset=["wine", "wdbc", "ionosphere", "colon"], model=["dqn", "nl_dqn"])
    show(
        "balanced_accuracy",
        dataset=["diabetes", "liver", "glass"],
        model={"name": "nl_dqn", "sweep": {"reward": ["plain", "balanced"]}},
    )


if __name__ == "__main__":
    main()
