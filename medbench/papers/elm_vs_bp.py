"""ELM against backpropagation on one clinical table and three microarrays."""

from collections.abc import Iterator
from dataclasses import replace
from typing import Any

import numpy as np
from matplotlib.figure import Figure

from medbench.analysis.cohorts import CohortResult
from medbench.papers import claims
from medbench.papers.lab import Lab, Quick
from medbench.papers.paper import Headline, Item, Paper, Summary
from medbench.papers.tables import main_table
from medbench.papers.values import (
    TEST_ACCURACY,
    Value,
    accuracy_value,
    having,
    mean_and_sd,
    printed_values,
    size_values,
)
from medbench.report.figures.style import panels, series_style
from medbench.stats.evaluation import deviation

PRINTED = printed_values("elm_vs_bp")
METHODS = ("BP", "ELM")
MICROARRAYS = ("prostate", "leukemia", "breast")
READING = "reshuffled splits"
OTHER_READINGS = {
    "original_splits": "original splits",
    "levenberg_marquardt": "Levenberg-Marquardt",
}
# The paper does not name BP's optimiser. Each is timed, by its label in times.yaml.
OPTIMISERS = {
    "an adaptive rate": "BP",
    "a fixed rate": "BP (fixed rate)",
    "Levenberg-Marquardt": "BP (Levenberg-Marquardt)",
}
SLOWER = "training time over ELM's"
ELM_IS_FASTER = "ELM trains hundreds of times faster than BP"


def table1(lab: Lab) -> Item:
    values = []
    for name, cohort in lab.run("table2").items():
        split, width = cohort.record.splits[0], cohort.data.n_features
        sizes = {"features": width, "training rows": split.n_train, "test rows": len(split.test)}
        values += size_values(name, sizes, dict(zip(sizes, PRINTED["table1"][name], strict=True)))
    return Item("Table 1. The datasets' sizes.", values)


def _keys(name: str, method: str, measure: str, reading: str = READING) -> dict[str, str]:
    return {"data": name, "method": method, "reading": reading, "measure": measure}


def _accuracy(cohort: CohortResult, method: str, part: str, reading: str) -> Value:
    cell, (mean, sd) = cohort.cell(method), PRINTED["table2"][cohort.name][method][part]
    keys = _keys(cohort.name, method, f"{part} accuracy (%)", reading)
    if part == "test":
        value = accuracy_value(keys, cohort, cell, mean)
    else:
        train = 100 * cell.per_split("train_accuracy")
        one_row = 100 / cohort.record.splits[0].n_train
        value = Value(keys, *mean_and_sd(train), printed=mean, one_row=one_row)
    trials = len(cell.fits), PRINTED["trials"]
    return replace(value, printed_sd=sd, trials=trials, finding=f"{method} on {cohort.name}")


def _accuracies(
    cohort: CohortResult, method: str, others: dict[str, CohortResult]
) -> Iterator[Value]:
    for part in "train", "test":
        value = _accuracy(cohort, method, part, READING)
        tried = {words: _accuracy(other, method, part, words) for words, other in others.items()}
        for words, other in tried.items():
            value = value.tried(f"using {words}", other)
        suggested = (cohort.name, method) == ("prostate", "ELM")
        yield replace(value, aside="suggested a reading" if suggested else None)
        yield from (replace(other, aside="another reading") for other in tried.values())


def _width(cohort: CohortResult, method: str) -> Value:
    nodes = cohort.cell(method).per_split("model_size")
    value = Value(
        _keys(cohort.name, method, "nodes by cross-validation (median)"),
        float(np.median(nodes)),
        deviation(nodes),
        printed=PRINTED["table2"][cohort.name][method]["nodes"],
        quantity="hidden nodes",
        # The search is an experiment of its own: the accuracies are at the printed widths.
        finding=f"{method}'s width on {cohort.name}",
    )
    return value.among("single trials", nodes)


def _time(cohort: CohortResult, method: str, measure: str, printed: float | None) -> Value:
    seconds = mean_and_sd(cohort.cell(method).per_split("fit_seconds"))
    return Value(_keys(cohort.name, method, measure), *seconds, printed=printed, aside="time")


def _time_ratios(cohort: CohortResult) -> Iterator[Value]:
    bp, elm = (PRINTED["table2"][cohort.name][method]["seconds"] for method in METHODS)
    for optimiser, label in OPTIMISERS.items():
        ratio = claims.time_ratio(cohort.cell("ELM"), cohort.cell(label))
        keys = _keys(cohort.name, "BP", SLOWER, optimiser)
        yield Value(keys, *ratio, printed=round(bp / elm), aside="time")


