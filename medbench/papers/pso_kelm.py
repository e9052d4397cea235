"""Swarm-tuned kernel ELM, solved by Cholesky decomposition, on three microarrays."""

from collections.abc import Callable
from functools import partial

import numpy as np
from scipy.special import bdtr

from medbench.analysis.cells import CellResult
from medbench.analysis.cohorts import CohortResult
from medbench.core.arrays import Floats
from medbench.papers.claims import ClaimResult, Status, all_of, beats, faster
from medbench.papers.lab import Lab, Quick
from medbench.papers.paper import Headline, Item, Paper, Summary
from medbench.papers.tables import main_table
from medbench.papers.values import (
    TEST_ACCURACY,
    Value,
    accuracy_value,
    mean_and_sd,
    printed_values,
    size_values,
)
from medbench.report.figures.style import panels, series_style
from medbench.report.wording import p_value
from medbench.stats.evaluation import deviation
from medbench.stats.intervals import LEVEL

PRINTED = printed_values("pso_kelm")
DATASETS = ("breast", "brain", "colon")
METHODS = ("ELM", "KELM", "PSO-ELM", "PSO-KELM")
# The reading of the paper that `pso_kelm` takes by default.
ADDED = "PSO-KELM (C and γ)"
SWARM_OF = {"ELM": "PSO-ELM", "KELM": "PSO-KELM"}
LAST_MOVES = 10
LEADS = "PSO-KELM beats ELM, KELM and PSO-ELM"
TABLE5 = (
    "Table 5, which the paper captions as MSE. Ours is the SD of test accuracy, as a fraction, over"
    " the iterations of Figures 3 to 5. That reading is inferred, so no value is judged or counted."
)


def table2(lab: Lab) -> Item:
    values = []
    for name, cohort in lab.run("accuracy").items():
        facts, n_classes = cohort.data, len(cohort.outcome.classes)
        sizes = {"rows": facts.n_rows, "genes": facts.n_features, "classes": n_classes}
        values += size_values(name, sizes, printed={})
    return Item("Table 2. The public datasets that go by the paper's names.", values)


def _accuracy(cohort: CohortResult, method: str) -> Value:
    keys = {"data": cohort.name, "method": method, "measure": TEST_ACCURACY}
    return accuracy_value(keys, cohort, cohort.cell(method), None if method == ADDED else "lost")


def accuracy_by_iteration(cell: CellResult) -> Floats:
    """Test accuracy, as repeats × iterations."""
    design = cell.evaluation.design
    staged = np.hstack([fit.staged for fit in cell.fits if fit.staged is not None])
    right = staged == design.truth.codes
    repeat = design.repeat[design.split]
    return np.array([right[:, repeat == x].mean(axis=1) for x in range(design.n_repeats)])


def _figure(number: int, name: str, lab: Lab) -> Item:
    cohort, methods = lab.run("accuracy")[name], (*METHODS, ADDED)
    figure, (axes,) = panels(width=3.6, legend=methods)
    for index, method in enumerate(methods):
        curve = 100 * accuracy_by_iteration(cohort.cell(method)).mean(axis=0)
        axes.plot(np.arange(1, len(curve) + 1), curve, **series_style(index), markevery=10)
    axes.set(xlabel="Iteration", ylabel="Test accuracy (%)", title=name)
    axes.grid(axis="y")
    caption = (
        f"Figure {number}. Test accuracy on {name} by iteration, over all splits. ELM and KELM"
        " redraw their input weights each time. Test rows draw the curves and choose nothing."
    )
    return Item(caption, [_accuracy(cohort, method) for method in methods], figure)


def _timed(cohort: CohortResult, method: str, solver: str) -> CellResult:
    wanted = (method, {"solver": solver})
    return next(x for x in cohort.cells if (x.cell.model.series, x.cell.model.swept) == wanted)


def _times(number: int, solver: str, words: str, lab: Lab) -> Item:
    values = []
    for name, cohort in lab.run("times").items():
        for method in METHODS:
            times = _timed(cohort, method, solver).per_split("fit_seconds")
            keys = {"data": name, "method": method, "measure": "training time (s)"}
            values.append(Value(keys, *mean_and_sd(times), printed="lost"))
    return Item(f"Table {number}. The time of one fit, all iterations, with {words}.", values)


def table5(lab: Lab) -> Item:
    values = [
        Value(
            {"data": name, "method": method, "measure": "SD over iterations"},
            deviation(accuracy_by_iteration(cohort.cell(method)).mean(axis=0)),
            printed=PRINTED["table5"][name].get(method),
            aside="inferred measure",
        )
        for name, cohort in lab.run("accuracy").items()
        for method in (*METHODS, ADDED)
    ]
    return Item(TABLE5, values)


def table6(lab: Lab) -> Item:
    methods = ("PSO-KELM", "SVM", "KNN", ADDED)
    values = [_accuracy(x, method) for x in lab.run("accuracy").values() for method in methods]
    return Item("Table 6. PSO-KELM against an RBF SVM and 5 nearest neighbours.", values)


