"""The summary table for people, laid out once for the page, Markdown and LaTeX."""

from typing import NamedTuple

from medbench.report.analysis import Analysis, TrialResult
from medbench.report.markup import latex_document, latex_table, markdown_table, markdown_text
from medbench.report.verdict import overall_verdict, trial_verdict
from medbench.report.wording import ABSENT, duration, in_words, metric_name, percent, with_interval


class Layout(NamedTuple):
    header: list[str]
    rows: list[list[str]]
    caption: str


def summary_layout(trial: TrialResult) -> Layout:
    metrics = list(dict.fromkeys([trial.metric, "accuracy", "sensitivity", "specificity", "auc"]))
    header = ["Cell", *(metric_name(metric, capital=True) for metric in metrics), "Fit time"]
    rows = [
        [
            cell.label + " (failed)" * (not cell.ok),
            *(with_interval(cell.estimate(metric)) for metric in metrics),
            duration(cell.mean("fit_seconds")),
        ]
        for cell in trial.ordered
    ]
    if any(cell.has_probabilities for cell in trial.cells):
        header.append("Brier")
        for row, cell in zip(rows, trial.ordered, strict=True):
            row.append(f"{cell.brier:.3f}" if cell.has_probabilities else ABSENT)
    return Layout(header, rows, caption(trial))


def caption(trial: TrialResult) -> str:
    if trial.trial.error:
        return f"{trial.name}: the data were unavailable."
    rows = trial.rows
    about = (
        "Sensitivity, specificity and AUC are means over the classes."
        if rows.positive is None
        else f"Positive class: {rows.classes[rows.positive]}."
    )
    return (
        f"{trial.name}: percentages with 95% intervals. {about} Always predicting the training"
        f" majority gives accuracy {percent(trial.baseline_accuracy)}."
    )


def cell_remarks(trial: TrialResult) -> list[str]:
    """Failures and notes, each said once with the cells that it concerns."""
    said: dict[str, list[str]] = {}
    for cell in trial.cells:
        for remark in [f"failed: {cell.error}"] * (not cell.ok) + cell.notes:
            said.setdefault(remark, []).append(cell.label)
    return [
        f"{'Every cell' if len(labels) == len(trial.cells) > 1 else in_words(labels, 3)}: {remark}"
        for remark, labels in said.items()
    ]


def summary_markdown(analysis: Analysis) -> str:
    parts = [f"# {markdown_text(analysis.run.name)}", markdown_text(overall_verdict(analysis))]
    for trial in analysis.trials:
        layout = summary_layout(trial)
        notes = [*trial.trial.notes, *cell_remarks(trial)]
        parts += [
            f"## {markdown_text(trial.name)}",
            markdown_text(trial.trial.overview),
            markdown_text(trial_verdict(trial)),
            markdown_table(layout.header, layout.rows),
            markdown_text(layout.caption),
            "\n".join(f"- {markdown_text(note)}" for note in notes),
        ]
    return "\n\n".join(part for part in parts if part) + "\n"


def summary_latex(analysis: Analysis) -> str:
    return latex_document([latex_table(*summary_layout(trial)) for trial in analysis.trials])
