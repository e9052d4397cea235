"""report.html: one file, with no script, no link outward and no row-level data."""

from base64 import b64encode
from typing import Any

from jinja2 import Environment, PackageLoader, StrictUndefined

from medbench.report.analysis import Analysis, TrialResult
from medbench.report.figures.gallery import Picture
from medbench.report.methods_text import methods_paragraph
from medbench.report.summary import cell_remarks, summary_layout
from medbench.report.verdict import overall_verdict, trial_verdict
from medbench.report.wording import percent, with_interval
from medbench.stats.evaluation import Estimate

_MOST_COMPARISONS = 20


def report_page(analysis: Analysis, pictures: list[Picture]) -> str:
    environment = Environment(
        loader=PackageLoader("medbench.report"),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.filters["base64"] = lambda content: b64encode(content).decode()
    shown = [picture for picture in pictures if not picture.shows_rows]
    return environment.get_template("report.html").render(
        run=analysis.run,
        overall=overall_verdict(analysis),
        pictures=[picture for picture in shown if picture.dataset is None],
        sections=[_section(trial, shown) for trial in analysis.trials],
        methods=methods_paragraph(analysis),
    )


def _section(trial: TrialResult, pictures: list[Picture]) -> dict[str, Any]:
    with_leader = [pair for pair in trial.pairs if pair.a is trial.ranked[0]]
    comparisons = [
        [
            b.label,
            with_interval(Estimate(found.difference, 0, found.lo, found.hi)),
            found.test,
            *(
                "< 0.001" if p < 0.001 else percent(p) if p != p else f"{p:.3f}"
                for p in (found.p, p_holm)
            ),
        ]
        for _, b, found, p_holm in with_leader[:_MOST_COMPARISONS]
    ]
    return {
        "name": trial.name,
        "verdict": trial_verdict(trial) or "No cell could be ranked.",
        "overview": trial.trial.overview,
        "summary": summary_layout(trial),
        "leader": trial.ranked[0].label if trial.ranked else "",
        "comparisons": comparisons,
        "audit": trial.trial.notes,
        "remarks": cell_remarks(trial),
        "pictures": [picture for picture in pictures if picture.dataset == trial.name],
    }
