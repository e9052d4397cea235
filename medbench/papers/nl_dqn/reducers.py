"""Figures 4 to 6 and Tables 3 and 4: FS-FE against the other reducers."""

from collections.abc import Iterator
from dataclasses import replace
from itertools import chain
from typing import Any

import numpy as np
from matplotlib.axes import Axes

from medbench.analysis.cohorts import CohortResult
from medbench.papers.claim_tests import ClaimResult, all_of, is_above, under_each
from medbench.papers.lab import Lab
from medbench.papers.main_table import having, main_table
from medbench.papers.nl_dqn.contest import ACCURACY, PRECISION, RECALL, Contest, Measure
from medbench.papers.nl_dqn.data import PRINTED, STAND_IN_CAVEAT
from medbench.papers.paper import Headline, PaperFigure, PaperTable, Summary
from medbench.papers.reproduced_values import Value, in_percent, mean_and_sd
from medbench.report.figures.style import GREY, panels, series_style
from medbench.stats.evaluation import Estimate

CLASSIFIERS = ("NB", "J48", "SVM", "KNN")
REDUCERS = ("none", "CFS", "InfoGain", "Relief", "FS-FE")
PROTOCOLS = {False: "inside each fold", True: "on all rows (leaky)"}
RBF = "SVM (RBF after FS-FE)"
LEADS = "FS-FE leads under every classifier on ionosphere"
# Tested in tests/papers/test_nl_dqn_paper.py, since `naive_bayes` has no such option.
WEKA_FLOOR = (
    "Weka's floor on each SD takes NB without a reducer from 89 to 84, near the 82.6 that the gain"
    " implies"
)


def _contest(cohort: CohortResult, classifier: str, *, leaky: bool = False) -> Contest:
    entries = {x: f"{x} on all rows" if leaky and x != "none" else x for x in REDUCERS}
    cells = {name: cohort.cell(classifier, x) for name, x in entries.items()}
    return Contest(cohort, cells, f"FS-FE under {classifier}")


def _values(
    cohort: CohortResult, classifier: str, measure: Measure, printed: dict[str, Any]
) -> Iterator[Value]:
    """One classifier's values. Reduction inside each fold counts, with other readings beside it."""

    def of(contest: Contest, label: str = classifier, *, leaky: bool = False) -> list[Value]:
        keys = {"reduced": PROTOCOLS[leaky], "classifier": label}
        return list(contest.values(keys, measure, printed))

    honest = _contest(cohort, classifier)
    others = {"reducing on all rows": of(_contest(cohort, classifier, leaky=True), leaky=True)}
    if classifier == "SVM":
        cells = honest.cells | {"FS-FE": cohort.cell("SVM (RBF)", "FS-FE")}
        others["an RBF kernel after FS-FE"] = of(replace(honest, cells=cells), RBF)
    for index, value in enumerate(of(honest)):
        if value.printed != "lost":
            for words, other in others.items():
                value = value.tried(words, other[index])
        if (classifier, value.keys["measure"]) == ("NB", "relative gain over none (%)"):
            value = value.with_reason(WEKA_FLOOR, closes_gap=True)
        # Weighted recall is the accuracy, which Figure 4 prints.
        twice = value.keys["measure"] == f"{RECALL.name} (%)"
        yield replace(value, aside="printed twice" if twice else None)
    for value in chain(*others.values()):
        if value.keys["classifier"] != RBF or value.keys["method"] == "FS-FE":
            yield replace(value, aside="another reading")


def _position(classifier: str, reducer: str) -> float:
    return CLASSIFIERS.index(classifier) + 0.15 * (REDUCERS.index(reducer) - 2)


def _draw(axes: Axes, classifier: str, reducer: str, estimate: Estimate) -> None:
    value, _, low, high = in_percent(estimate)
    index, look = _position(classifier, reducer), series_style(REDUCERS.index(reducer))
    axes.plot([index, index], [low, high], color=look["color"], linewidth=1)
    axes.plot(index, value, **look)


def _draw_printed(axes: Axes, classifier: str, printed: dict[str, Any]) -> None:
    """Marks FS-FE's printed level, and those that its relative gains imply."""
    if "level" in printed:
        for reducer, gain in {"FS-FE": 0, **printed.get("gains", {})}.items():
            level = printed["level"] / (1 + gain / 100)
            axes.plot(
                _position(classifier, reducer), level, "k_", markersize=9, markeredgewidth=1.5
            )


def _inflation(cohort: CohortResult, axes: Axes) -> Iterator[Value]:
    axes.set(title="Leaky minus honest", ylabel="Points")
    axes.axhline(0, color=GREY, linewidth=0.8)
    for classifier in CLASSIFIERS:
        honest, leaky = (_contest(cohort, classifier, leaky=x).cells for x in PROTOCOLS)
        for reducer in REDUCERS[1:]:
            gap = ACCURACY.gap(leaky[reducer], honest[reducer])
            _draw(axes, classifier, reducer, gap)
            keys = {"reduced": "leaky minus honest", "classifier": classifier, "method": reducer}
            yield Value(keys | {"measure": "accuracy (points)"}, *in_percent(gap))


