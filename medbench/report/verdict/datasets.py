"""The one conclusion of a comparison on several datasets."""

from collections.abc import Iterator

from medbench.analysis.runs import Across, Analysis
from medbench.analysis.standings import standings
from medbench.report.blocks import Line
from medbench.report.wording import in_words, metric_name, p_value
from medbench.stats.intervals import LEVEL


def conclusion(analysis: Analysis) -> Iterator[Line]:
    if (across := analysis.across) is not None:
        yield Line("Overall", _overall(across))
    contested = {x.name: x.contests[-1] for x in analysis.cohorts if len(x.ranked) > 1}
    won: dict[str, list[str]] = {}
    for name, contest in contested.items():
        if contest.with_leader and all(x.differs for x in contest.with_leader):
            won.setdefault(contest.leader.label, []).append(name)
    for label, names in won.items():
        yield Line("Clear wins", f"{label} beats every other model on {in_words(names, 8)}.")
    if sum(map(len, won.values())) < len(contested):
        where = "On the other datasets" if won else "None. On each dataset"
        yield Line("Clear wins", f"{where}, the leader cannot be told apart from some rival.")
    if across is not None and across.unranked:
        yield Line(
            "Left out", f"For want of a figure on some dataset: {in_words(across.unranked)}."
        )
    if across is not None and across.repeated:
        yield Line("Left out", f"As patients who are already counted: {in_words(across.repeated)}.")


def _overall(across: Across) -> str:
    first, second, *_ = standings(across)
    start = f"Across {len(across.datasets)} datasets,"
    if (test := across.friedman) is not None:
        tied = [x.label for x in standings(across) if x.mean_rank == first.mean_rank]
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
        f"{start} {first.label} has the higher {metric_name(across.metric)} on {wins} and"
        f" {second.label} on {losses}. {finding} (Wilcoxon's test, {p_value(other.p)})."
    )
