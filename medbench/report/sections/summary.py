"""The title, and each cohort's main table, remarks and audit."""

from collections.abc import Iterator

from medbench.analysis.cohorts import CohortResult
from medbench.analysis.runs import Analysis
from medbench.core.findings import Finding
from medbench.report.blocks import Block, Bullets, Heading, Interval, Paragraph, Table
from medbench.report.document import section
from medbench.report.wording import duration, in_words, metric_name, percent, shown
from medbench.stats.measures import MEASURES


@section(0, "opening", only="files")
def title(analysis: Analysis) -> Iterator[Block]:
    run, environment = analysis.run, analysis.run.environment
    version, processor = environment.versions["medbench"], environment.hardware["processor"]
    yield Heading(run.name, 1)
    yield Paragraph(f"medbench {version} · seed {run.seed} · {processor}", "quiet")


@section(10, only="files")
def overview(cohort: CohortResult) -> Iterator[Block]:
    yield Paragraph(cohort.record.overview or "The data were unavailable.", "quiet")


@section(20)
def summary_table(cohort: CohortResult) -> Iterator[Block]:
    if not any(cell.ok for cell in cohort.cells):
        return
    names = list(
        dict.fromkeys([cohort.metric, *(x.name for x in MEASURES.values() if x.table == "summary")])
    )
    titles = [metric_name(name, capital=True) for name in names]
    header = ["Cell", *titles, "Training time"]
    short = [MEASURES[name].short or title for name, title in zip(names, titles, strict=True)]
    short_header = ["%", titles[0], *short[1:], "Training"]
    rows: list[list[str | Interval]] = [
        [
            cell.label if cell.ok else f"{cell.label} (failed)",
            *(shown(name, cell.estimate(name)) for name in names),
            duration(cell.mean("train_seconds")),
        ]
        for cell in cohort.ordered
    ]
    about = "Sensitivity, specificity and AUC are means over the classes."
    if cohort.outcome.positive is not None:
        about = (
            f"Positive class: {cohort.outcome.classes[cohort.outcome.positive]}{cohort.by_when}."
        )
    if cohort.record.aggregate:
        about += f" Each patient counts once, by the {cohort.record.aggregate} of their rows."
    frozen = cohort.record.frozen
    was_trained = frozen.knows_classes if frozen else not cohort.record.evaluation_only
    whose = "training" if was_trained else "cohort's"
    caption = (
        f"{cohort.name}: percentages with 95% intervals. {about} Always predicting the {whose}"
        f" majority gives accuracy {percent(cohort.baseline_accuracy)}."
    )
    yield Table(header, rows, caption, lead=bool(cohort.ranked), short_header=short_header)


@section(30)
def cell_findings(cohort: CohortResult) -> Iterator[Block]:
    """Failures and notes, each said once with the cells that it concerns."""
    concerned: dict[Finding, list[str]] = {}
    for cell in cohort.cells:
        for finding in cell.findings:
            concerned.setdefault(finding, []).append(cell.label)
    items = []
    for finding, labels in concerned.items():
        who = "Every cell" if len(labels) == len(cohort.cells) > 1 else in_words(labels, 3)
        text = f"{who}: {finding.message}"
        items.append(Paragraph(text, "error" if finding.level == "stop" else "warning"))
    if items:
        yield Bullets(items)


@section(90, only="files")
def audit(cohort: CohortResult) -> Iterator[Block]:
    if not cohort.record.error:
        notes = [finding.message for finding in cohort.record.findings]
        yield Heading("Audit")
        yield Bullets([Paragraph(note) for note in notes or ["The checks found nothing to note."]])
