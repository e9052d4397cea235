"""The tables of performance: every measure, each class, the other models, and net benefit."""

from collections.abc import Iterator, Sequence
from math import isnan

import numpy as np

from medbench.analysis.added_value import clinical_threshold
from medbench.analysis.cells import CellResult
from medbench.analysis.cohorts import CohortResult
from medbench.core.follow_up import FollowUp
from medbench.records.run import Performance
from medbench.report.blocks import Block, Heading, Row, Table
from medbench.report.cohort_words import class_names, model_name, named, outcome_name, setting
from medbench.report.document import section
from medbench.report.verdict.held_up import (
    cut_off_text,
    development_of,
    estimate_in,
    performance_of,
)
from medbench.report.wording import (
    ABSENT,
    capitalised,
    duration,
    in_words,
    metric_name,
    p_text,
    shown,
    with_interval,
)
from medbench.stats.curves import net_benefit_estimate, treat_all
from medbench.stats.evaluation import Evaluation
from medbench.stats.measures import MEASURES

_MAX_CELLS, _MAX_COLUMNS, _MAX_CLASSES, MAX_COMPARISONS = 8, 3, 30, 20
_USUAL_THRESHOLDS = (0.02, 0.05, 0.1, 0.2, 0.3, 0.5, 0.7)
_GROUPS = {
    "Discrimination": ("ranks", "times"),
    "Calibration and overall fit": ("risks",),
    "Classification": ("decisions",),
}
_OF_ALL_CLASSES = ("accuracy", "balanced_accuracy", "log_loss")
_SPELLED_OUT = {
    "auc": "AUC, area under the receiver operating characteristic curve",
    "c_index": "C, concordance over all the follow-up",
    "oe_ratio": "O:E, observed over expected events",
    "ppv": "PPV and NPV, positive and negative predictive value, which hold at this prevalence",
    "lr_positive": "LR, likelihood ratio",
}


def columns_of(cohort: CohortResult) -> list[CellResult]:
    """The models that the table of every measure shows."""
    if cohort.is_validation and cohort.ranked:
        return [cohort.main]
    return cohort.ranked[: _MAX_COLUMNS if cohort.is_whole_study else 1]


def counting_note(cohort: CohortResult) -> str:
    """Says what the figures count, where that is not plain. It ends with a space."""
    note = ""
    if cohort.outcome.positive is None:
        note = "Sensitivity, specificity and AUC are means over the classes. "
    if rule := cohort.record.aggregate:
        note += f"Each patient counts once, by the {rule} of their rows. "
    return note


def classes_note(cohort: CohortResult, names: list[str]) -> str:
    """Says which measures are of a positive class among several. It ends with a space."""
    if cohort.outcome.positive is None or (count := len(cohort.outcome.classes)) <= 2:
        return ""
    contrast = f"set '{outcome_name(cohort)}' against the rest. "
    if not (whole := [metric_name(x) for x in names if x in _OF_ALL_CLASSES]):
        return f"The measures {contrast}"
    subject = f"{capitalised(in_words(whole))} {'is' if len(whole) == 1 else 'are'}"
    return f"{subject} over all {count} classes; the other measures {contrast}"


def measure_title(name: str) -> str:
    title = metric_name(name, capital=True)
    if name.startswith("calibration_"):
        title = f"Calibration {metric_name(name)}"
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
    columns = [(x.label, performance_of(cohort, x)) for x in cells]
    who = model_name(cohort, cells[0])
    if len(cells) > 1:
        who = "the best models" if len(cells) < len(cohort.ranked) else "the models"
    where = setting(cohort)
    if (earlier := development_of(cohort)) is not None:
        columns = [(f"Development ({earlier.scheme})", earlier), ("Validation", columns[0][1])]
        where = f"in development and in validation (outcome: {outcome_name(cohort)})"
    headings, figures = zip(*columns, strict=True)
    names = [x for x, measure in MEASURES.items() if measure.table or x == cohort.metric]
    names = [name for name in names if any(name in x.estimates for x in figures)]
    rows, indented = _measure_rows(cohort, figures, names)
    if not (cohort.is_validation or cohort.record.evaluation_only):
        rows.append(["Training time", *(duration(x.mean("train_seconds")) for x in cells)])
    remarks = counting_note(cohort)
    if any("range" in x.cut_off for x in figures):
        remarks += "Where each fit has its own cut-off, their median is given. "
    note, title = _note(cohort, names, figures, remarks), f"Performance of {who} {where}."
    yield Heading("Performance")
    yield Table(["Measure", *headings], rows, note, title=title, indented=indented)


