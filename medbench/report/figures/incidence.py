"""The risk of the event over time, in each third of the patients by predicted risk."""

from typing import Any

import numpy as np

from medbench.analysis.cells import CellResult
from medbench.analysis.cohorts import CohortResult
from medbench.core.follow_up import FollowUp
from medbench.report.blocks import Figure
from medbench.report.cohort_words import model_name, setting, time_unit
from medbench.report.figures.fonts import bold
from medbench.report.figures.style import COLOURS, DASHES, mark, panels
from medbench.stats.ranks import midranks

_GROUPS = ("Low risk", "Middle", "High risk")
# The curves end where this few patients are left, and are drawn on a grid, so as to show no row.
_LAST_PATIENTS, _POINTS = 10, 200
_TABLE_INCHES, _LINE_INCHES = 0.75, 0.16


def by_risk_group(cohort: CohortResult, cell: CellResult, outcome: FollowUp) -> Figure:
    design = cell.predictions.design
    first = cell.predictions.subset(design.repeat[design.split] == 0)
    times, part = first.design.truth.times, first.design.part
    assert times is not None
    # Each fit has its own scale, so patients are ranked within their split.
    group = np.zeros(len(part), dtype=np.intp)
    for rows in (np.flatnonzero(part == x) for x in np.unique(part)):
        ranks = midranks(first.scores[rows, outcome.positive][None])[0]
        group[rows] = len(_GROUPS) * (ranks - 0.5) // len(rows)
    end = min(max(np.sort(times.time)[-_LAST_PATIENTS:][0], times.horizon), 2 * times.horizon)
    figure, (axes,) = panels(width=3.2, height=2.3 + _TABLE_INCHES, left=1.0)
    left, bottom, width, height = axes.get_position().bounds
    table = _TABLE_INCHES / figure.get_figheight()
    axes.set_position((left, bottom + table, width, height - table))
    axes.xaxis.set_label_coords(0.5, -0.12)
    unit = time_unit(outcome).strip()
    axes.set(xlim=(0, end), xlabel=f"Time ({unit})" if unit else "Time", ylabel="Risk of the event")
    grid, ticks = np.linspace(0, end, _POINTS), [x for x in axes.get_xticks() if 0 <= x <= end]
    below: Any = {
        "xycoords": axes.get_xaxis_transform(),
        "textcoords": "offset points",
        "va": "top",
    }
    axes.annotate("At risk", (0, 0), (-68, -36), font=bold(), **below)
    for code in np.unique(group).tolist():
        members, drop = times.take(group == code), -36 - 72 * _LINE_INCHES * (code + 1)
        seen = grid[grid <= members.time.max()]
        look: Any = {"color": COLOURS[code], "linestyle": DASHES[code], "label": _GROUPS[code]}
        axes.step(seen, members.incidence(seen), where="post", **look)
        axes.annotate(_GROUPS[code], (0, 0), (-68, drop), color=COLOURS[code], **below)
        for tick in ticks:
            count = f"{np.count_nonzero(members.time >= tick):,}"
            axes.annotate(count, (tick, 0), (0, drop), ha="center", **below)
    mark(axes, times.horizon)
    axes.set_ylim(bottom=0)
    axes.legend(loc="upper left", reverse=True)
    kind = "Cumulative incidence" if outcome.has_competing else "One less the Kaplan-Meier estimate"
    caption = (
        f"{kind}, in thirds of the predictions of {model_name(cohort, cell)} {setting(cohort)}. The"
        " dashed line is the horizon."
    )
    at_horizon = np.array([times.horizon])
    risks = [
        f"{_GROUPS[x]} {times.take(group == x).incidence(at_horizon)[0]:.0%}"
        for x in np.unique(group)
    ]
    alt = f"Curves of the risk over time. At the horizon: {', '.join(risks)}."
    return Figure("risk_groups", caption, figure, alt=alt)
