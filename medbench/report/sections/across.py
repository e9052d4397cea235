"""A comparison on several datasets: its one conclusion, and the models' standings."""

from collections.abc import Callable, Iterator

from medbench.analysis.runs import Across, Analysis, Standing, standings
from medbench.report.blocks import Block, Heading, Interval, Line, Row, Table
from medbench.report.cohort_words import named
from medbench.report.document import section
from medbench.report.wording import (
    ABSENT,
    as_noun,
    duration,
    in_words,
    metric_name,
    p_text,
    p_value,
    percent,
)
from medbench.stats.intervals import LEVEL

_MAX_CELLS = 8


def conclusion(analysis: Analysis) -> Iterator[Line]:
    if (across := analysis.across) is not None:
        yield Line("Overall", _overall(across))
    contested = {x.name: x.contests[-1] for x in analysis.cohorts if len(x.ranked) > 1}
    won: dict[str, list[str]] = {}
    for name, contest in contested.items():
        if contest.with_leader and all(x.differs for x in contest.with_leader):
            won.setdefault(named(contest.leader), []).append(name)
    for label, names in won.items():
        yield Line("Clear wins", f"{label} beats every other model on {in_words(names, 8)}.")
    if sum(map(len, won.values())) < len(contested):
        where = "On the other datasets" if won else "None. On each dataset"
        yield Line("Clear wins", f"{where}, the leader cannot be told apart from some rival.")
    if across and (names := across.unranked):
        yield Line("Left out", f"For want of a figure on some dataset: {in_words(names)}.")
    if across and (names := across.repeated):
        yield Line("Left out", f"As patients who are already counted: {in_words(names)}.")


def _overall(across: Across) -> str:
    first, second, *_ = every = standings(across)
    start = f"Across {len(across.datasets)} datasets,"
    if (test := across.friedman) is not None:
        tied = [as_noun(x.label) for x in every if x.mean_rank == first.mean_rank]
        finding = "The models differ" if test.p < LEVEL else "The ranks could differ by chance"
        return (
            f"{start} {in_words(tied)} {'has' if len(tied) == 1 else 'share'} the best mean rank"
            f" ({first.mean_rank:.1f} of {len(across.labels)}). {finding} (Friedman's test,"
            f" {p_value(test.p)})."
        )
    other = second if second.label != second.rival else first
    wins, losses = (other.wins, other.losses) if other is first else (other.losses, other.wins)
    finding = "The models differ" if other.p < LEVEL else "That could be chance"
    return (
        f"{start} {as_noun(first.label)} has the higher {metric_name(across.metric)} on {wins} and"
        f" {as_noun(second.label)} on {losses}. {finding} (Wilcoxon's test, {p_value(other.p)})."
    )


@section(20, "opening", only="files")
def across_datasets(analysis: Analysis) -> Iterator[Block]:
    if analysis.across is not None:
        yield Heading("Across datasets", 2)
        yield standings_table(analysis, analysis.across)


def standings_table(analysis: Analysis, across: Across) -> Table:
    cells = (every := standings(across))[:_MAX_CELLS]
    cohorts = [next(x for x in analysis.cohorts if x.name == name) for name in across.datasets]
    results = [{cell.label: cell for cell in cohort.ranked} for cohort in cohorts]

    def figure(at: int, cell: Standing) -> Interval:
        sd = percent(results[at][cell.label].estimate(cohorts[at].metric).sd)
        value, best = percent(cell.values[at]), percent(across.values[at].max())
        return Interval(value, "" if sd == ABSENT else sd, value == best)

    def seconds(cell: Standing) -> float:
        return sum(x[cell.label].mean("train_seconds") for x in results) / len(results)

    def against_rival(name: str, text: Callable[[Standing], str]) -> Row:
        return [name, *(ABSENT if x.label == x.rival else text(x) for x in cells)]

    rows: list[Row] = [
        [name, *(figure(at, x) for x in cells)] for at, name in enumerate(across.datasets)
    ]
    rows += [
        ["Mean training time", *(duration(seconds(x)) for x in cells)],
        ["Mean rank", *(f"{x.mean_rank:.2f}" for x in cells)],
        against_rival("Wins, ties, losses", lambda x: f"{x.wins}, {x.ties}, {x.losses}"),
        against_rival("Wilcoxon's p", lambda x: p_text(x.p)),
        against_rival("With Holm's adjustment", lambda x: p_text(x.p_holm)),
    ]
    note = (
        "Values are % (standard deviation over the splits), with each dataset's best in bold. The"
        f" last three rows set each model against {as_noun(cells[0].rival)}, "
    )
    note += "the reference." if across.reference else "which these same figures picked."
    if len(every) > len(cells):
        note += f" across_datasets.csv has all {len(every):,} models."
    title = f"{metric_name(across.metric, capital=True)} of each model on {len(results)} datasets."
    return Table(["Dataset", *(x.label for x in cells)], rows, note, title=title)
