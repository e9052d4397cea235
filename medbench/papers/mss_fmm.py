"""Semi-supervised fuzzy min-max networks on six shapes, three tables and a liver cohort."""

from collections.abc import Iterator
from dataclasses import replace
from functools import partial

from medbench.analysis.cells import CellResult
from medbench.analysis.cohorts import CohortResult
from medbench.papers.claims import ClaimResult, beats, leads, under_each
from medbench.papers.lab import Lab, Quick
from medbench.papers.paper import Headline, Item, Paper, Summary
from medbench.papers.tables import main_table
from medbench.papers.transductive import transductive
from medbench.papers.values import (
    Aside,
    Value,
    accuracy_value,
    having,
    in_percent,
    mean_and_sd,
    printed_values,
    size_values,
    stand_in,
)
from medbench.report.figures.box_plane import boxes_figure
from medbench.report.rules import main_rules, rules_of
from medbench.report.wording import metric_name, percent
from medbench.stats.measures import MEASURES

PRINTED = printed_values("mss_fmm")
MSS, PRUNED = "MSS-FMM", "MSS-FMM (pruned)"
GFMM_KEPT, RFMN_KEPT = "GFMM (unlabelled boxes kept)", "RFMN (unlabelled boxes kept)"
# The cells that are set beside a printed value without being counted.
OTHER_READINGS = {
    PRUNED: "pruning",
    "MSS-FMM (min-max scaling)": "min-max scaling",
    GFMM_KEPT: "keeping unlabelled boxes",
    RFMN_KEPT: "keeping unlabelled boxes",
    "FMNN": "Simpson's classifying network",
}
OLDER_NETWORKS = ("FMNN (clustering)", "FMM-CF", "FMM-GA")
HELD_OUT, UNLABELLED = "held out", "unlabelled"
BEATS_GFMM = "MSS-FMM beats GFMM with few labels"
CLUSTERING = (
    "Where the test rows are unlabelled, the network clusters them with the training rows, and"
    " never sees their labels."
)
STAND_IN = "Stand-in data (`liver`: age, AST and platelets), since the paper's are private."


def _method(cell: CellResult) -> str:
    """The paper's name for a cell's method. All its readings share one printed value."""
    return cell.cell.model.label.partition(" (")[0]


def _keys(data: str, cell: CellResult, measure: str) -> dict[str, str]:
    labels = f"{cell.cell.labelled:.0%}"
    return {"data": data, "labels": labels, "method": cell.cell.model.label, "measure": measure}


def _accuracy(
    cohort: CohortResult, cell: CellResult, printed: float, aside: Aside | None = None
) -> Value:
    """A cell's accuracy. Only the main reading counts, with the others tried as reasons."""

    def plain(x: CellResult, aside: Aside | None = None) -> Value:
        return accuracy_value(_keys(cohort.name, x, "accuracy (%)"), cohort, x, printed, aside)

    if cell.cell.model.label in OTHER_READINGS:
        return plain(cell, "another reading")
    value, runs = plain(cell, aside), 100 * MEASURES["accuracy"].by_repeat(cell.predictions)
    for x in cohort.cells:
        if x is not cell and (_method(x), x.cell.labelled) == (_method(cell), cell.cell.labelled):
            value = value.tried(OTHER_READINGS[x.cell.model.label], plain(x))
    return value.among("single runs of ten folds", runs)


def table1(lab: Lab) -> Item:
    values = []
    for name, cohort in (lab.run("table2_few") | lab.run("table5")).items():
        facts, n_classes = cohort.data, len(cohort.outcome.classes)
        sizes = {"rows": facts.n_rows, "features": facts.n_features, "classes": n_classes}
        values += size_values(name, sizes, PRINTED["table1"][name], stand_in=name == "liver")
    caption = (
        "Table 1. The datasets' sizes. The public pathbased has 300 rows, not 317, and `liver`"
        " stands in for the paper's private cirrhosis data."
    )
    return Item(caption, values)


