"""The tables of performance: every measure of the main models, and each class's figures."""

from collections.abc import Iterator
from typing import NamedTuple

from medbench.analysis.cells import CellResult
from medbench.analysis.cohorts import CohortResult
from medbench.core.follow_up import FollowUp
from medbench.records.run import Performance
from medbench.report.blocks import Block, Heading, Interval, Table
from medbench.report.cohort_words import (
    class_names,
    is_validation,
    main_cell,
    model_name,
    outcome_name,
    setting,
)
from medbench.report.document import section
from medbench.report.verdict.held_up import (
    cut_off_text,
    development_of,
    estimate_in,
    performance_of,
)
from medbench.report.wording import ABSENT, duration, metric_name, shown
from medbench.stats.evaluation import Evaluation
from medbench.stats.measures import MEASURES

MAX_CELLS, _MAX_COLUMNS, _MAX_CLASSES = 8, 3, 30
_GROUPS = {
    "Discrimination": ("ranks", "times"),
    "Calibration and overall fit": ("risks",),
    "Classification": ("decisions",),
}
_FULL_NAMES = {
    "calibration_slope": "Calibration slope",
    "calibration_intercept": "Calibration intercept",
}
_SPELLED_OUT = {
    "auc": "AUC, area under the receiver operating characteristic curve",
    "c_index": "C, concordance over all the follow-up",
    "oe_ratio": "O:E, observed over expected events",
    "ppv": "PPV and NPV, positive and negative predictive value, which hold at this prevalence",
    "lr_positive": "LR, likelihood ratio",
}


class _Column(NamedTuple):
    heading: str
    figures: Performance
    # None where the figures are a saved model's.
    cell: CellResult | None


def columns_of(cohort: CohortResult) -> list[CellResult]:
    """The models that the table of every measure shows."""
    if is_validation(cohort) and cohort.ranked:
        return [main_cell(cohort)]
    return cohort.ranked[: _MAX_COLUMNS if cohort.is_whole_study else 1]


def counting_note(cohort: CohortResult) -> str:
    """Says what the figures count, where that is not plain. It ends with a space."""
    note = ""
    if cohort.outcome.positive is None:
        note = "Sensitivity, specificity and AUC are means over the classes. "
    if rule := cohort.record.aggregate:
        note += f"Each patient counts once, by the {rule} of their rows. "
    return note


def measure_title(name: str) -> str:
    title = _FULL_NAMES.get(name) or metric_name(name, capital=True)
    return title + ", %" * MEASURES[name].is_share


def abbreviations(names: list[str]) -> str:
    spelled = "; ".join(text for name, text in _SPELLED_OUT.items() if name in names)
    return f" {spelled}." if spelled else ""


@section(24, only="files", once=True)
def every_measure(cohort: CohortResult) -> Iterator[Block]:
    """The main models side by side or, in a validation, development beside validation."""
    if not cohort.ranked and cohort.internal is not None:
        cohort = cohort.internal
    if not (cells := columns_of(cohort)):
        return
    columns = [_Column(x.label, performance_of(cohort, x), x) for x in cells]
    who = model_name(cohort, cells[0])
    if len(cells) > 1:
        who = "the best models" if len(cells) < len(cohort.ranked) else "the models"
    title = f"Performance of {who} {setting(cohort)}."
    if is_validation(cohort) and (earlier := development_of(cohort)) is not None:
        first = _Column(f"Development ({earlier.scheme})", earlier, None)
        columns = [first, columns[0]._replace(heading="Validation")]
        outcome = outcome_name(cohort)
        title = f"Performance of {who} in development and in validation (outcome: {outcome})."
    yield Heading("Performance")
    yield _by_measure(cohort, columns, title)


