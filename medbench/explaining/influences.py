"""Which predictors matter to a model, and in which direction, in words."""

from collections.abc import Iterator, Sequence

import numpy as np

from medbench.explaining.about_model import About
from medbench.explaining.feature_curves import Curve
from medbench.report.blocks import Block, Bullets, Paragraph
from medbench.report.wording import counted, in_words

# At most this many are named, and none whose effect is under this share of the largest.
_MAX_NAMED, _LEAST_SHARE = 6, 0.15
# A curve bends if it goes back by this share of its height.
_BEND = 0.25
# Interactions lead the opening from this share of the largest effect.
_STRONG = 0.75


def influences(
    about: About, curves: Sequence[Curve], targets: list[int], interactions: float = 0
) -> Iterator[Block]:
    """The opening of an explanation, from the predictors' curves for these classes.

    `interactions` is the size of what belongs to no one curve.
    """
    ranked = sorted((x for x in curves if x.size > 1e-12), key=lambda x: -x.size)
    if not ranked:
        return
    named = [x for x in ranked[:_MAX_NAMED] if x.size >= _LEAST_SHARE * ranked[0].size]
    classes = about.shown_classes
    risk = "risk" if about.saved.pipeline.gives_probabilities else "score"
    subject = f"The {risk} of '{classes[targets[0]]}'" if len(classes) == 2 else "The class"
    main = in_words([x.predictor.name for x in named[:3]])
    interacts = interactions >= _STRONG * float(ranked[0].size)
    if not interacts:
        yield Paragraph(f"{subject} rests most on {main}.", "verdict")
    else:
        yield Paragraph(
            f"{subject} rests largely on predictors in combination, and then most on {main}."
            " Each line below is an average, and may not hold for a given patient.",
            "verdict",
        )
    lines, alone = [], " alone" * interacts
    for curve in named:
        way = _direction(curve, risk) if len(classes) == 2 else _leaning(curve, classes, targets)
        lines.append(f"{curve.predictor.name}: {way}.")
    if rest := [x.predictor.name for x in ranked[len(named) :]]:
        others = in_words(rest) if len(rest) <= 5 else counted(len(rest), "other predictor")
        lines.append(f"{others} {'matters' if len(rest) == 1 else 'each matter'} less{alone}.")
    yield Bullets([Paragraph(line) for line in lines])


def _direction(curve: Curve, risk: str) -> str:
    predictor, heights = curve.predictor, curve.heights[:, 0]
    lowest = predictor.text(curve.values[heights.argmin()], 3)
    highest = predictor.text(curve.values[heights.argmax()], 3)
    rise, fall = ((x - np.minimum.accumulate(x)).max() for x in (heights, -heights))
    parts = []
    if (height := np.ptp(heights)) < 1e-12:
        pass
    elif len(heights) == 2:
        parts.append(f"the {risk} is higher with '{highest}' than with '{lowest}'")
    elif predictor.is_category:
        parts.append(f"the {risk} is highest with '{highest}' and lowest with '{lowest}'")
    elif min(rise, fall) < _BEND * height:
        parts.append(f"higher values {'raise' if rise > fall else 'lower'} the {risk}")
    elif min(heights[0], heights[-1]) - heights.min() >= _BEND * height:
        parts.append(f"the {risk} is lowest near {lowest}, and higher on both sides")
    elif heights.max() - max(heights[0], heights[-1]) >= _BEND * height:
        parts.append(f"the {risk} is highest near {highest}, and lower on both sides")
    else:
        way = "raise" if heights[-1] > heights[0] else "lower"
        parts.append(f"higher values {way} the {risk} on the whole, but not steadily")
    # A missing value is named if it makes a third of the predictor's variance.
    if curve.at_gap is not None and 3 * predictor.gap_share * curve.at_gap[0] ** 2 > curve.size**2:
        way = "raises" if curve.at_gap[0] > 0 else "lowers"
        parts.append(f"a missing value {way} {'it' if parts else f'the {risk}'}")
    return "; ".join(parts) or "only its rare values have an effect"


def _leaning(curve: Curve, classes: list[str], targets: list[int]) -> str:
    """The class that each end of a predictor points to."""
    heights = np.zeros((len(curve.values), len(classes)))
    heights[:, targets] = curve.heights
    if not curve.is_discrete:
        up, down = (classes[x(heights[-1] - heights[0])] for x in (np.argmax, np.argmin))
        return f"higher values point to '{up}', and lower ones to '{down}'"
    leanings = heights - heights.mean(axis=0)
    leanings -= leanings.mean(axis=1, keepdims=True)
    return ", and ".join(
        f"'{curve.predictor.text(curve.values[at])}' points to '{classes[leanings[at].argmax()]}'"
        for at in np.argsort(-leanings.max(axis=1), kind="stable")[:2]
    )
