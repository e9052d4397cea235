"""The section on case mix: how an external cohort differs from the training rows."""

from collections.abc import Iterator

from medbench.analysis.cohorts import CohortResult
from medbench.report.blocks import Block, Paragraph
from medbench.report.document import section
from medbench.report.wording import in_words

# Cohen's small effect. Cohorts of a few dozen differ by this much through chance alone.
_NOTABLE = 0.2


@section(36)
def case_mix(cohort: CohortResult) -> Iterator[Block]:
    people = cohort.record.participants
    if cohort.record.frozen is None or people is None or not people.training:
        return
    by_name, sentences = {variable.name: variable for variable in people.variables}, []
    if (positive := cohort.outcome.positive) is not None and cohort.outcome.times is None:
        sizes = people.training[0].n_rows, people.variables[0].n_rows
        before, after = (n_rows[1 + positive] / n_rows[0] for n_rows in sizes)
        name = cohort.outcome.classes[positive]
        sentences.append(
            f"Class {name} is {after:.1%} of these rows, and {before:.1%} of training's."
        )
    differences = {x.name: x.difference(0, by_name[x.name], 0) for x in people.training}
    notable = sorted(
        (name for name, smd in differences.items() if abs(smd) >= _NOTABLE),
        key=lambda name: -abs(differences[name]),
    )
    if notable:
        listed = in_words([f"{name} ({differences[name]:.2f})" for name in notable], 8)
        sentences.append(f"By standardised difference, they differ from training on {listed}.")
    else:
        sentences.append(
            f"No predictor's standardised difference from training is {_NOTABLE} or more."
        )
    yield Paragraph(" ".join(sentences))
