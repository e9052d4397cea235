"""The table of the models' standings across datasets."""

from collections.abc import Callable, Iterator

from medbench.analysis.runs import Across, Analysis
from medbench.analysis.standings import Standing, standings
from medbench.report.blocks import Block, Heading, Interval, Table
from medbench.report.document import section
from medbench.report.wording import ABSENT, duration, metric_name, p_text, percent

_MAX_CELLS = 8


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
        sd, value = (
            percent(results[at][cell.label].estimate(cohorts[at].metric).sd),
            cell.values[at],
        )
        is_best = percent(value) == percent(across.values[at].max())
        return Interval(percent(value), "" if sd == ABSENT else sd, is_best)

    def seconds(cell: Standing) -> float:
        return sum(x[cell.label].mean("train_seconds") for x in results) / len(results)

    def against_rival(name: str, text: Callable[[Standing], str]) -> list[str | Interval]:
        return [name, *(ABSENT if x.label == x.rival else text(x) for x in cells)]

    rows: list[list[str | Interval]] = [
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
        f" last three rows set each model against {cells[0].rival}, "
    )
    note += "the reference." if across.reference else "which these same figures picked."
    if len(every) > len(cells):
        note += f" across_datasets.csv has all {len(every):,} models."
    title = f"{metric_name(across.metric, capital=True)} of each model on {len(results)} datasets."
    return Table(["Dataset", *(x.label for x in cells)], rows, note, title=title)
