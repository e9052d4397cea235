"""How the cells stand across datasets."""

from collections.abc import Iterator

from medbench.analysis.runs import Analysis
from medbench.report.blocks import Block, Heading, Paragraph
from medbench.report.document import section
from medbench.report.wording import in_words, p_value
from medbench.stats.intervals import LEVEL


@section(10, "closing")
def across_datasets(analysis: Analysis) -> Iterator[Block]:
    if (ranking := analysis.ranking) is None or (across := analysis.across) is None:
        return
    test, best = ranking.test, int(ranking.test.mean_ranks.argmin())
    finding = "The cells differ" if test.p < LEVEL else "The ranks could differ by chance"
    sentences = [
        f"Across {ranking.n_datasets} datasets, {ranking.labels[best]} has the best mean rank"
        f" ({test.mean_ranks[best]:.1f} of {len(ranking.labels)}). {finding}"
        f" (Friedman's test, {p_value(test.p)})."
    ]
    if across.unranked:
        sentences.append(
            f"Left out, for want of a figure on some dataset: {in_words(across.unranked)}."
        )
    if across.repeated:
        sentences.append(
            f"Left out, as patients who are already counted: {in_words(across.repeated)}."
        )
    yield Heading("Across datasets", 2)
    yield Paragraph(" ".join(sentences), "verdict")
