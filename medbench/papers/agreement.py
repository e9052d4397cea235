"""The figure of printed against reproduced values."""

from collections.abc import Mapping

from matplotlib.figure import Figure

from medbench.papers.index import CountedValue, PaperRecord
from medbench.papers.values import Counted
from medbench.report.figures.style import GREY, panels, series_style

# In the order of the palette, where blue and red come first.
_VERDICTS: tuple[Counted, ...] = ("agrees", "differs", "inconclusive")


def agreement_figure(records: Mapping[str, PaperRecord]) -> Figure:
    """A panel for each quantity of each paper."""
    groups: dict[str, list[CountedValue]] = {}
    for key, record in records.items():
        for value in record.counted:
            groups.setdefault(f"{key}: {value.quantity}", []).append(value)
    figure, axes = panels(len(groups), width=2.2, height=2.2, legend=_VERDICTS, lines=False)
    for panel, (title, values) in zip(axes, groups.items(), strict=True):
        for index, verdict in enumerate(_VERDICTS):
            shown = [value for value in values if value.verdict == verdict]
            look = series_style(index)
            look.update(linestyle="", alpha=0.8, markeredgewidth=0)
            panel.plot([x.printed for x in shown], [x.ours for x in shown], **look)
        ends = (*panel.get_xlim(), *panel.get_ylim())
        limits = min(ends), max(ends)
        panel.plot(limits, limits, color=GREY, linewidth=0.8, zorder=0)
        panel.set(title=title, xlabel="Printed", ylabel="Reproduced", xlim=limits, ylim=limits)
    return figure