def table2(lab: Lab) -> Item:
    reshuffled, timed, widths = (lab.run(spec) for spec in ("table2", "times", "widths"))
    readings = {words: lab.run_if_possible(spec) for spec, words in OTHER_READINGS.items()}
    values: list[Value] = []
    for name, cohort in reshuffled.items():
        for method in METHODS:
            others = {
                words: cohorts[name]
                for words, cohorts in readings.items()
                if name in cohorts and any(cell.label == method for cell in cohorts[name].cells)
            }
            seconds = PRINTED["table2"][name][method]["seconds"]
            values += _accuracies(cohort, method, others)
            values.append(_width(widths[name], method))
            values.append(_time(timed[name], method, "training time (s)", seconds))
            if method == "BP" and name in MICROARRAYS:
                values.append(_time(cohort, method, "training time in the row span (s)", None))
        values += _time_ratios(timed[name])
    caption = (
        "Table 2. BP and classic ELM at the printed widths, over 50 trials at the paper's split"
        " sizes. Widths by cross-validation and BP's plain training time come from 5 trials. BP has"
        " an adaptive rate unless a row says otherwise. The figure shows the mean and SD of test"
        " accuracy."
    )
    return Item(caption, values, _test_accuracies(values))


def _test_accuracies(values: list[Value]) -> Figure:
    figure, axes = panels(len(METHODS), legend=("ours", "printed"), lines=False)
    axes[1].sharey(axes[0])
    for panel, method in zip(axes, METHODS, strict=True):
        shown = having(values, method=method, reading=READING, measure=TEST_ACCURACY)
        series = [(x.ours, x.sd) for x in shown], [(x.printed, x.printed_sd) for x in shown]
        for index, pairs in enumerate(series):
            means, sds = np.array(pairs).T
            look: dict[str, Any] = series_style(index) | {"linestyle": ""}
            panel.errorbar(np.arange(len(shown)) + 0.2 * index - 0.1, means, sds, **look)
        panel.set_xticks(range(len(shown)), [value.keys["data"] for value in shown])
        panel.set(title=method, ylabel="Test accuracy (%)", xlim=(-0.5, len(shown) - 0.5))
        panel.grid(axis="y")
    return figure


def _elm_is_faster(lab: Lab) -> claims.ClaimResult:
    readings, cohorts = {}, lab.run("times").values()
    for optimiser, label in OPTIMISERS.items():
        cases = (claims.faster(x.name, x.cell("ELM"), x.cell(label), factor=100) for x in cohorts)
        readings[f"with {optimiser}"] = claims.all_of(cases)
    return claims.under_each(readings)


def _span(ratios: list[Any]) -> str:
    return f"{claims.times(min(ratios))} to {claims.times(max(ratios))} times"


def summary(lab: Lab, values: list[Value]) -> Summary:
    ratios = having(values, measure=SLOWER)
    ours = [f"{_span([x.ours for x in having(ratios, reading=y)])} with {y}" for y in OPTIMISERS]
    printed = _span([x.printed for x in ratios])
    shown = [x for x in having(values, reading=READING) if x.printed is not None]
    caption = "Table 2, on reshuffled splits, with an adaptive rate for BP."
    return Summary(
        main_table(caption, shown, ("data", "method"), ("measure",)),
        Headline(ELM_IS_FASTER, printed, "; ".join(ours), _elm_is_faster(lab).in_words),
    )


PAPER = Paper(
    citation='Huynh Trung Hieu, "A comparison of backpropagation algorithm and extreme learning'
    ' machine in medical data analysis".',
    items={"table1": table1, "table2": table2},
    main_item="table2",
    summary=summary,
    quick=Quick(repeats=3),
    main_figure="table2",
    inferred=(
        "Each trial reshuffles the rows. ELM's two accuracies on prostate suggested it, and are not"
        " counted.",
        "BP may have been trained by Levenberg-Marquardt, as its figures on diabetes suggest. That"
        " is shown as a possible explanation, and is not counted.",
    ),
    claims={
        ELM_IS_FASTER: _elm_is_faster,
        "BP beats classic ELM on microarrays": claims.beats("table2", "BP", ["ELM"], MICROARRAYS),
        "ELM beats BP on diabetes": claims.beats("table2", "ELM", ["BP"], ["diabetes"]),
    },
)