def _slowest(lab: Lab) -> ClaimResult:
    results = []
    for name, cohort in lab.run("times").items():
        *others, ours = (_timed(cohort, method, "inverse") for method in METHODS)
        results.append(faster(name, max(others, key=lambda x: x.mean("fit_seconds")), ours))
    return all_of(results)


def _cholesky_is_faster(lab: Lab) -> ClaimResult:
    return all_of(
        faster(name, _timed(cohort, "PSO-KELM", "cholesky"), _timed(cohort, "PSO-KELM", "inverse"))
        for name, cohort in lab.run("times").items()
    )


def _is_lower(evidence: str, ours: Floats, theirs: Floats) -> ClaimResult:
    """Judges by a sign test whether our values are lower than theirs."""
    fewer, more = int((ours < theirs).sum()), int((ours > theirs).sum())
    p = min(1.0, 2 * bdtr(min(fewer, more), fewer + more, 0.5))
    status: Status = "holds" if fewer > more else "does not hold"
    return ClaimResult(status if p < LEVEL else "undecided", f"{evidence}, {p_value(p)}).")


def varies_less(name: str, swarm: CellResult, plain: CellResult) -> ClaimResult:
    ours, theirs = (accuracy_by_iteration(x).std(axis=1, ddof=1) for x in (swarm, plain))
    evidence = (
        f"{name}: within a repeat, the SD over iterations is {100 * ours.mean():.1f} points for"
        f" {swarm.label} and {100 * theirs.mean():.1f} for {plain.label} (sign test over repeats"
    )
    return _is_lower(evidence, ours, theirs)


def settles(name: str, swarm: CellResult, plain: CellResult) -> ClaimResult:
    def changes(cell: CellResult) -> Floats:
        last = [fit.staged[-LAST_MOVES - 1 :] for fit in cell.fits if fit.staged is not None]
        return np.array([np.mean(np.diff(staged, axis=0) != 0) for staged in last])

    ours, theirs = changes(swarm), changes(plain)
    evidence = (
        f"{name}: a late iteration changes {ours.mean():.1%} of {swarm.label}'s predictions and"
        f" {theirs.mean():.1%} of {plain.label}'s (sign test over splits"
    )
    return _is_lower(evidence, ours, theirs)


def _against_plain(
    test: Callable[[str, CellResult, CellResult], ClaimResult], lab: Lab
) -> ClaimResult:
    return all_of(
        test(name, cohort.cell(swarm), cohort.cell(plain))
        for name, cohort in lab.run("accuracy").items()
        for plain, swarm in SWARM_OF.items()
    )


def summary(lab: Lab, values: list[Value]) -> Summary:
    cohorts = lab.run("accuracy").values()
    accuracies = {x: [y.cell(x).estimate("accuracy").value for y in cohorts] for x in METHODS}
    *others, mean = (100 * np.mean(x) for x in accuracies.values())
    ours = f"{mean:.1f}% against {min(others):.1f}% to {max(others):.1f}%, as means of the datasets"
    return Summary(
        main_table(TABLE5, values, ("method",), ("data",)),
        Headline(LEADS, "lost", ours, PAPER.claims[LEADS](lab).status),
    )


PAPER = Paper(
    citation='Du Bangjun, Lu Huijuan, Yan Ke and Zheng Wenbin, "An improved KELM on PSO algorithm'
    ' and Cholesky decomposition for gene expression data classification", 2016,'
    " doi:10.3969/j.issn.1004-1540.2016.02.014.",
    items={
        "table2": table2,
        **{f"figure{n}": partial(_figure, n, name) for n, name in enumerate(DATASETS, start=3)},
        "table3": partial(_times, 3, "inverse", "a matrix inverse"),
        "table4": partial(_times, 4, "cholesky", "Cholesky decomposition"),
        "table5": table5,
        "table6": table6,
    },
    main_item="table5",
    summary=summary,
    quick=Quick(repeats=2, at_most={"iterations": 10, "particles": 10}),
    main_figure="figure4",
    inferred=(
        "Table 5's MSE is the SD of test accuracy over the iterations. The text uses it to judge"
        " stability, but calls it a mean squared error and does not say of what.",
    ),
    claims={
        "KELM beats ELM": beats("accuracy", "KELM", ["ELM"]),
        LEADS: beats("accuracy", "PSO-KELM", METHODS[:3]),
        "PSO-KELM beats SVM and KNN": beats("accuracy", "PSO-KELM", ["SVM", "KNN"]),
        "Under the swarm, predictions settle": partial(_against_plain, settles),
        "The swarm makes accuracy vary less over the iterations": partial(
            _against_plain, varies_less
        ),
        "PSO-KELM is the slowest of the four": _slowest,
        "Cholesky is faster than a matrix inverse": _cholesky_is_faster,
    },
)
