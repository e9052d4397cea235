"""The title, the table of all the models, their remarks, and the audit."""

from collections.abc import Iterator

from medbench.analysis.cells import CellResult
from medbench.analysis.cohorts import CohortResult
from medbench.analysis.runs import Analysis
from medbench.core.findings import Finding
from medbench.report.blocks import Block, Bullets, Heading, Paragraph, Row, Table
from medbench.report.cohort_words import outcome_name, scheme_name, setting
from medbench.report.document import section
from medbench.report.sections.performance import classes_note, columns_of, counting_note
from medbench.report.wording import counted, duration, in_words, metric_name, percent, shown
from medbench.stats.measures import MEASURES

# The terminal's table for several datasets keeps to about this many lines.
_MAX_LINES = 30


@section(0, "opening", only="files")
def title(analysis: Analysis) -> Iterator[Block]:
    yield Heading(analysis.run.name, 1)
    if (cohort := analysis.cohorts[0]).is_whole_study and not cohort.record.error:
        tested = ""
        if cohort.ranked and len(analysis.cohorts) == 1:
            size = counted(cohort.design.n_patients, "patient")
            tested = f" Data: {cohort.name}, {size}, in {scheme_name(cohort)}."
        yield Paragraph(f"Outcome: {outcome_name(cohort)}.{tested}")


def _measures(metric: str) -> list[str]:
    return [*dict.fromkeys([metric, *(x.name for x in MEASURES.values() if x.table == "summary")])]


def _short_header(names: list[str]) -> list[str]:
    titles = [metric_name(name, capital=True) for name in names]
    short = [MEASURES[name].short or title for name, title in zip(names, titles, strict=True)]
    return [titles[0], *short[1:], "Training"]


def _row(cell: CellResult, names: list[str], *, is_best: bool = False) -> Row:
    first, *others = (shown(name, cell.estimate(name)) for name in names)
    label, seconds = cell.label + " (failed)" * (not cell.ok), cell.mean("train_seconds")
    return [label, first._replace(is_best=is_best), *others, duration(seconds)]


def _all_models(cohort: CohortResult) -> Table:
    names, frozen = _measures(cohort.metric), cohort.record.frozen
    was_trained = frozen.knows_classes if frozen else not cohort.record.evaluation_only
    whose = "training" if was_trained else "cohort's"
    return Table(
        ["Model", *(metric_name(name, capital=True) for name in names), "Training time"],
        [_row(cell, names) for cell in cohort.ordered],
        f"Values are % (95% confidence interval), best first. {classes_note(cohort, names)}"
        f"{counting_note(cohort)}Always"
        f" predicting the {whose} majority gives accuracy {percent(cohort.baseline_accuracy)}%.",
        lead=bool(cohort.ranked),
        short_header=["Validation, %" if cohort.internal else "%", *_short_header(names)],
        title=f"All the models {setting(cohort)}.",
    )


@section(20, only="terminal")
def terminal_table(cohort: CohortResult) -> Iterator[Block]:
    if cohort.is_whole_study and any(cell.ok for cell in cohort.cells):
        yield from [Paragraph("")] * (cohort.internal is not None)
        yield _all_models(cohort)


@section(5, "closing", only="terminal")
def terminal_table_of_datasets(analysis: Analysis) -> Iterator[Block]:
    cohorts = [x for x in analysis.cohorts if any(cell.ok for cell in x.cells)]
    if not cohorts or cohorts[0].is_whole_study:
        return
    names, most = _measures(cohorts[0].metric), max(1, _MAX_LINES // len(cohorts))
    rows = [
        ["" if at else cohort.name, *_row(cell, names, is_best=cell in cohort.ranked[:1])]
        for cohort in cohorts
        for at, cell in enumerate(cohort.ordered[:most])
    ]
    yield Paragraph("")
    yield Table(["%", "", *_short_header(names)], rows, text_columns=2)
    if any(len(x.cells) > most for x in cohorts):
        yield Paragraph(f"These are each dataset's best {counted(most, 'model')}.", "quiet")


@section(22, only="files", once=True)
def all_models(cohort: CohortResult) -> Iterator[Block]:
    """The table of every model, unless that of every measure already has them all."""
    if len(columns_of(cohort)) < len(cohort.cells):
        for each in (x for x in (cohort.internal, cohort) if x and any(y.ok for y in x.cells)):
            yield Heading("Performance")
            yield _all_models(each)


@section(30)
def cell_findings(cohort: CohortResult) -> Iterator[Block]:
    """Failures and notes, each said once with the models that it concerns."""
    concerned: dict[Finding, list[str]] = {}
    for cell in cohort.cells:
        for finding in cell.findings:
            concerned.setdefault(finding, []).append(cell.label)
    items = []
    for finding, labels in concerned.items():
        who = "Every model" if len(labels) == len(cohort.cells) > 1 else in_words(labels, 3)
        text = f"{who}{', in validation' * (cohort.internal is not None)}: {finding.message}"
        items.append(Paragraph(text, "error" if finding.level == "stop" else "warning"))
    if items:
        yield Bullets(items)


@section(90, "supplement", only="files", once=True)
def audit(cohort: CohortResult) -> Iterator[Block]:
    if not cohort.record.error:
        records = [x.record for x in (cohort.internal, cohort) if x is not None]
        notes = dict.fromkeys(finding.message for x in records for finding in x.findings)
        yield Heading("Audit")
        yield Bullets([Paragraph(x) for x in notes or ["The checks found nothing to note."]])


@section(95, "end", only="files")
def colophon(analysis: Analysis) -> Iterator[Block]:
    run, environment = analysis.run, analysis.run.environment
    version, processor = environment.versions["medbench"], environment.hardware["processor"]
    yield Paragraph(f"medbench {version} · seed {run.seed} · {processor}", "quiet")
