"""HOG features and the L1/L2 ELM on lung nodules. Everything here is on stand-in data."""

from functools import partial
from typing import cast

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from medbench.analysis.cells import CellResult
from medbench.papers.claims import ClaimResult, all_of, faster, is_above, leads
from medbench.papers.lab import Lab, Quick
from medbench.papers.paper import Headline, Item, Paper, Summary
from medbench.papers.tables import main_table
from medbench.papers.values import (
    Printed,
    Value,
    having,
    in_percent,
    mean_and_sd,
    printed_values,
    stand_in,
)
from medbench.report.figures.style import DPI, GREY, panels, series_style

PRINTED = printed_values("l1l2_elm")
DATA = "lidc_outlines"
STAND_IN = f"Stand-in data ({DATA}: filled outlines, without CT texture)."
PROPOSED = "L1/L2-ELM"
RIVALS = ("SVM", "ELM")
BEATS_SVM = f"{PROPOSED} is more accurate than the SVM"
AREA = "The last method is ours: logistic regression on the nodule's area alone."
EXAMPLES = 6


def _methods(lab: Lab, spec: str = "folds") -> dict[str, CellResult]:
    return {name: lab.run(spec)[DATA].cell(name, "hog") for name in (*RIVALS, PROPOSED)}


def _grid(lab: Lab) -> dict[tuple[str, int], CellResult]:
    """Figure 3's cells, by activation and by the nodes that were really drawn."""
    options = {cell: cell.cell.model.step.options for cell in lab.run("nodes")[DATA].cells}
    return {(str(x["activation"]), cast(int, x["hidden"])): cell for cell, x in options.items()}


