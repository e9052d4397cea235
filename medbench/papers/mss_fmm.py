"""Semi-supervised fuzzy min-max networks on six shapes, three tables and a liver cohort."""

from collections.abc import Callable

from medbench.analysis.cells import CellResult
from medbench.papers.claims import leads
from medbench.papers.lab import Cohorts, Lab, Quick
from medbench.papers.printed_values import printed_values
from medbench.papers.values import (
    ClaimResult,
    Paper,
    PaperFigure,
    PaperTable,
    Value,
    all_of,
    in_percent,
)
from medbench.report.figures.boxes import boxes_figure
from medbench.report.rules import main_rules, rules_of
from medbench.report.wording import metric_name, percent
from medbench.stats.evaluation import deviation

PRINTED = printed_values("mss_fmm")
MSS, PRUNED = "MSS-FMM", "MSS-FMM (pruned)"
STAND_IN = "Stand-in data (`liver`: age, AST and platelets), since the paper's are private."


def _run(lab: Lab, spec: str) -> Cohorts:
    return lab.run(spec, Quick(at_most={"generations": 10}))


def _method(cell: CellResult) -> str:
    """As the paper names it: both readings of a method are set beside its one printed value."""
    return cell.cell.model.label.partition(" (")[0]


def _keys(data: str, cell: CellResult, measure: str) -> dict[str, str]:
    labels = f"{cell.cell.labelled:.0%}"
    return {"data": data, "labels": labels, "method": cell.cell.model.label, "measure": measure}


def _percentage(data: str, cell: CellResult, printed: float, metric: str = "accuracy") -> Value:
    keys, ours = _keys(data, cell, f"{metric_name(metric)} (%)"), in_percent(cell.estimate(metric))
    return Value(keys, *ours, printed=printed, stand_in=data == "liver")


def table1(lab: Lab) -> PaperTable:
    values = []
    for name, cohort in (_run(lab, "table2_few") | _run(lab, "table5")).items():
        facts, printed = cohort.data, PRINTED["table1"][name]
        sizes = (facts.n_rows, facts.n_features, len(cohort.rows.classes))
        for measure, size in zip(("rows", "features", "classes"), sizes, strict=True):
            keys, stated = {"data": name, "measure": measure}, printed.get(measure, "lost")
            values.append(Value(keys, size, printed=stated, stand_in=name == "liver"))
    caption = (
        "Table 1. The datasets' sizes. The public pathbased has 300 rows, not 317, and `liver`"
        " stands in for the paper's private cirrhosis data."
    )
    return PaperTable(caption, values)


def table2(lab: Lab) -> PaperTable:
    values = []
    for half in "few", "many":
        for name, cohort in _run(lab, f"table2_{half}").items():
            accuracy, boxes = PRINTED["table2"][half][name]
            for cell in cohort.cells:
                keys, sizes = _keys(name, cell, "boxes"), cell.per_split("model_size")
                values.append(_percentage(name, cell, accuracy))
                values.append(Value(keys, float(sizes.mean()), deviation(sizes), printed=boxes))
    caption = (
        "Table 2. MSS-FMM at the printed θ, with and without pruning: 10 folds, repeated 5 times"
        " with 10% of the labels and 3 times with 90%."
    )
    return PaperTable(caption, values)


def figure3(lab: Lab) -> PaperFigure:
    cohort = _run(lab, "figure3")["flame"]
    caption = (
        "Figure 3. The boxes on flame with 10%, 50% and 90% of the labels, without pruning (above)"
        " and with it (below). Grey rows had no label."
    )
    return PaperFigure(caption, boxes_figure(cohort, cohort.cells))


def table3(lab: Lab) -> PaperTable:
    values = [
        _percentage("thyroid", x, PRINTED["table3"][_method(x)][round(10 * x.cell.labelled) - 1])
        for x in _run(lab, "table3")["thyroid"].cells
    ]
    return PaperTable("Table 3. Thyroid by the share of labels: θ = 0.01, 3 × 10 folds.", values)


def table4(lab: Lab) -> PaperTable:
    values = [
        _percentage(name, cell, PRINTED["table4"][name][_method(cell)])
        for name, cohort in _run(lab, "table4").items()
        for cell in cohort.cells
    ]
    caption = (
        "Table 4. Five networks at the printed θ, 3 × 10 folds. The paper does not state its share"
        " of labels. Its FMNN is shown as both of Simpson's networks."
    )
    return PaperTable(caption, values)


def table5(lab: Lab) -> PaperTable:
    values = [
        _percentage("liver", cell, printed[_method(cell)], metric)
        for cell in _run(lab, "table5")["liver"].cells
        for metric, printed in PRINTED["table5"].items()
    ]
    caption = (
        f"Table 5. Cirrhosis: θ = 0.09, 3 × 10 folds. {STAND_IN} The printed sensitivities repeat"
        " the printed PPVs by mistake."
    )
    return PaperTable(caption, values)


def table6(lab: Lab) -> PaperTable:
    cohort = _run(lab, "table5")["liver"]
    rules = rules_of(cohort, cohort.cell(PRUNED))
    count = {"rule": "number of rules"}
    values = [Value(count, len(rules), printed=PRINTED["table6"]["rules"], stand_in=True)]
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
    return PaperTable(caption, values)


def _beats(spec: str, share: float, *rivals: str) -> Callable[[Lab], ClaimResult]:
    def test(lab: Lab) -> ClaimResult:
        return all_of(
            leads(x, x.cell(MSS, labelled=share), [x.cell(y, labelled=share) for y in rivals])
            for x in _run(lab, spec).values()
        )

    return test


def _more_labels_help(lab: Lab) -> ClaimResult:
    cohort = _run(lab, "table3")["thyroid"]
    return leads(cohort, cohort.cell(MSS, labelled=0.9), [cohort.cell(MSS, labelled=0.1)])


PAPER = Paper(
    key="mss_fmm",
    citation='Vu Dinh Minh and Nguyen Doan Cuong, "Semi-supervised learning in fuzzy min-max neural'
    ' network for clustering with rule extraction", 2018.',
    items={
        make.__name__: make for make in (table1, table2, figure3, table3, table4, table5, table6)
    },
    claims={
        "MSS-FMM beats GFMM with few labels": _beats("table3", 0.1, "GFMM"),
        "MSS-FMM beats RFMN with few labels": _beats("table3", 0.1, "RFMN"),
        "MSS-FMM beats FMNN, FMM-CF and FMM-GA": _beats(
            "table4", 0.9, "FMNN (clustering)", "FMM-CF", "FMM-GA"
        ),
        "MSS-FMM is less accurate with fewer labels": _more_labels_help,
    },
)
