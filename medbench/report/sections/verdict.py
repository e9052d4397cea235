"""What the figures show, in sentences."""

from collections.abc import Iterator

from medbench.analysis.cells import CellResult
from medbench.analysis.cohorts import CohortResult
from medbench.analysis.runs import Analysis
from medbench.analysis.verdicts import Standing, against_baseline, against_permutations, standings
from medbench.report.blocks import Block, Heading, Paragraph
from medbench.report.document import section
from medbench.report.wording import in_words, metric_name, p_value, percent
from medbench.stats.comparison import LEVEL


@section(10, "opening", only="files")
def verdicts_first(analysis: Analysis) -> Iterator[Block]:
    for cohort in analysis.cohorts:
        yield Paragraph(f"{cohort.name}: {cohort_verdict(cohort)}", "verdict")


@section(100, only="terminal")
def verdict_last(cohort: CohortResult) -> Iterator[Block]:
    yield Paragraph(cohort_verdict(cohort), "verdict")


@section(10, "closing")
def across_datasets(analysis: Analysis) -> Iterator[Block]:
    if (ranking := analysis.ranking) is not None:
        test, best = ranking.test, int(ranking.test.mean_ranks.argmin())
        finding = "The cells differ" if test.p < LEVEL else "The ranks could differ by chance"
        yield Heading("Across datasets", 2)
        yield Paragraph(
            f"Across {ranking.n_datasets} datasets, {ranking.labels[best]} has the best mean rank"
            f" ({test.mean_ranks[best]:.1f} of {len(ranking.labels)}). {finding}"
            f" (Friedman's test, {p_value(test.p)}).",
            "verdict",
        )


def cohort_verdict(cohort: CohortResult) -> str:
    if not cohort.ranked:
        return "No cell could be ranked."
    sentences = [sentence for x in standings(cohort) for sentence in _standing(x, cohort.metric)]
    sentences += [*_baseline(cohort), *_permutations(cohort)]
    return " ".join(sentences + [x.message for x in cohort.record.findings if x.level == "caveat"])


def _names(cells: list[CellResult]) -> str:
    return in_words([cell.label for cell in cells])


def _standing(standing: Standing, metric: str) -> Iterator[str]:
    leader, estimate = standing.leader.label, standing.leader.estimate(metric)
    figure = (
        f"{metric_name(metric)} {percent(estimate.value)}%"
        f" (95% CI {percent(estimate.lo)} to {percent(estimate.hi)})"
    )
    yield f"{leader} has {figure}." if standing.n_cells == 1 else f"{leader} leads, with {figure}."
    if standing.tied:
        yield f"{_names(standing.tied)} cannot be told apart from it."
    if standing.beaten:
        yield f"It beats {_names(standing.beaten)}."


def _baseline(cohort: CohortResult) -> Iterator[str]:
    if (result := against_baseline(cohort)) is None:
        return
    weak, n_cells = result.weak, len(cohort.ranked)
    baseline = f"the majority baseline ({metric_name(result.measure)} {percent(result.level)}%)"
    if not weak:
        yield f"{'All beat' if n_cells > 1 else 'It beats'} {baseline}."
    elif len(weak) == n_cells > 1:
        yield f"None clearly beats {baseline}."
    else:
        yield f"{_names(weak)} {'does' if len(weak) == 1 else 'do'} not clearly beat {baseline}."


def _permutations(cohort: CohortResult) -> Iterator[str]:
    leader = cohort.ranked[0]
    if len(leader.permuted):
        rival = f"{len(leader.permuted)} shuffles of the labels"
        if len(cohort.ranked) > 1:
            rival = f"the best cell on each of {rival}"
        yield f"Against {rival}, {leader.label} has {p_value(against_permutations(cohort))}."
