"""The score of points in words, and as a sheet that prints on one page."""

from base64 import b64encode
from itertools import groupby

import numpy as np

from medbench.explaining.points import Score
from medbench.report.blocks import Picture
from medbench.report.renderers.html import templates
from medbench.report.wording import counted, in_words

# In pixels: what both A4 and Letter can print, and, at full size, the sheet's fixed text, a line
# and a column of the points, and a cell of the risks. A line holds so many letters.
_PAGE_WIDTH, _PAGE_HEIGHT, _TEXT, _LINE, _COLUMN, _CELL, _LETTERS = 703, 964, 290, 17.3, 152, 47, 17
# The sheet may shrink to this size to take in the nomogram.
_LEGIBLE = 0.72

# A predictor's name, the values of any others that it depends on, and its bands' points.
PointsTable = tuple[str, str, list[tuple[str, int]]]


def method_text(score: Score) -> str:
    """How far the score's risks lie from the equation's, and how it was made."""
    usual, most = 100 * np.quantile(score.changes, [0.5, 0.95])
    central, whole = (100 * score.greatest_change(central=x) for x in (True, False))
    ends = f", and {whole:.0f} out to the ends of its range" * (round(whole) > round(central))
    kind = "hazard" if score.equation.about.is_hazard else "odds"
    return (
        f"Banding and rounding change the risk by up to {usual:.1f} percentage points for half of"
        f" made-up patients with independent predictors, and {most:.1f} for 95%. The most is"
        f" {central:.0f} while every value is in training's central 98%{ends}."
        " The points follow Sullivan, Massaro and D'Agostino (2004), but with each band at its"
        " median and the risks centred on the equation's. Each multiplies the"
        f" {kind} by {np.exp(score.unit):.3g}."
    )


def points_page(score: Score, nomogram: Picture | None) -> str:
    about, tables, unscored = score.equation.about, [], []
    for item in score.items:
        if not score.points(item).any():
            unscored += [x.predictor.name for x in item.bands]
            continue
        predictor = item.bands[0].predictor
        for when, lines in groupby(score.lines(item), lambda line: line.when):
            rows = [(line.band, line.points) for line in lines]
            tables.append((predictor.label, when, _joined(rows) if predictor.is_category else rows))
    totals, risks, _, _ = score.table(central=True)
    by_total = []
    for text, run in groupby(zip(totals, map(_percent, risks), strict=True), lambda x: x[1]):
        first, *rest = (total for total, _ in run)
        by_total.append((f"{first}–{rest[-1]}" if rest else str(first), text))
    notes = [f"No points go to {in_words(unscored, 12)}."] if unscored else []
    if (cut := about.cut_off()) is not None and risks[-1] >= cut:
        name, least = score.equation.shown_targets[0], totals[risks >= cut][0]
        notes.append(f"A patient is called '{name}' from {counted(least, 'point')}.")
    if nomogram is None or (zoom := _zoom(tables, len(by_total), nomogram)) < _LEGIBLE:
        nomogram, zoom = None, _zoom(tables, len(by_total), None)
    template = templates("medbench.explaining").get_template("points.html")
    return template.render(
        about=about,
        tables=tables,
        by_total=by_total,
        notes=" ".join(notes),
        nomogram=nomogram and (nomogram.caption, b64encode(nomogram.png).decode()),
        small_print=method_text(score),
        zoom=zoom,
    )


def _zoom(tables: list[PointsTable], n_totals: int, nomogram: Picture | None) -> float:
    """The largest size at which the sheet fits one page."""
    lines = [
        0.5 + sum(1 + len(x) // _LETTERS for x in (name + when, *(band for band, _ in rows)))
        for name, when, rows in tables
    ]
    figure = 0.0
    if nomogram is not None:
        width, height = np.frombuffer(nomogram.png[16:24], ">u4")
        figure = 96 * nomogram.inches * height / width
    zooms = np.arange(100, 29, -1) / 100
    # No predictor is split between columns, so they end unevenly.
    tallest = sum(lines) / (_PAGE_WIDTH // (_COLUMN * zooms)) + np.mean(lines or [0]) / 2
    n_lines = tallest.clip(min=max(lines, default=0))
    n_lines += 2.2 * np.ceil(n_totals / (_PAGE_WIDTH // (_CELL * zooms)))
    return float(zooms[zooms * (_TEXT + figure + _LINE * n_lines) <= _PAGE_HEIGHT].max(initial=0.3))


def _joined(levels: list[tuple[str, int]]) -> list[tuple[str, int]]:
    """A category's levels by their points, those with the same together."""
    return [("; ".join(x for x, y in levels if y == n), n) for n in sorted({y for _, y in levels})]


def _percent(risk: float) -> str:
    if not 0.001 <= risk <= 0.99:
        return "<0.1%" if risk < 0.5 else ">99%"
    return f"{100 * risk:.{1 if risk < 0.0995 else 0}f}%"
