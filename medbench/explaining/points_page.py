"""The score of points in words, and as a sheet that prints on one page."""

from base64 import b64encode
from itertools import groupby

import numpy as np

from medbench.explaining.about_model import cut_off, origin_text, outcome_title, shown_classes
from medbench.explaining.points import Line, Score
from medbench.report.blocks import Picture
from medbench.report.renderers.html import templates
from medbench.report.wording import counted, in_words

# The lines of type, in columns, that a page has room for beside its other text, and the inches
# of nomogram that each would displace.
_COLUMNS, _ROOM, _LINE_INCHES = 4, 40, 0.18


def accuracy_text(score: Score) -> str:
    """How far the score's risks lie from the equation's."""
    usual, most = 100 * np.quantile(score.changes, [0.5, 0.95])
    central, whole = (100 * score.greatest_change(central=x) for x in (True, False))
    ends = f", and {whole:.0f} out to the ends of its range" * (round(whole) > round(central))
    return (
        f"Banding and rounding change the risk by up to {usual:.1f} percentage points for half of"
        f" made-up patients like training's, and {most:.1f} for 95% of them. The most is"
        f" {central:.0f} while every value is in training's central 98%{ends}."
    )


def method_text(score: Score) -> str:
    kind = "hazard" if score.equation.saved.pipeline.model.models_hazard else "odds"
    return (
        "The points follow Sullivan, Massaro and D'Agostino (2004), but with each band at its"
        " median and the risks centred on the equation's. Each multiplies the"
        f" {kind} by {np.exp(score.unit):.3g}."
    )


def points_page(score: Score, nomogram: Picture | None) -> str:
    saved, tables, unscored = score.equation.saved, [], []
    for item in score.items:
        if not score.points(item).any():
            unscored += [x.predictor.name for x in item.bands]
            continue
        own = (x for x in score.lines if x.bands is item.bands[0])
        for when, lines in groupby(own, lambda line: line.when):
            tables.append((item.bands[0].predictor.label, when, _rows(list(lines))))
    totals, risks, _, _ = score.table(central=True)
    by_total = []
    for text, run in groupby(zip(totals, map(_percent, risks), strict=True), lambda x: x[1]):
        first, *rest = (total for total, _ in run)
        by_total.append((f"{first}–{rest[-1]}" if rest else str(first), text))
    notes = [f"No points go to {in_words(unscored, 12)}."] if unscored else []
    if (cut := cut_off(saved)) is not None and risks[-1] >= cut:
        name = shown_classes(saved)[score.equation.targets[0]]
        notes.append(
            f"A patient is called '{name}' from {counted(totals[risks >= cut][0], 'point')}."
        )
    n_lines = sum(len(rows) + 2 for *_, rows in tables) / _COLUMNS + len(by_total) / 6 + 3
    if nomogram is not None:
        width, height = np.frombuffer(nomogram.png[16:24], ">u4")
        drawn = nomogram.inches * height / width / _LINE_INCHES
        # The page may shrink by a quarter to take it in.
        nomogram, n_lines = (
            (nomogram, n_lines + drawn) if n_lines + drawn < _ROOM / 0.75 else (None, n_lines)
        )
    return (
        templates("medbench.explaining")
        .get_template("points.html")
        .render(
            title=outcome_title(saved),
            tables=tables,
            by_total=by_total,
            notes=" ".join(notes),
            nomogram=nomogram and (nomogram.caption, b64encode(nomogram.png).decode()),
            small_print=f"{accuracy_text(score)} {method_text(score)}",
            origin=origin_text(saved),
            zoom=round(
                min(1, max(_ROOM / n_lines, 0.75) if nomogram else (_ROOM / n_lines) ** 0.5), 2
            ),
        )
    )


def _rows(lines: list[Line]) -> list[tuple[str, int]]:
    """A predictor's bands in order, or its levels by their points, those with the same together."""
    if lines[0].bands.names is None:
        return [(x.label, x.points) for x in lines]
    runs = groupby(sorted(lines, key=lambda x: x.points), lambda x: x.points)
    return [(", ".join(x.label for x in run), points) for points, run in runs]


def _percent(risk: float) -> str:
    if not 0.001 <= risk <= 0.99:
        return "<0.1%" if risk < 0.5 else ">99%"
    return f"{100 * risk:.{1 if risk < 0.0995 else 0}f}%"
