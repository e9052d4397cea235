"""Figures 2 to 4."""

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from medbench.papers.l1l2_elm.shared_runs import DATA, PRINTED, PROPOSED, STAND_IN, grid, methods
from medbench.papers.lab import Lab
from medbench.papers.paper import PaperFigure
from medbench.papers.reproduced_values import Value, in_percent
from medbench.report.figures.style import DPI, GREY, panels, series_style

_EXAMPLES = 6
_TITLE = f"{PROPOSED} on stand-in data"


def figure2(lab: Lab) -> PaperFigure:
    dataset = lab.datasets(DATA)[DATA]
    X, y, shape = dataset.samples.X, dataset.samples.y, dataset.samples.columns.image_shape
    assert shape is not None
    figure = Figure(figsize=(_EXAMPLES + 0.4, len(dataset.classes) + 0.35), dpi=DPI)
    layout = {"left": 0.05, "right": 0.99, "bottom": 0.02, "top": 0.86}
    rows = figure.subplots(
        len(dataset.classes), _EXAMPLES, gridspec_kw=layout | {"wspace": 0.04, "hspace": 0.04}
    )
    for code, (name, row) in enumerate(zip(dataset.classes, rows, strict=True)):
        members = np.flatnonzero(y == code)
        by_area = members[np.argsort(X[members, -1], kind="stable")]
        for axes, alike in zip(row, np.array_split(by_area, _EXAMPLES), strict=True):
            axes.imshow(X[alike[len(alike) // 2], :-1].reshape(shape), cmap="gray", vmin=0, vmax=1)
            axes.set(xticks=[], yticks=[])
        row[0].set_ylabel(name)
    rows[0, 0].set_title("Stand-in data: filled outlines of LIDC-IDRI nodules", y=1.02)
    caption = f"Figure 2. {STAND_IN} Example patches, evenly spaced through each class by area."
    return PaperFigure(caption, figure)


def figure3(lab: Lab) -> PaperFigure:
    cells = grid(lab)
    activations = list(dict.fromkeys(activation for activation, _ in cells))
    figure, (axes,) = panels(width=3.8, legend=activations)
    for index, activation in enumerate(activations):
        widths = [nodes for name, nodes in cells if name == activation]
        accuracies = [100 * cells[activation, nodes].estimate("accuracy").value for nodes in widths]
        axes.plot(widths, accuracies, **series_style(index))
    best = (PRINTED["activation"], PRINTED["nodes"])
    _mark(axes, PRINTED["accuracy"], "the paper's best, on its own data")
    axes.set(xlabel="Hidden nodes drawn", ylabel="Test accuracy (%)", title=_TITLE)
    values = [
        Value(
            {"activation": activation, "nodes": str(nodes), "measure": "accuracy (%)"},
            *in_percent(cell.estimate("accuracy")),
            printed=PRINTED["accuracy"] if (activation, nodes) == best else "lost",
            stand_in=True,
        )
        for (activation, nodes), cell in cells.items()
    ]
    caption = f"Figure 3. {STAND_IN} Accuracy by nodes and activation, on one split by patient."
    return PaperFigure(caption, figure, values)


def figure4(lab: Lab) -> PaperFigure:
    accuracies = 100 * methods(lab)[PROPOSED].evaluation.by_split["accuracy"]
    folds = np.arange(1, len(accuracies) + 1)
    figure, (axes,) = panels(width=3.8)
    axes.plot(folds, accuracies, "o")
    _mark(axes, PRINTED["least_fold"], "the paper's folds all lie above this, on its own data")
    axes.set(xlabel="Fold", ylabel="Test accuracy (%)", title=_TITLE, xticks=folds)
    values = [
        Value({"fold": str(fold), "measure": "accuracy (%)"}, x, printed="lost", stand_in=True)
        for fold, x in zip(folds, accuracies, strict=True)
    ]
    return PaperFigure(f"Figure 4. {STAND_IN} {PROPOSED}'s accuracy in each fold.", figure, values)


def _mark(axes: Axes, level: float, words: str) -> None:
    axes.axhline(level, color=GREY, linewidth=1)
    axes.text(0.01, level, words, transform=axes.get_yaxis_transform(), va="bottom", color=GREY)
    axes.margins(y=0.1)
    axes.grid(axis="y")