def _measure_rows(
    cohort: CohortResult, figures: Sequence[Performance], names: list[str]
) -> tuple[list[Row], set[int]]:
    """The counts, then the measures in groups; and which rows are indented under a group."""

    def row(name: str) -> Row:
        return [measure_title(name), *(shown(name, estimate_in(x, name)) for x in figures)]

    rows: list[Row] = [["Patients", *(f"{x.n_patients:,}" for x in figures)]]
    if cohort.outcome.positive is not None:
        rows.append([f"Events{cohort.by_when}", *(f"{x.n_events:,}" for x in figures)])
    rows += [row(x) for x in names if MEASURES[x].is_fixed]
    indented = set[int]()
    for group, kinds in _GROUPS.items():
        members = [row(x) for x in names if MEASURES[x].reads in kinds and not MEASURES[x].is_fixed]
        if members and "decisions" in kinds and any(x.cut_off for x in figures):
            members.insert(0, ["Cut-off", *(x.cut_off or ABSENT for x in figures)])
        if members:
            rows += [[group, *[""] * len(figures)], *members]
            indented.update(range(len(rows) - len(members), len(rows)))
    return rows, indented


def _note(
    cohort: CohortResult,
    names: list[str],
    models: Sequence[Performance | CellResult],
    remarks: str = "",
) -> str:
    """The note below a table of these measures."""
    note = f"Values are estimates (95% confidence interval). {classes_note(cohort, names)}{remarks}"
    note += "A lower Brier score or log loss is better. " if "brier" in names else ""
    if "oe_ratio" in names:
        note += "Calibrated risks have a slope of 1, an intercept of 0 and an O:E of 1. "
    if "oe_ratio" in names and any(x.has_forced_mean for x in models):
        note += (
            "In cross-validation, fitting itself puts the last two near those values, so they are"
            " no evidence of calibration. "
        )
    if "observed_risk" in names and isinstance(outcome := cohort.outcome, FollowUp):
        kind = "Aalen-Johansen" if outcome.has_competing else "Kaplan-Meier"
        note += f"The observed risk is the {kind} estimate. "
    return note.rstrip() + abbreviations(names)


@section(26, only="files")
def each_class(cohort: CohortResult) -> Iterator[Block]:
    if not cohort.ranked or len(classes := class_names(cohort)) <= 2:
        return
    cell, names = cohort.main, ["auc", "sensitivity", "specificity", "ppv"]
    rows: list[Row] = []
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
            yield from _by_model(each, each.ranked[:_MAX_CELLS])


def _by_model(cohort: CohortResult, cells: list[CellResult]) -> Iterator[Block]:
    topics = {"calibration": "Calibration", "follow-up": "Concordance"}
    if cohort.outcome.positive is not None:
        topics["decisions"] = "Predictive values and likelihood ratios"
    for table, topic in topics.items():
        names = [x for x, measure in MEASURES.items() if measure.table == table]
        names = [x for x in names if not all(isnan(cell.estimate(x).value) for cell in cells)]
        if not names:
            continue
        header = ["Model", *map(measure_title, names)]
        rows: list[Row] = [[x.label, *(shown(y, x.estimate(y)) for y in names)] for x in cells]
        if table == "decisions":
            header.append("Cut-off")
            rows = [[*row, cut_off_text(x) or ABSENT] for row, x in zip(rows, cells, strict=True)]
        title = f"{topic} of the best models {setting(cohort)}."
        yield Heading("More on performance")
        yield Table(header, rows, _note(cohort, names, cells), title=title)


@section(22, "supplement", only="files")
def nearest_rivals(cohort: CohortResult) -> Iterator[Block]:
    for contest in (x for x in cohort.contests if not x.with_reference and x.with_leader):
        contrasts = contest.with_leader[:MAX_COMPARISONS]
        rows: list[Row] = [
            [x.b.label, with_interval(x.comparison), p_text(x.comparison.p), p_text(x.p_adjusted)]
            for x in contrasts
        ]
        name, test = metric_name(contest.measure), contrasts[0].comparison.test
        yield Heading("More on performance")
        yield Table(
            ["Model", "Points behind", "p", "Adjusted p"],
            rows,
            f"Differences in {name} (95% confidence interval), by the {test} test.",
            title=f"The nearest rivals of {named(contest.leader)} {setting(cohort)}.",
        )


@section(24, "supplement", only="files")
def net_benefit(cohort: CohortResult) -> Iterator[Block]:
    cells = [cell for cell in cohort.ranked if cell.has_probabilities][:_MAX_CELLS]
    if not cells or cohort.outcome.positive is None or not cohort.is_whole_study:
        return
    main = clinical_threshold(cohort)
    main = round(main, 2) if main == cohort.prevalence else main
    nearest = sorted(set(_USUAL_THRESHOLDS) - {main}, key=lambda x: abs(x - main) / (x + main))[:3]
    thresholds = sorted(x for x in {main, *nearest} if 0 < x < 1)
    rows: list[Row] = [
        [cell.label, *(with_interval(net_benefit_estimate(cell.evaluation, x)) for x in thresholds)]
        for cell in cells
    ]
    everyone = treat_all(cohort.prevalence, np.array(thresholds))
    rows.append(["Treat all", *(f"{100 * benefit:z.1f}" for benefit in everyone)])
    yield Heading("More on performance")
    yield Table(
        ["Treating from a risk of", *(f"{100 * x:.4g}%" for x in thresholds)],
        rows,
        "True positives per 100 patients, less the weighted false ones (95% confidence interval).",
        title=f"Net benefit {setting(cohort)}.",
    )