def by_classifier(
    number: int, measure: Measure, lab: Lab, *, inflation: bool = False
) -> PaperFigure:
    cohort, values = lab.run("ionosphere")["ionosphere"], list[Value]()
    printed = PRINTED[f"figure{number}"]
    figure, axes = panels(3 if inflation else 2, legend=REDUCERS, lines=False)
    axes[1].sharey(axes[0])
    for panel, (leaky, protocol) in zip(axes, PROTOCOLS.items(), strict=False):
        panel.set(title=f"Reduced {protocol}", ylabel=f"{measure.name.capitalize()} (%)")
        for classifier in CLASSIFIERS:
            contest = _contest(cohort, classifier, leaky=leaky)
            for reducer, cell in contest.cells.items():
                _draw(panel, classifier, reducer, measure.estimate(cell))
            _draw_printed(panel, classifier, printed.get(classifier, {}))
    for classifier in CLASSIFIERS:
        values += _values(cohort, classifier, measure, printed.get(classifier, {}))
    if inflation:
        values += _inflation(cohort, axes[2])
    for panel in axes:
        panel.set_xticks(range(len(CLASSIFIERS)), CLASSIFIERS)
        panel.grid(axis="y")
    caption = (
        f"Figure {number}. {measure.name.capitalize()} on ionosphere, ten folds, with 95%"
        " intervals. The reducers learn inside each fold, or from all rows, which leaks test"
        " labels. Black dashes are the paper's values, printed or implied by its gains."
    )
    return PaperFigure(caption, figure, values)


def table3(lab: Lab) -> PaperTable:
    values = []
    for name, cohort in lab.run("stroke_reducers").items():
        for reducer in REDUCERS[1:]:
            cell, selector = cohort.cell("NB", reducer), reducer.replace("FS-FE", "MCFS")
            keys = {"data": name, "selector": selector}
            counts = np.array([len(fit.selected or ()) for fit in cell.fits], float)
            usual = ", ".join(feature for feature, share in cell.selected.items() if share >= 0.5)
            values += [
                Value(
                    keys | {"measure": "features in each split"},
                    *mean_and_sd(counts),
                    printed=PRINTED["table3"].get(selector, "lost"),
                    stand_in=True,
                ),
                Value(keys | {"measure": "usual choice"}, usual, printed="lost", stand_in=True),
            ]
    caption = "Table 3. The features that each selector picks in at least half of the splits."
    return PaperTable(f"{caption} {STAND_IN_CAVEAT}", values)


def table4(lab: Lab) -> PaperTable:
    values: list[Value] = []
    for name, cohort in lab.run("stroke_reducers").items():
        for classifier in CLASSIFIERS:
            keys, printed = {"data": name, "classifier": classifier}, PRINTED["table4"]
            values += _contest(cohort, classifier).values(
                keys, ACCURACY, printed.get(classifier, {})
            )
    caption = "Table 4. Accuracy by reducer, ten folds, each reducer fitted inside the fold."
    return PaperTable(f"{caption} {STAND_IN_CAVEAT}", values)


def fs_fe_leads(spec: str, lab: Lab, *, leaky: bool = False) -> ClaimResult:
    return all_of(
        _contest(cohort, classifier, leaky=leaky).own_method_leads()
        for cohort in lab.run(spec).values()
        for classifier in CLASSIFIERS
    )


def leads_on_ionosphere(lab: Lab) -> ClaimResult:
    return under_each(
        {
            f"when reduced {protocol}": fs_fe_leads("ionosphere", lab, leaky=leaky)
            for leaky, protocol in PROTOCOLS.items()
        }
    )


def is_above_80(lab: Lab) -> ClaimResult:
    results = []
    for name, cohort in lab.run("stroke_reducers").items():
        for classifier in CLASSIFIERS:
            _, _, low, high = in_percent(cohort.cell(classifier, "FS-FE").estimate("accuracy"))
            evidence = f"{name}, {classifier}: 95% interval {low:.1f} to {high:.1f}."
            results.append(ClaimResult(is_above(80, low, high), evidence))
    return all_of(results)


def summary(lab: Lab, values: list[Value]) -> Summary:
    shown = having(values, reduced=PROTOCOLS[False], measure=f"{PRECISION.name} (%)")
    fs_fe = [x for x in having(shown, method="FS-FE") if x.keys["classifier"] != RBF]
    headline = Headline(
        LEADS,
        f"{', '.join(f'{x.printed}%' for x in fs_fe)} precision under {', '.join(CLASSIFIERS)}",
        ", ".join(f"{x.ours:.1f}%" for x in fs_fe),
        leads_on_ionosphere(lab).in_words,
    )
    caption = "Figure 5 as a table: weighted precision (%), with reducers fitted inside each fold."
    return Summary(main_table(caption, shown, ("classifier",), ("method",)), headline)