def _boxes(name: str, cell: CellResult, printed: int) -> Value:
    aside: Aside = "suggested a reading"
    if cell.cell.model.label in OTHER_READINGS:
        aside = "another reading"
    counts = mean_and_sd(cell.per_split("model_size"))
    return Value(_keys(name, cell, "boxes"), *counts, printed=printed, aside=aside)


def _half_of_table2(lab: Lab, half: str) -> Iterator[Value]:
    spec = f"table2_{half}"
    cohorts, experiment = lab.run(spec), lab.experiment(spec)
    for name, dataset in lab.datasets(*cohorts).items():
        cohort, (accuracy, boxes) = cohorts[name], PRINTED["table2"][half][name]
        for cell in cohort.cells:
            rows = {HELD_OUT: [_accuracy(cohort, cell, accuracy), _boxes(name, cell, boxes)]}
            if cell.cell.model.label == MSS:
                twin = transductive(experiment, dataset.samples, cohort, cell)
                other = accuracy_value(rows[HELD_OUT][0].keys, cohort, twin, accuracy)
                rows[HELD_OUT][0] = rows[HELD_OUT][0].tried("clustering the test rows too", other)
                pair = other, _boxes(name, twin, boxes)
                rows[UNLABELLED] = [replace(x, aside="another reading") for x in pair]
            for role, values in rows.items():
                yield from (replace(x, keys=x.keys | {"test rows": role}) for x in values)


def table2(lab: Lab) -> Item:
    caption = (
        "Table 2. MSS-FMM at the printed θ: 10 folds, repeated 5 times with 10% of the labels and 3"
        " times with 90%. The counted rows have decimal scaling, no pruning, and test rows that are"
        f" held out. {CLUSTERING}"
    )
    return Item(caption, [*_half_of_table2(lab, "few"), *_half_of_table2(lab, "many")])


def figure3(lab: Lab) -> Item:
    cohort = lab.run("figure3")["flame"]
    caption = (
        "Figure 3. The boxes on flame with 10%, 50% and 90% of the labels, without pruning (above)"
        " and with it (below). Grey rows had no label."
    )
    return Item(caption, [], boxes_figure(cohort, cohort.cells))


def table3(lab: Lab) -> Item:
    cohort, values = lab.run("table3")["thyroid"], []
    for cell in cohort.cells:
        tenths = round(10 * cell.cell.labelled)
        in_table2 = _method(cell) == MSS and tenths in (1, 9)
        printed = PRINTED["table3"][_method(cell)][tenths - 1]
        values.append(_accuracy(cohort, cell, printed, "printed twice" if in_table2 else None))
    return Item("Table 3. Thyroid by the share of labels: θ = 0.005, 3 × 10 folds.", values)


def table4(lab: Lab) -> Item:
    values, rescaled = [], lab.run("table4_min_max")
    for name, cohort in lab.run("table4").items():
        twins = {x.label: x for x in rescaled[name].cells} if name in rescaled else {}
        for cell in cohort.cells:
            printed = PRINTED["table4"][name][_method(cell)]
            value = _accuracy(cohort, cell, printed)
            if cell.label in twins:
                other = accuracy_value({}, rescaled[name], twins[cell.label], printed)
                value = value.tried("min-max scaling", other)
            values.append(value)
    caption = (
        "Table 4. Five networks at the printed θ, 3 × 10 folds. The paper does not state its share"
        " of labels. Its FMNN is shown as both of Simpson's networks, and counted as the"
        " clustering one."
    )
    return Item(caption, values)


def table5(lab: Lab) -> Item:
    values = []
    for cell in lab.run("table5")["liver"].cells:
        for metric, printed in PRINTED["table5"].items():
            keys, ours = _keys("liver", cell, f"{metric_name(metric)} (%)"), cell.estimate(metric)
            values.append(stand_in(keys, *in_percent(ours), printed=printed[_method(cell)]))
    caption = (
        f"Table 5. Cirrhosis: θ = 0.09, 3 × 10 folds. {STAND_IN} The printed sensitivities repeat"
        " the printed PPVs by mistake."
    )
    return Item(caption, values)


