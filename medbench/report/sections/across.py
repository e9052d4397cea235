"""The section on the cells' standings across datasets."""

from collections.abc import Callable, Iterator

from medbench.analysis.runs import Across, Analysis
from medbench.analysis.standings import Standing, standings
from medbench.report.blocks import Block, Heading, Paragraph, Table
from medbench.report.document import section
from medbench.report.wording import ABSENT, in_words, metric_name, p_text, p_value, percent
from medbench.stats.intervals import LEVEL

_MAX_CELLS = 8


@section(10, "closing")
def across_datasets(analysis: Analysis) -> Iterator[Block]:
    if (across := analysis.across) is None or (test := across.friedman) is None:
        return
    best = int(test.mean_ranks.argmin())
    finding = "The cells differ" if test.p < LEVEL else "The ranks could differ by chance"
    text = (
        f"Across {len(across.datasets)} datasets, {across.labels[best]} has the best mean rank"
        f" ({test.mean_ranks[best]:.1f} of {len(across.labels)}). {finding}"
        f" (Friedman's test, {p_value(test.p)})."
    )
    yield Heading("Across datasets", 2)
    yield Paragraph(" ".join([text, *_left_out(across)]), "verdict")


def _left_out(across: Across) -> Iterator[str]:
    if across.unranked:
        yield f"Left out, for want of a figure on some dataset: {in_words(across.unranked)}."
    if across.repeated:
        yield f"Left out, as patients who are already counted: {in_words(across.repeated)}."


@section(11, "closing", only="files")
def across_tables(analysis: Analysis) -> Iterator[Block]:
    if (across := analysis.across) is None:
        return
    if across.friedman is None:
        yield Heading("Across datasets", 2)
    yield standings_table(across)


def standings_table(across: Across) -> Table:
    cells = (every := standings(across))[:_MAX_CELLS]

    def against_rival(name: str, text: Callable[[Standing], str]) -> list[str]:
        return [name, *(ABSENT if x.label == x.rival else text(x) for x in cells)]

    rows = [
        *(
            [name, *(percent(x.values[at]) for x in cells)]
            for at, name in enumerate(across.datasets)
        ),
        ["Mean rank", *(f"{x.mean_rank:.2f}" for x in cells)],
        against_rival("Wins, ties, losses", lambda x: f"{x.wins}, {x.ties}, {x.losses}"),
        against_rival("Wilcoxon's p", lambda x: p_text(x.p)),
        against_rival("With Holm's adjustment", lambda x: p_text(x.p_holm)),
    ]
    caption = (
        f"{metric_name(across.metric, capital=True)} (%). The last three rows set each cell against"
        f" {cells[0].rival}, "
    )
    caption += "the reference." if across.reference else "which these same figures picked."
    if len(every) > len(cells):
        caption += f" across_datasets.csv has all {len(every):,} cells."
    return Table(["Dataset", *(x.label for x in cells)], rows, caption)