def _by_measure(cohort: CohortResult, columns: list[_Column], title: str) -> Table:
    figures = [column.figures for column in columns]
    names = [x for x, measure in MEASURES.items() if measure.table or x == cohort.metric]
    names = [name for name in names if any(name in x.estimates for x in figures)]
    rows: list[list[str | Interval]] = []
    indented = set[int]()

    def add(name: str, cells: list[str | Interval], *, indent: bool = False) -> None:
        indented.update([len(rows)] * indent)
        rows.append([name, *cells])

    def add_measure(name: str, *, indent: bool) -> None:
        cells: list[str | Interval] = [shown(name, estimate_in(x, name)) for x in figures]
        add(measure_title(name), cells, indent=indent)

    add("Patients", [f"{x.n_patients:,}" for x in figures])
    if cohort.outcome.positive is not None:
        add(f"Events{cohort.by_when}", [f"{x.n_events:,}" for x in figures])
    for name in (x for x in names if MEASURES[x].is_fixed):
        add_measure(name, indent=False)
    for group, kinds in _GROUPS.items():
        if members := [x for x in names if MEASURES[x].reads in kinds and not MEASURES[x].is_fixed]:
            add(group, [""] * len(columns))
        if members and "decisions" in kinds and any(x.cut_off for x in figures):
            add("Cut-off", [x.cut_off or ABSENT for x in figures], indent=True)
        for name in members:
            add_measure(name, indent=True)
    if not (is_validation(cohort) or cohort.record.evaluation_only):
        add("Training time", [duration(x.cell.mean("train_seconds")) for x in columns if x.cell])
    note = f"Values are estimates (95% confidence interval). {counting_note(cohort)}"
    if any("range" in x.cut_off for x in figures):
        note += "Where each fit has its own cut-off, their median is given. "
    is_forced = any(x.figures.has_forced_mean for x in columns)
    note += _calibration_note(cohort, names, has_forced_mean=is_forced)
    header = ["Measure", *(column.heading for column in columns)]
    return Table(header, rows, note.rstrip() + abbreviations(names), title=title, indented=indented)


def _calibration_note(cohort: CohortResult, names: list[str], *, has_forced_mean: bool) -> str:
    note = "A lower Brier score or log loss is better. " if "brier" in names else ""
    if "oe_ratio" in names:
        note += "Calibrated risks have a slope of 1, an intercept of 0 and an O:E of 1. "
    if "oe_ratio" in names and has_forced_mean:
        note += (
            "In cross-validation, fitting itself puts the last two near those values, so they are"
            " no evidence of calibration. "
        )
    if "observed_risk" in names and isinstance(outcome := cohort.outcome, FollowUp):
        kind = "Aalen-Johansen" if outcome.has_competing else "Kaplan-Meier"
        note += f"The observed risk is the {kind} estimate. "
    return note


@section(26, only="files")
def each_class(cohort: CohortResult) -> Iterator[Block]:
    if not cohort.ranked or len(classes := class_names(cohort)) <= 2:
        return
    cell, names = main_cell(cohort), ["auc", "sensitivity", "specificity", "ppv"]
    rows: list[list[str | Interval]] = []
    for code, name in enumerate(classes[:_MAX_CLASSES]):
        one = Evaluation(cell.predictions.for_class(code))
        rows.append([name, f"{one.design.n_events:,}", *(shown(x, one.estimate(x)) for x in names)])
    note = "Each class is set against all the others, with 95% confidence intervals."
    note += " per_class.csv has every class." * (len(classes) > _MAX_CLASSES)
    title = f"Performance of {model_name(cohort, cell)} in each class, {setting(cohort)}."
    header = ["Class", "Patients", *map(measure_title, names)]
    yield Table(header, rows, note + abbreviations(names), title=title)


@section(20, "supplement", only="files", once=True)
def other_models(cohort: CohortResult) -> Iterator[Block]:
    """The measures that the main tables give for only some of the models."""
    if len(cohort.ranked) > len(columns_of(cohort)):
        for each in (x for x in (cohort.internal, cohort) if x and x.ranked):
            yield from _by_model(each, each.ranked[:MAX_CELLS])


def _by_model(cohort: CohortResult, cells: list[CellResult]) -> Iterator[Block]:
    topics = {"calibration": "Calibration", "follow-up": "Concordance"}
    if cohort.outcome.positive is not None:
        topics["decisions"] = "Predictive values and likelihood ratios"
    for table, topic in topics.items():
        names = [x for x, measure in MEASURES.items() if measure.table == table]
        columns = {name: [shown(name, cell.estimate(name)) for cell in cells] for name in names}
        if not (columns := {x: y for x, y in columns.items() if any(z.value != ABSENT for z in y)}):
            continue
        names, header = [*columns], ["Model", *map(measure_title, columns)]
        rows: list[list[str | Interval]] = [
            [x.label, *(y[at] for y in columns.values())] for at, x in enumerate(cells)
        ]
        if table == "decisions":
            header.append("Cut-off")
            rows = [[*row, cut_off_text(x) or ABSENT] for row, x in zip(rows, cells, strict=True)]
        note = "Values are estimates (95% confidence interval). "
        note += _calibration_note(
            cohort, names, has_forced_mean=any(x.has_forced_mean for x in cells)
        )
        title = f"{topic} of the best models {setting(cohort)}."
        yield Heading("More on performance")
        yield Table(header, rows, note.rstrip() + abbreviations(names), title=title)
