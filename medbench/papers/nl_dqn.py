"""FS-FE feature reduction and the NL-DQN classifier, for stroke risk."""

from collections.abc import Iterator
from dataclasses import replace
from functools import partial
from itertools import chain
from typing import Any

import numpy as np
from matplotlib.axes import Axes

from medbench.analysis.cohorts import CohortResult
from medbench.data.catalogue import CATALOGUE
from medbench.models.dqn.losses import loss_values
from medbench.papers.claims import ClaimResult, all_of, is_above, under_each
from medbench.papers.contest import ACCURACY, PRECISION, RECALL, STAND_INS, Contest, Measure
from medbench.papers.lab import Lab, Quick
from medbench.papers.paper import Headline, Item, Paper, Summary
from medbench.papers.tables import main_table
from medbench.papers.values import (
    Value,
    having,
    in_percent,
    mean_and_sd,
    printed_values,
    size_values,
    stand_in,
)
from medbench.report.figures.style import COLOURS, GREY, panels, series_style
from medbench.stats.evaluation import Estimate

PRINTED = printed_values("nl_dqn")
STAND_IN_CAVEAT = (
    "The paper's stroke data are private, and these are stand-ins. On stroke_ist (1,538 of its"
    f" rows): {' '.join(CATALOGUE['stroke_ist'].notes)}"
)
SHOWN_ROWS = 4
SHOWN_COLUMNS = ("age", "male", "smoking_history", "hypertension_history", "nascet_scale")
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
DQNS = ("DQN (MSE)", "DQN (MAE)")


def table1(lab: Lab) -> Item:
    values = []
    for name, dataset in lab.datasets("wine", "glass", "wdbc", "ionosphere", *STAND_INS).items():
        rows, is_stand_in = dataset.samples, name in STAND_INS
        printed = PRINTED["sizes"].get("stroke" if is_stand_in else name, {})
        sizes = {"rows": len(rows), "features": len(rows.columns), "classes": rows.n_classes}
        values += size_values(name, sizes, printed, stand_in=is_stand_in)
    return Item(f"Table 1. The datasets' full sizes. {STAND_IN_CAVEAT}", values)