def figure2(lab: Lab) -> Item:
    dataset = lab.datasets(DATA)[DATA]
    X, y, shape = dataset.samples.X, dataset.samples.y, dataset.samples.columns.image_shape
    assert shape is not None
    figure = Figure(figsize=(EXAMPLES + 0.4, len(dataset.classes) + 0.35), dpi=DPI)
    rows = figure.subplots(len(dataset.classes), EXAMPLES)
    figure.subplots_adjust(left=0.05, right=0.99, bottom=0.02, top=0.86, wspace=0.04, hspace=0.04)
    for code, (name, row) in enumerate(zip(dataset.classes, rows, strict=True)):
        members = np.flatnonzero(y == code)
        by_area = members[np.argsort(X[members, -1], kind="stable")]
        for axes, alike in zip(row, np.array_split(by_area, EXAMPLES), strict=True):
            axes.imshow(X[alike[len(alike) // 2], :-1].reshape(shape), cmap="gray", vmin=0, vmax=1)
            axes.set(xticks=[], yticks=[])
        row[0].set_ylabel(name)
    rows[0, 0].set_title("Stand-in data: filled outlines of LIDC-IDRI nodules", y=1.02)
    caption = f"Figure 2. {STAND_IN} Example patches, evenly spaced through each class by area."
    return Item(caption, [], figure)


def figure3(lab: Lab) -> Item:
    cells, values = _grid(lab), []
    activations = list(dict.fromkeys(activation for activation, _ in cells))
    figure, (axes,) = panels(width=3.8, legend=activations)
    for index, activation in enumerate(activations):
        widths = [nodes for name, nodes in cells if name == activation]
        accuracies = [100 * cells[activation, nodes].estimate("accuracy").value for nodes in widths]
        axes.plot(widths, accuracies, **series_style(index))
    _finish(axes, "Hidden nodes drawn", PRINTED["accuracy"], "the paper's best")
    for (activation, nodes), cell in cells.items():
        keys = {"activation": activation, "nodes": str(nodes), "measure": "accuracy (%)"}
        is_best = (activation, nodes) == (PRINTED["activation"], PRINTED["nodes"])
        printed: Printed = PRINTED["accuracy"] if is_best else "lost"
        values.append(stand_in(keys, *in_percent(cell.estimate("accuracy")), printed=printed))
    caption = f"Figure 3. {STAND_IN} Accuracy by nodes and activation, on one split by patient."
    return Item(caption, values, figure)


def figure4(lab: Lab) -> Item:
    accuracies = 100 * _methods(lab)[PROPOSED].evaluation.by_split["accuracy"]
    folds = range(1, len(accuracies) + 1)
    figure, (axes,) = panels(width=3.8)
    axes.plot(folds, accuracies, "o")
    axes.set_xticks(folds)
    _finish(axes, "Fold", PRINTED["least_fold"], "the paper's folds all lie above this")
    values = [
        stand_in({"fold": str(x), "measure": "accuracy (%)"}, accuracies[x - 1]) for x in folds
    ]
    return Item(f"Figure 4. {STAND_IN} {PROPOSED}'s accuracy in each fold.", values, figure)


def _finish(axes: Axes, x_name: str, printed: float, words: str) -> None:
    """Names the axes, and marks an accuracy that the paper prints."""
    axes.axhline(printed, color=GREY, linewidth=1)
    place = axes.get_yaxis_transform()
    axes.text(0.01, printed, f"{words}, on its own data", transform=place, va="bottom", color=GREY)
    axes.margins(y=0.1)
    axes.grid(axis="y")
    axes.set(xlabel=x_name, ylabel="Test accuracy (%)", title=f"{PROPOSED} on stand-in data")


def _rates(lab: Lab, *metrics: str) -> list[Value]:
    (area,), values = lab.run("area")[DATA].cells, []
    for name, cell in (_methods(lab) | {"area alone": area}).items():
        for metric in metrics:
            keys = {"method": name, "measure": f"{metric} (%)"}
            quoted = (name, metric) == (PROPOSED, "accuracy")
            printed: Printed = PRINTED["accuracy"] if quoted else None if cell is area else "lost"
            values.append(stand_in(keys, *in_percent(cell.estimate(metric)), printed=printed))
    return values


def table1(lab: Lab) -> Item:
    caption = f"Table 1. {STAND_IN} Accuracy on HOG features, in ten folds by patient. {AREA}"
    return Item(caption, _rates(lab, "accuracy"))


def table2(lab: Lab) -> Item:
    values = []
    for name, cell in _methods(lab).items():
        measures = {
            "support vectors" if name == "SVM" else "nodes kept": "model_size",
            "training time (s)": "fit_seconds",
            "test time (s)": "predict_seconds",
        }
        for measure, figure in measures.items():
            keys = {"method": name, "measure": measure}
            values.append(stand_in(keys, *mean_and_sd(cell.per_split(figure))))
    caption = (
        f"Table 2. {STAND_IN} Model size and times, as means of the folds. {PROPOSED}'s training"
        " includes its search for a penalty; HOG is not counted."
    )
    return Item(caption, values)


def table3(lab: Lab) -> Item:
    values = [
        stand_in({"method": name, "trial": str(run), "measure": "test time (s)"}, seconds)
        for name, cell in _methods(lab, "runs").items()
        for run, seconds in enumerate(cell.per_split("predict_seconds"), start=1)
    ]
    caption = f"Table 3. {STAND_IN} Test time in five runs, each on its own 70/30 split by patient."
    return Item(caption, values)


def table4(lab: Lab) -> Item:
    caption = f"Table 4. {STAND_IN} Ten folds by patient; malignant is positive. {AREA}"
    return Item(caption, _rates(lab, "sensitivity", "specificity", "accuracy"))


def _beats(rivals: tuple[str, ...], metrics: tuple[str, ...], lab: Lab) -> ClaimResult:
    cells, folds = _methods(lab), lab.run("folds")[DATA]
    others = [cells[name] for name in rivals]
    return all_of(leads(folds, cells[PROPOSED], others, metric) for metric in metrics)


def _tests_fastest(lab: Lab) -> ClaimResult:
    cells = _methods(lab, "runs")
    return all_of(faster(DATA, cells[PROPOSED], cells[x], time="predict_seconds") for x in RIVALS)


def _trains_slowest(lab: Lab) -> ClaimResult:
    cells = _methods(lab)
    return all_of(faster(DATA, cells[name], cells[PROPOSED]) for name in RIVALS)


def _every_fold_is_high(lab: Lab) -> ClaimResult:
    """Judges that every fold is high. One may be low by chance, so only the interval refutes."""
    cell, least = _methods(lab)[PROPOSED], PRINTED["least_fold"]
    folds, high = 100 * cell.evaluation.by_split["accuracy"], 100 * cell.estimate("accuracy").hi
    return ClaimResult(
        is_above(least, float(folds.min()), high),
        f"{DATA}: {(folds > least).sum()} of {len(folds)} folds are above {least}%, and the 95%"
        f" interval of the accuracy ends at {high:.1f}%.",
    )


def _setting_is_best(lab: Lab) -> ClaimResult:
    cells = _grid(lab)
    # A quick run stops short of the printed width.
    nodes = min(PRINTED["nodes"], max(drawn for _, drawn in cells))
    printed = cells.pop((PRINTED["activation"], nodes))
    return leads(lab.run("nodes")[DATA], printed, list(cells.values()))


def summary(lab: Lab, values: list[Value]) -> Summary:
    ours = {x.keys["method"]: x.ours for x in having(values, measure="accuracy (%)")}
    headline = Headline(
        BEATS_SVM,
        f"{PRINTED['accuracy']}%, nearly 3 points ahead",
        f"{ours[PROPOSED]:.1f}% against {ours['SVM']:.1f}%",
        f"{PAPER.stand_in_claims[BEATS_SVM](lab).status}, on stand-in data",
    )
    caption = f"Table 4. {STAND_IN} {AREA}"
    return Summary(main_table(caption, values, ("method",), ("measure",)), headline)


PAPER = Paper(
    citation="Liang Shufen, Fu Yingying, Qin Chuanbo and Chen Chen, on a regularised extreme"
    " learning machine for classifying benign and malignant lung nodules (in Chinese).",
    items={x.__name__: x for x in (figure2, figure3, table1, table2, table3, figure4, table4)},
    main_item="table4",
    summary=summary,
    quick=Quick(repeats=2, sample=200, at_most={"hidden": 500}),
    main_figure="figure3",
    stand_in_claims={
        f"{PROPOSED} is more accurate than classic ELM": partial(_beats, ("ELM",), ("accuracy",)),
        BEATS_SVM: partial(_beats, ("SVM",), ("accuracy",)),
        f"{PROPOSED} leads in sensitivity and specificity": partial(
            _beats, RIVALS, ("sensitivity", "specificity")
        ),
        f"{PROPOSED} tests fastest": _tests_fastest,
        f"{PROPOSED} trains slowest": _trains_slowest,
        f"Each of ten folds is above {PRINTED['least_fold']}%": _every_fold_is_high,
        f"{PRINTED['activation']} with {PRINTED['nodes']:,} nodes is best": _setting_is_best,
    },
)
