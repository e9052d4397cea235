"""The verdict's answer to "did it hold up?": development's figures beside validation's."""

from collections.abc import Iterator
from math import hypot, isnan, nan
from statistics import median

from medbench.analysis.cells import CellResult
from medbench.analysis.cohorts import CohortResult
from medbench.analysis.verdicts import chance_level, runs_the_other_way
from medbench.records.run import Performance
from medbench.report.blocks import Line
from medbench.report.cohort_words import named, scheme_name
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
    defined = {name: x for name, x in estimates.items() if not isnan(x.value)}
    return Performance(
        estimates={name: (float(x.value), x.lo, x.hi) for name, x in defined.items()},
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
    value, low, high = performance.estimates.get(measure, (nan, nan, nan))
    return Estimate(value, lo=low, hi=high)


def development_of(cohort: CohortResult) -> Performance | None:
    """The figures that a validation's main model had in development."""
    if (earlier := cohort.internal) is None:
        return cohort.record.frozen.development if cohort.record.frozen else None
    cell = earlier.cells[cohort.cells.index(cohort.main)]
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
    cell = cohort.main
    measure = cohort.metric if cohort.metric in earlier.estimates else "auc"
    name = metric_name(measure)
    before, after = estimate_in(earlier, measure), cell.estimate(measure)
    if isnan((gap := difference(before, after)).lo):
        yield Line("Held up", f"Not known: the two cohorts have no {name} to compare.")
        return
    doubt = _doubt(before, after, chance_level(cohort, measure), serious_faults(cell))
    if doubt.startswith("No.") and runs_the_other_way(cohort, cell):
        doubt = "No. The model fails to transfer: it is worse than chance here."
    yield Line("Held up", doubt or _reassurance(gap), warns=bool(doubt))
    who = f"{named(cell)}, which led in development," if len(cohort.cells) > 1 else "It"
    figures = (
        f"{who} had {name} {in_prose(measure, before)} in {earlier.scheme}, and has"
        f" {in_prose(measure, after)} here: {change(measure, gap)}."
    )
    yield Line("Held up", figures)


def _doubt(before: Estimate, after: Estimate, chance: float | None, faults: list[str]) -> str:
    """The answer if it is a warning, and otherwise nothing."""
    gap, risks = difference(before, after), f"its risks are {in_words(faults)}"
    also = f", and {risks}" if faults else ""
    if chance is not None and not before.lo > chance:
        return f"There was little to hold: it did not clearly beat chance in development{also}."
    is_lost = chance is not None and not after.lo > chance
    if gap.hi < 0 and is_lost:
        return f"No. The model fails to transfer: it no longer clearly beats chance{also}."
    if gap.hi < 0 and gap.value <= -MARGIN:
        return f"No. The model does clearly worse here{also}."
    if is_lost:
        doubt = f"It does not clearly beat chance here{also}, but the fall could be chance too."
        return f"In doubt. {doubt}"
    if gap.value <= -MARGIN:
        points = percent(-gap.value)
        return f"In doubt. It fell by {points} points, which could still be chance{also}."
    if faults:
        return f"Partly. Its power to tell patients apart {_fall(gap)}, but {risks}."
    return ""


def _fall(gap: Estimate) -> str:
    return "fell only slightly" if gap.hi < 0 else "has not clearly fallen"


def _reassurance(gap: Estimate) -> str:
    if gap.lo > -MARGIN:
        how = "nearly as well" if gap.hi < 0 else "better" if gap.lo > 0 else "about as well"
        return f"Yes. It does {how} here."
    word = "Probably" if gap.value > -MARGIN / 2 else "Unclear"
    return f"{word}. It {_fall(gap)}, but a fall of {percent(-gap.lo)} points is not ruled out."