def table2(lab: Lab) -> Item:
    dataset = lab.datasets("stroke_carotid")["stroke_carotid"]
    rows, values = dataset.samples, []
    indices = {name: rows.columns.names.tolist().index(name) for name in SHOWN_COLUMNS}
    for row in range(0, len(rows), -(-len(rows) // SHOWN_ROWS)):
        cells: dict[str, float | str] = {name: rows.X[row, x] for name, x in indices.items()}
        for name, cell in (cells | {"label": dataset.classes[rows.y[row]]}).items():
            values.append(stand_in({"row": str(row), "attribute": name}, cell))
    caption = (
        "Table 2. A few rows and columns of stroke_carotid, a stand-in for the paper's private"
        " stroke data."
    )
    return Item(caption, values)


def figure3(lab: Lab) -> Item:
    t = np.linspace(-5, 5, 401)
    figure, (axes,) = panels(width=3.6)
    axes.plot(t, loss_values("nloss", t, n=0.5), "-", label="nloss, n = 0.5")
    axes.plot(t, loss_values("huber", t, n=0.5), "--", label="Huber")
    axes.set(xlabel="Error t", ylabel="Loss", xticks=range(-5, 6, 2))
    axes.legend(loc="upper center")
    axes.grid()
    caption = (
        "Figure 3. nloss at n = 0.5, beside Huber's loss. The paper's formula for |t| > 1 is lost,"
        " and this is a reading of its description."
    )
    return Item(caption, [], figure)


def _reducers(cohort: CohortResult, classifier: str, *, leaky: bool = False) -> Contest:
    """FS-FE against the other reducers, under one classifier."""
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

    honest = _reducers(cohort, classifier)
    others = {"reducing on all rows": of(_reducers(cohort, classifier, leaky=True), leaky=True)}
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
            x, level = _position(classifier, reducer), printed["level"] / (1 + gain / 100)
            axes.plot(x, level, "k_", markersize=9, markeredgewidth=1.5)


def _inflation(cohort: CohortResult, axes: Axes) -> Iterator[Value]:
    axes.set(title="Leaky minus honest", ylabel="Points")
    axes.axhline(0, color=GREY, linewidth=0.8)
    for classifier in CLASSIFIERS:
        honest, leaky = (_reducers(cohort, classifier, leaky=x).cells for x in PROTOCOLS)
        for reducer in REDUCERS[1:]:
            gap = ACCURACY.gap(leaky[reducer], honest[reducer])
            _draw(axes, classifier, reducer, gap)
            keys = {"reduced": "leaky minus honest", "classifier": classifier, "method": reducer}
            yield Value(keys | {"measure": "accuracy (points)"}, *in_percent(gap))


def _by_classifier(number: int, measure: Measure, lab: Lab) -> Item:
    """Figures 4 to 6. That of accuracy also shows what the leak adds."""
    cohort, values = lab.run("ionosphere")["ionosphere"], list[Value]()
    printed, inflation = PRINTED[f"figure{number}"], measure is ACCURACY
    figure, axes = panels(3 if inflation else 2, legend=REDUCERS, lines=False)
    axes[1].sharey(axes[0])
    for panel, (leaky, protocol) in zip(axes, PROTOCOLS.items(), strict=False):
        panel.set(title=f"Reduced {protocol}", ylabel=f"{measure.name.capitalize()} (%)")
        for classifier in CLASSIFIERS:
            for reducer, cell in _reducers(cohort, classifier, leaky=leaky).cells.items():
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
    return Item(caption, values, figure)


def table3(lab: Lab) -> Item:
    values = []
    for name, cohort in lab.run("stroke_reducers").items():
        for reducer in REDUCERS[1:]:
            cell, selector = cohort.cell("NB", reducer), reducer.replace("FS-FE", "MCFS")
            keys = {"data": name, "selector": selector}
            counts = np.array([len(fit.selected or ()) for fit in cell.fits], float)
            usual = ", ".join(feature for feature, share in cell.selected.items() if share >= 0.5)
            printed, each = PRINTED["table3"].get(selector, "lost"), "features in each split"
            values.append(stand_in(keys | {"measure": each}, *mean_and_sd(counts), printed=printed))
            values.append(stand_in(keys | {"measure": "usual choice"}, usual))
    caption = "Table 3. The features that each selector picks in at least half of the splits."
    return Item(f"{caption} {STAND_IN_CAVEAT}", values)


def table4(lab: Lab) -> Item:
    values: list[Value] = []
    for name, cohort in lab.run("stroke_reducers").items():
        for classifier in CLASSIFIERS:
            keys = {"data": name, "classifier": classifier}
            printed = PRINTED["table4"].get(classifier, {})
            values += _reducers(cohort, classifier).values(keys, ACCURACY, printed)
    caption = "Table 4. Accuracy by reducer, ten folds, each reducer fitted inside the fold."
    return Item(f"{caption} {STAND_IN_CAVEAT}", values)


def _classifiers(lab: Lab, spec: str) -> dict[str, Contest]:
    """NL-DQN against the other classifiers, on each dataset."""
    return {
        name: Contest(cohort, {x.cell.model.label: x for x in cohort.cells}, "NL-DQN")
        for name, cohort in lab.run(spec).items()
    }


def table5(lab: Lab) -> Item:
    values: list[Value] = []
    for name, contest in _classifiers(lab, "table5").items():
        values += contest.values({"data": name}, ACCURACY, PRINTED["table5"].get(name, {}))
    return Item("Table 5. Accuracy after FS-FE, on 15 splits of 60/20/20.", values)


def figure7(lab: Lab) -> Item:
    contests, values = _classifiers(lab, "figure7"), list[Value]()
    figure, axes = panels(len(contests), left=0.95, height=2.0)
    for panel, (name, contest) in zip(axes, contests.items(), strict=True):
        values += contest.values({"data": name}, ACCURACY, PRINTED["figure7"])
        for index, cell in enumerate(contest.cells.values()):
            value, _, low, high = in_percent(cell.estimate("accuracy"))
            panel.plot([low, high], [index, index], color=GREY)
            panel.plot(value, index, "o", color=COLOURS[0])
        panel.set_yticks(range(len(contest.cells)), list(contest.cells))
        panel.invert_yaxis()
        panel.set(title=f"{name} (stand-in)", xlabel="Accuracy (%)")
        panel.grid(axis="x")
    caption = "Figure 7. Accuracy after FS-FE, on 15 splits of 60/20/20, with 95% intervals."
    return Item(f"{caption} {STAND_IN_CAVEAT}", values, figure)


def _nl_dqn_leads(spec: str, lab: Lab) -> ClaimResult:
    return all_of(
        contest.own_method_leads(*DQNS if name == "wdbc" else ())
        for name, contest in _classifiers(lab, spec).items()
    )


def _fs_fe_leads(spec: str, lab: Lab, *, leaky: bool = False) -> ClaimResult:
    return all_of(
        _reducers(cohort, classifier, leaky=leaky).own_method_leads()
        for cohort in lab.run(spec).values()
        for classifier in CLASSIFIERS
    )


def _leads_on_ionosphere(lab: Lab) -> ClaimResult:
    results = {x: _fs_fe_leads("ionosphere", lab, leaky=leaky) for leaky, x in PROTOCOLS.items()}
    return under_each({f"when reduced {protocol}": x for protocol, x in results.items()})


def _is_above_80(lab: Lab) -> ClaimResult:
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
        _leads_on_ionosphere(lab).in_words,
    )
    caption = "Figure 5 as a table: weighted precision (%), with reducers fitted inside each fold."
    return Summary(main_table(caption, shown, ("classifier",), ("method",)), headline)


PAPER = Paper(
    citation="Yuan Tiantian, Li Fenglian, Zhang Xueying, Hu Fengyun and Jia Wenhui, on stroke risk"
    " prediction with hybrid feature reduction (FS-FE) and deep reinforcement learning (NL-DQN).",
    items={
        "table1": table1,
        "table2": table2,
        "figure3": figure3,
        "figure4": partial(_by_classifier, 4, ACCURACY),
        "figure5": partial(_by_classifier, 5, PRECISION),
        "figure6": partial(_by_classifier, 6, RECALL),
        "table3": table3,
        "table4": table4,
        "table5": table5,
        "figure7": figure7,
    },
    main_item="figure5",
    summary=summary,
    quick=Quick(folds=2, sample=120, at_most={"updates": 50}),
    main_figure="figure5",
    inferred=(
        "The rivals have Weka's defaults, as the figures that the gains imply for them suggest.",
        "The paper's reducers may have seen the test rows, as its CFS figures suggest. That is"
        " shown beside reduction inside each fold, which is the one counted.",
        "The SVM after FS-FE may have had an RBF kernel. That is shown as a possible explanation,"
        " and is not counted.",
    ),
    claims={
        LEADS: _leads_on_ionosphere,
        "NL-DQN leads on the four UCI sets, the DQNs on wdbc aside": partial(
            _nl_dqn_leads, "table5"
        ),
    },
    stand_in_claims={
        "FS-FE leads under every classifier on stroke data": partial(
            _fs_fe_leads, "stroke_reducers"
        ),
        "FS-FE is above 80% on stroke data": _is_above_80,
        "NL-DQN leads on stroke data": partial(_nl_dqn_leads, "figure7"),
    },
)
