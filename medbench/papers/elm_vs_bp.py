"""ELM against backpropagation on one clinical table and three microarrays."""

from collections.abc import Callable, Iterator
from contextlib import suppress

import numpy as np

from medbench.analysis.cells import CellResult
from medbench.papers.claims import faster, leads
from medbench.papers.lab import Cohorts, Lab, NothingToShowError, Quick
from medbench.papers.printed_values import printed_values
from medbench.papers.values import ClaimResult, Paper, PaperTable, Value, all_of, in_percent
from medbench.stats.evaluation import deviation

PRINTED = printed_values("elm_vs_bp")
METHODS = ("BP", "ELM")
MICROARRAYS = ("prostate", "leukemia", "breast")
FEW = Quick(repeats=3)


def table1(lab: Lab) -> PaperTable:
    values = []
    for name, cohort in lab.run("table2", FEW).items():
        split = cohort.record.splits[0]
        ours = (cohort.data.n_features, split.n_train, len(split.test))
        measures = ("features", "training rows", "test rows")
        for measure, size, printed in zip(measures, ours, PRINTED["table1"][name], strict=True):
            values.append(Value({"data": name, "measure": measure}, size, printed=printed))
    return PaperTable("Table 1. The datasets' sizes.", values)


def _accuracies(name: str, method: str, cell: CellResult, splits: str) -> Iterator[Value]:
    printed, train = PRINTED["table2"][name][method], 100 * cell.per_split("train_accuracy")
    for part, ours in (
        ("train", (float(train.mean()), deviation(train), np.nan, np.nan)),
        ("test", in_percent(cell.estimate("accuracy"))),
    ):
        keys = {"data": name, "method": method, "splits": splits, "measure": f"{part} accuracy (%)"}
        yield Value(keys, *ours, printed=printed[part][0], printed_sd=printed[part][1])


def table2(lab: Lab) -> PaperTable:
    reshuffled, timed, widths = (lab.run(spec, FEW) for spec in ("table2", "times", "widths"))
    original = Cohorts()
    with suppress(NothingToShowError):
        original = lab.run("original_splits", FEW)
    values: list[Value] = []
    for name, cohort in reshuffled.items():
        for method in METHODS:
            printed = PRINTED["table2"][name][method]
            values += _accuracies(name, method, cohort.cell(method), "reshuffled")
            if name in original:
                values += _accuracies(name, method, original[name].cell(method), "original")
            keys = {"data": name, "method": method, "splits": "reshuffled"}
            nodes = widths[name].cell(method).per_split("model_size")
            measure = {"measure": "nodes by cross-validation (median)"}
            values.append(
                Value(
                    keys | measure,
                    float(np.median(nodes)),
                    deviation(nodes),
                    printed=printed["nodes"],
                )
            )
            paths = {"training time (s)": (timed[name].cell(method), printed["seconds"])}
            if method == "BP" and name in MICROARRAYS:
                paths["training time in the row span (s)"] = (cohort.cell(method), None)
            for words, (cell, seconds) in paths.items():
                times = cell.per_split("fit_seconds")
                values.append(
                    Value(
                        keys | {"measure": words},
                        times.mean(),
                        deviation(times),
                        printed=seconds,
                        is_time=True,
                    )
                )
    caption = (
        "Table 2. BP and classic ELM at the printed widths, 50 trials, on reshuffled splits of the"
        " paper's sizes and on the original splits. Widths by cross-validation and BP's plain"
        " training time come from 5 trials."
    )
    return PaperTable(caption, values)


def _elm_is_faster(lab: Lab) -> ClaimResult:
    cohorts = lab.run("times", FEW).items()
    return all_of(faster(name, x.cell("ELM"), x.cell("BP"), factor=100) for name, x in cohorts)


def _wins(winner: str, loser: str, *names: str) -> Callable[[Lab], ClaimResult]:
    def test(lab: Lab) -> ClaimResult:
        cohorts = [lab.run("table2", FEW)[name] for name in names]
        return all_of(leads(x, x.cell(winner), [x.cell(loser)]) for x in cohorts)

    return test


PAPER = Paper(
    key="elm_vs_bp",
    citation='Huynh Trung Hieu, "A comparison of backpropagation algorithm and extreme learning'
    ' machine in medical data analysis".',
    items={"table1": table1, "table2": table2},
    claims={
        "ELM trains hundreds of times faster than BP": _elm_is_faster,
        "BP beats classic ELM on microarrays": _wins("BP", "ELM", *MICROARRAYS),
        "ELM beats BP on diabetes": _wins("ELM", "BP", "diabetes"),
    },
)