def table6(lab: Lab) -> Item:
    cohort = lab.run("table5")["liver"]
    rules = rules_of(cohort, cohort.cell(PRUNED))
    values = [stand_in({"rule": "number of rules"}, len(rules), printed=PRINTED["table6"]["rules"])]
    for number, rule in main_rules(rules, 6):
        keys = {
            "rule": f"R{number}",
            "if": rule.in_levels,
            "in units": rule.in_units,
            "training support": str(rule.train_support),
            "training precision (%)": percent(rule.train_precision),
        }
        values.append(Value(keys, rule.then, stand_in=True))
    caption = (
        "Table 6. The rules of pruned MSS-FMM at θ = 0.09, in 5 levels: for each class, the six"
        f" that beat chance by the most training rows. {STAND_IN}"
    )
    return Item(caption, values)


def _beats_with_few_labels(rival: str, kept: str, lab: Lab) -> ClaimResult:
    cohort = lab.run("table3")["thyroid"]
    proposed, *forms = (cohort.cell(x, labelled=0.1) for x in (MSS, rival, kept))
    readings = f"if {rival} drops its unlabelled boxes", f"if {rival} keeps them"
    return under_each(
        {words: leads(cohort, proposed, [x]) for words, x in zip(readings, forms, strict=True)}
    )


def _more_labels_help(lab: Lab) -> ClaimResult:
    cohort = lab.run("table3")["thyroid"]
    return leads(cohort, cohort.cell(MSS, labelled=0.9), [cohort.cell(MSS, labelled=0.1)])


def summary(lab: Lab, values: list[Value]) -> Summary:
    cohort, printed = lab.run("table3")["thyroid"], PRINTED["table3"]
    proposed, dropped, kept = (
        percent(cohort.cell(x, labelled=0.1).estimate("accuracy").value)
        for x in (MSS, "GFMM", GFMM_KEPT)
    )
    headline = Headline(
        BEATS_GFMM,
        f"{printed[MSS][0]}% against {printed['GFMM'][0]}%",
        f"{proposed}% against {dropped}%, or {kept}% if GFMM keeps its unlabelled boxes",
        _beats_with_few_labels("GFMM", GFMM_KEPT, lab).in_words,
    )
    caption = f"Table 2. MSS-FMM with 10% and with 90% of the labels. {CLUSTERING}"
    shown = having(values, method=MSS)
    table = main_table(caption, shown, ("data", "test rows"), ("labels", "measure"))
    return Summary(table, headline)


PAPER = Paper(
    citation='Vu Dinh Minh and Nguyen Doan Cuong, "Semi-supervised learning in fuzzy min-max neural'
    ' network for clustering with rule extraction", 2018.',
    items={x.__name__: x for x in (table1, table2, figure3, table3, table4, table5, table6)},
    main_item="table2",
    summary=summary,
    quick=Quick(at_most={"generations": 10}),
    main_figure="figure3",
    inferred=(
        "Columns have decimal scaling, and the printed figures are those of unpruned networks. The"
        " box counts suggested both, and are not counted.",
        "The test rows may have been among the unlabelled ones, since the paper's task is"
        " clustering. That is shown beside held-out test rows, which are the ones counted.",
        "Table 3 has θ = 0.005, at which Table 2 prints the same 90.3.",
        "The paper's GFMM and RFMN may keep their unlabelled boxes, as their accuracies with few"
        " labels suggest. That is shown beside the usual forms, which are the ones counted.",
    ),
    claims={
        BEATS_GFMM: partial(_beats_with_few_labels, "GFMM", GFMM_KEPT),
        "MSS-FMM beats RFMN with few labels": partial(_beats_with_few_labels, "RFMN", RFMN_KEPT),
        "MSS-FMM beats FMNN, FMM-CF and FMM-GA": beats("table4", MSS, OLDER_NETWORKS),
        "MSS-FMM is less accurate with fewer labels": _more_labels_help,
    },
)
