"""The calculator's form: each field, the values that it accepts, and what an empty one means."""

from dataclasses import dataclass, field

import numpy as np

from medbench.data.checks.expected import Expected, Limits
from medbench.explaining.additive import Additive
from medbench.explaining.predictors import Predictor, number


@dataclass(kw_only=True)
class Field:
    column: str
    name: str
    label: str
    unit: str
    assumed: str
    had_gaps: bool
    # The choices, by a level's code or by a number that has a name.
    choices: dict[int, str] | dict[float, str] | None = None
    # Its rare levels each have an effect, so that no one choice can stand for them.
    lacks_rare: bool = False
    # For a number: what training saw, in words, and its values if it had only a few.
    hint: str = ""
    values: list[float] = field(default_factory=list)
    usual: dict[str, float]
    far: dict[str, float]


def form_field(additive: Additive, source: int, expected: Expected, at: int) -> Field:
    """The field of the column `source`, which is at `at` among those of `expected`."""
    predictor, summary = Predictor(additive.saved, source), additive.saved.training

    def own(limits: Limits) -> dict[str, float]:
        return {name: float(x[at]) for name, x in limits._asdict().items()}

    made = Field(
        column=predictor.column,
        name=predictor.name,
        label=predictor.label,
        unit=predictor.unit,
        assumed=_assumed(additive, predictor),
        had_gaps=predictor.had_gaps,
        values=predictor.few_values,
        usual=own(expected.usual),
        far=own(expected.far),
    )
    # A code is typed as it is, unless the spec has named it.
    names = {x: additive.saved.glossary.level(made.column, number(x)) for x in made.values}
    if predictor.is_category:
        choices, made.lacks_rare = predictor.choices(additive)
        made.choices = choices
    elif any(name != number(value) for value, name in names.items()):
        made.choices = names
    elif names:
        made.hint = f"{', '.join(names.values())} {predictor.unit}".strip()
    elif not (summary.is_blank or np.isnan(summary.low[source])):
        made.hint = f"{number(summary.low[source])} to {predictor.text(summary.high[source])}"
    return made


def _assumed(additive: Additive, predictor: Predictor) -> str:
    fill, has_term = additive.fill(predictor.source), additive.has_gap_term(predictor.source)
    if np.isnan(fill):
        return (
            "the effect that a missing value had in training" if has_term else "an average effect"
        )
    return predictor.text(fill, 4) + (", with the effect of its being missing" if has_term else "")
