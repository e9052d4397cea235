"""The TRIPOD+AI checklist (Collins et al. 2024): what the report answers, and what it cannot."""

from collections.abc import Iterator

from medbench.analysis.cohorts import CohortResult
from medbench.analysis.runs import Analysis
from medbench.report.blocks import Block, Heading, Paragraph, Table
from medbench.report.document import section
from medbench.report.sample_size import sample_size
from medbench.report.sections.participants import described

_FOR_THE_AUTHORS = (
    "Only the authors can write the title and abstract (1, 2); the background and aims (3, 4); the"
    " data's source, dates and setting, and who was eligible (5, 6); how the outcome and the"
    " predictors were defined, measured and blinded (8, 9); their approach to fairness (14);"
    " ethics, funding, registration and sharing (17, 18); patients' involvement (19); and the"
    " interpretation, limits and use in practice (25 to 27). `medbench explain` gives the model's"
    " full specification (22)."
)


def _is_updated(cohort: CohortResult) -> bool:
    """Whether it judges a recalibrated model, or a published equation that was updated."""
    frozen, options = cohort.record.frozen, [x.cell.model.step.options for x in cohort.ranked]
    is_recalibrated = frozen is not None and frozen.recalibrated_on is not None
    return is_recalibrated or any(x.get("update") in ("intercept", "slope") for x in options)


@section(60, "end", only="files")
def tripod(analysis: Analysis) -> Iterator[Block]:
    if not (cohorts := [x for x in analysis.cohorts if x.ranked and described(x)]):
        return
    people = [x.record.participants for x in cohorts if x.record.participants]
    has_levels = any(x.subgroups for x in people) or any(x.rows.sites is not None for x in cohorts)
    has_size = bool(sample_size(cohorts[0].record))
    covered = [
        ("7, 11", "Preparing the data, and missing values", "Methods, Audit", True),
        ("10", "Whether the sample is large enough", "Participants", has_size),
        ("12", "Models, tuning, validation and measures", "Methods", True),
        ("13, 15", "Uneven classes, and the cut-off", "Methods", True),
        ("16, 20c", "Test against training patients", "Table 1", any(x.training for x in people)),
        ("20a, 20b, 21", "Flow, characteristics and events", "Participants", True),
        ("23a", "Performance with intervals", "Performance", True),
        ("23a, 23b", "Performance in subgroups and sites", "Subgroups", has_levels),
        ("24", "Updating the model", "Methods, Performance", any(map(_is_updated, cohorts))),
    ]
    rows = [(*row, where if done else "Not in this study") for *row, where, done in covered]
    title = "Where this report answers the TRIPOD+AI checklist."
    yield Heading("TRIPOD+AI")
    yield Table(["Items", "Topic", "Where"], rows, text_columns=3, title=title)
    yield Paragraph(_FOR_THE_AUTHORS)
