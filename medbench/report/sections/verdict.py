"""The verdict: what the figures show, as labelled lines."""

from collections.abc import Iterator

from medbench.analysis.cohorts import CohortResult
from medbench.analysis.memo import remembered
from medbench.analysis.runs import Analysis
from medbench.report.blocks import Block, Contents, Line, Paragraph, Verdict
from medbench.report.cohort_words import scheme_name
from medbench.report.document import section
from medbench.report.sections.across import conclusion
from medbench.report.sections.added_value import added_value_lines
from medbench.report.sections.importance import rests_on
from medbench.report.sections.sites import site_lines
from medbench.report.sections.subgroups import subgroup_lines
from medbench.report.verdict.calibration import calibration
from medbench.report.verdict.doubts import cautions, failures
from medbench.report.verdict.held_up import MARGIN, held_up
from medbench.report.verdict.standing import against_shuffles, standing
from medbench.report.wording import counted

_ORDER = (
    *("Held up", "Best", "Model", "Added value", "Compared", "Failure", "Calibration"),
    *("Rests on", "Subgroups", "Sites", "Caution"),
)
# The key below the verdict explains each of these that it uses.
_KEY = {
    "(": "Ranges in brackets are 95% confidence intervals.",
    "AUC": "AUC is the area under the ROC curve: 50% is chance, and 100% is perfect.",
    "(slope": (
        "A calibration slope of 1 is ideal. Under 1, high risks are too high and low ones too low;"
        " over 1, the reverse."
    ),
    "O:E": "O:E is observed over expected events, and 1 is ideal.",
    "Brier": "A lower Brier score is better.",
    "points (": "Points are percentage points.",
    " here: ": f"Held up counts a fall of {100 * MARGIN:g} points as one that matters.",
}
_LEVEL_UNTESTED = (
    "There was no separate cohort, and only one can show whether the risks are too high or too low"
    " overall."
)


@remembered
def verdict_lines(cohort: CohortResult) -> list[Line]:
    lines = [Line("Failure", text, warns=True) for text in failures(cohort)]
    if contests := cohort.contests:
        # Of many shares of labels, the smallest and the largest are enough.
        contests = contests if len(contests) <= 3 else [contests[0], contests[-1]]
        lines += standing(cohort, contests)
        lines += [line for x in contests for line in added_value_lines(cohort, x)]
        for topic in (held_up, against_shuffles, calibration, rests_on, subgroup_lines, site_lines):
            lines += topic(cohort)
    return sorted([*lines, *cautions(cohort)], key=lambda line: _ORDER.index(line.label))


def _verdicts(cohorts: list[CohortResult]) -> list[Verdict]:
    """One dataset's verdicts. That of its validation leaves out what development's has said."""
    if len(cohorts) == 1:
        return [Verdict(verdict_lines(cohorts[0]))]
    earlier, later = cohorts
    first = verdict_lines(earlier)
    repeated = [x for x in first if x.label == "Caution"]
    second = [x for x in verdict_lines(later) if x not in repeated]
    sizes = [counted(x.design.n_patients, "patient") for x in cohorts]
    return [
        Verdict(first, f"Development: {sizes[0]}, by {scheme_name(earlier)}"),
        Verdict(second, f"Validation: {sizes[1]}, kept apart from development"),
    ]


def _conclusion(analysis: Analysis) -> list[Verdict]:
    """The verdict on a study or, for several datasets, one conclusion with their warnings."""
    if analysis.cohorts[0].is_whole_study:
        return _verdicts(analysis.cohorts)
    concerned: dict[str, list[str]] = {}
    for cohort in analysis.cohorts:
        for line in (x for x in verdict_lines(cohort) if x.warns):
            text = f"Did it hold up? {line.text}" if line.label == "Held up" else line.text
            concerned.setdefault(text, []).append(cohort.name)
    warnings = [Line("Caution", f"{', '.join(y)}: {x}", warns=True) for x, y in concerned.items()]
    return [Verdict(lines)] if (lines := [*conclusion(analysis), *warnings]) else []


@section(10, "opening", only="files")
def verdict_first(analysis: Analysis) -> Iterator[Block]:
    yield from (verdicts := _conclusion(analysis))
    text = " ".join(line.text for x in verdicts for line in x.lines)
    key = [meaning for word, meaning in _KEY.items() if word in text]
    if "(slope" in text and all(x.design.is_cross_validated for x in analysis.cohorts if x.ranked):
        key.append(_LEVEL_UNTESTED)
    if analysis.cohorts[0].is_whole_study and key:
        yield Paragraph(" ".join(key), "quiet")
    yield Contents()


@section(100, "closing", only="terminal")
def verdict_last(analysis: Analysis) -> Iterator[Block]:
    yield from _conclusion(analysis)


@section(5, only="files")
def dataset_verdict(cohort: CohortResult) -> Iterator[Block]:
    """Among several datasets, each one's section opens with its own verdict."""
    if not cohort.is_whole_study:
        yield Paragraph(cohort.record.overview or "The data were unavailable.", "quiet")
        yield Verdict(verdict_lines(cohort), "Validation" if cohort.internal else "")
