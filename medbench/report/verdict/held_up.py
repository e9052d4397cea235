"""The verdict's answer to "did it hold up?": development's figures beside validation's."""

from collections.abc import Iterator
from math import hypot, isnan
from statistics import median

from medbench.analysis.cells import CellResult
from medbench.analysis.cohorts import CohortResult
from medbench.analysis.verdicts import chance_level
from medbench.records.run import Performance
from medbench.report.blocks import Line
from medbench.report.cohort_words import main_cell, scheme_name
from medbench.report.verdict.calibration import serious_faults
from medbench.report.wording import change, in_prose, in_words, metric_name, percent
from medbench.stats.evaluation import Estimate
from medbench.stats.measures import measures_for

# A fall of this much matters. It is a convention, and the report says so.
MARGIN = 0.05
# Fits' cut-offs that differ by under this share are given as one.
_STEADY = 0.05
_NO_FIGURES = (
    "Not known: the model holds no figure from its development. Run its spec, and then `fit` again."
)


def performance_of(cohort: CohortResult, cell: CellResult) -> Performance:
    estimates = {name: cell.estimate(name) for name in measures_for(cohort.design.truth)}
    return Performance(
        estimates={
            name: (float(x.value), x.lo, x.hi)
            for name, x in estimates.items()
            if not isnan(x.value)
        },
        n_patients=cohort.design.n_patients,
        n_events=cohort.design.n_events,
        scheme=scheme_name(cohort),
        cut_off=cut_off_text(cell),
        has_forced_mean=cell.has_forced_mean,
    )


def cut_off_text(cell: CellResult) -> str:
    """The cut-off as a number. Where each fit has its own, it is their median and range."""
    stated = cell.cell.model.step.options.get("cut")
    own = (x.chosen.get("cut", stated) if isnan(x.cut_off) else x.cut_off for x in cell.fits)
    if not (cuts := sorted(x for x in own if isinstance(x, int | float))):
        return ""
    middle, low, high = (
        f"{100 * x:.{1 if x >= 0.01 else 2}f}%" if cell.has_probabilities else f"{x:.4g}"
        for x in (median(cuts), cuts[0], cuts[-1])
    )
    is_steady = cell.has_probabilities and cuts[-1] - cuts[0] < _STEADY * cuts[0]
    return middle if low == high or is_steady else f"{middle} (range {low} to {high})"


def estimate_in(performance: Performance, measure: str) -> Estimate:
    if measure not in performance.estimates:
        return Estimate()
    value, low, high = performance.estimates[measure]
    return Estimate(value, lo=low, hi=high)


def development_of(cohort: CohortResult) -> Performance | None:
    """The figures that a validation's main model had in development."""
    if (earlier := cohort.internal) is None:
        return cohort.record.frozen.development if cohort.record.frozen else None
    cell = earlier.cells[cohort.cells.index(main_cell(cohort))]
    return performance_of(earlier, cell) if cell in earlier.ranked else None


def difference(before: Estimate, after: Estimate) -> Estimate:
    """The change between independent estimates, from their own limits (Zou and Donner 2008)."""
    value = after.value - before.value
    down = hypot(after.value - after.lo, before.hi - before.value)
    up = hypot(after.hi - after.value, before.value - before.lo)
    return Estimate(value, lo=value - down, hi=value + up)


def held_up(cohort: CohortResult) -> Iterator[Line]:
    if (earlier := development_of(cohort)) is None:
        if cohort.record.frozen is not None:
            yield Line("Held up", _NO_FIGURES)
        return
    if cohort.design.truth.n_present < len(cohort.outcome.classes):
        yield Line("Held up", "Not known: a class is missing here, so the figures do not compare.")
        return
    cell = main_cell(cohort)
    measure = cohort.metric if cohort.metric in earlier.estimates else "auc"
    before, after = estimate_in(earlier, measure), cell.estimate(measure)
    if isnan((gap := difference(before, after)).lo):
        yield Line(
            "Held up", f"Not known: the two cohorts have no {metric_name(measure)} to compare."
        )
        return
    answer, warns = _answer(before, after, chance_level(cohort, measure), serious_faults(cell))
    yield Line("Held up", answer, warns)
    who = f"{cell.label}, which led in development," if len(cohort.cells) > 1 else "It"
    figures = (
        f"{who} had {metric_name(measure)} {in_prose(measure, before)} in {earlier.scheme}, and has"
        f" {in_prose(measure, after)} here: {change(measure, gap)}."
    )
    yield Line("Held up", figures)


def _answer(
    before: Estimate, after: Estimate, chance: float | None, faults: list[str]
) -> tuple[str, bool]:
    """The answer in words, and whether it is a warning."""
    gap, risks = difference(before, after), f"its risks are {in_words(faults)}"
    also = f", and {risks}" if faults else ""
    if chance is not None and not before.lo > chance:
        return (
            f"There was little to hold: it did not clearly beat chance in development{also}.",
            True,
        )
    is_lost = chance is not None and not after.lo > chance
    if gap.hi < 0 and is_lost:
        return f"No. The model fails to transfer: it no longer clearly beats chance{also}.", True
    if gap.hi < 0 and gap.value <= -MARGIN:
        return f"No. The model does clearly worse here{also}.", True
    if is_lost:
        doubt = f"It does not clearly beat chance here{also}, but the fall could be chance too."
        return f"In doubt. {doubt}", True
    if gap.value <= -MARGIN:
        fall = f"It fell by {percent(-gap.value)} points, which could still be chance{also}."
        return f"In doubt. {fall}", True
    fall = "fell only slightly" if gap.hi < 0 else "has not clearly fallen"
    if faults:
        return f"Partly. Its power to tell patients apart {fall}, but {risks}.", True
    if gap.lo > -MARGIN:
        how = "nearly as well" if gap.hi < 0 else "better" if gap.lo > 0 else "about as well"
        return f"Yes. It does {how} here.", False
    word = "Probably" if gap.value > -MARGIN / 2 else "Unclear"
    return f"{word}. It {fall}, but a fall of {percent(-gap.lo)} points is not ruled out.", False
