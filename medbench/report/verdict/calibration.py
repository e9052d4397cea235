"""The verdict's lines on whether the risks can be trusted."""

from collections.abc import Iterator
from math import isnan

from medbench.analysis.cells import CellResult
from medbench.analysis.cohorts import CohortResult
from medbench.report.blocks import Line
from medbench.report.cohort_words import named
from medbench.report.wording import in_brackets, in_words
from medbench.stats.evaluation import Estimate

_ASPECTS = {"oe_ratio": "level", "calibration_slope": "spread"}
# What the risks are, where the measure is under 1 and where it is over.
_FAULTS = {"oe_ratio": ("high", "low"), "calibration_slope": ("extreme", "moderate")}
# An interval must lie within this factor of 1 for "about right", and for a fault to be slight.
_ABOUT_RIGHT, _SLIGHT = 5 / 3, 1.25


def _within(estimate: Estimate, factor: float) -> bool:
    return estimate.lo >= 1 / factor and estimate.hi <= factor


def _tested(cell: CellResult) -> dict[str, Estimate]:
    """The measures that are evidence. Fitting itself puts a cross-validated O:E near 1."""
    names = [x for x in _ASPECTS if x != "oe_ratio" or not cell.has_forced_mean]
    return {x: cell.estimate(x) for x in names if not isnan(cell.estimate(x).lo)}


def _faults(cell: CellResult) -> dict[str, str]:
    """For each measure whose interval excludes 1, how the risks are off, such as "too high"."""
    off = {name: x for name, x in _tested(cell).items() if x.hi < 1 or x.lo > 1}
    faults = {name: f"too {_FAULTS[name][x.lo > 1]}" for name, x in off.items()}
    # Across folds, mere noise can have a negative slope.
    if cell.predictions.design.scheme == "test set" and cell.estimate("calibration_slope").hi < 0:
        faults["calibration_slope"] = "in the wrong order"
    return faults


def serious_faults(cell: CellResult) -> list[str]:
    return [how for name, how in _faults(cell).items() if not _within(cell.estimate(name), _SLIGHT)]


def calibration(cohort: CohortResult) -> Iterator[Line]:
    if not (main := cohort.main).has_probabilities:
        yield Line("Calibration", f"{named(main)} gives scores, which are not risks.")
    for cell in dict.fromkeys((main, cohort.ranked[0])):
        if cell.has_probabilities:
            # A second model is only named for its faults.
            whose = "The risks" if main is cohort.ranked[0] else f"The risks of {named(cell)}"
            lines = _of_risks(cell, whose + cohort.by_when)
            yield from (x for x in lines if x.warns or cell is main)


def _of_risks(cell: CellResult, whose: str) -> Iterator[Line]:
    tested, faults = _tested(cell), _faults(cell)
    wrong, right, unknown = list[str](), list[str](), list[str]()
    for name, x in tested.items():
        figures = in_brackets(name, x)
        if name in faults:
            fault = f"{'slightly ' * _within(x, _SLIGHT)}{faults[name]}"
            if name == "oe_ratio" and x.value > 0 and not _within(x, _SLIGHT):
                fault += f" by a factor of {max(x.value, 1 / x.value):.1f}"
            wrong.append(f"{fault} {figures}")
        else:
            (right if _within(x, _ABOUT_RIGHT) else unknown).append(f"{_ASPECTS[name]} {figures}")
    if wrong:
        yield Line("Calibration", f"{whose} are {in_words(wrong)}.", bool(serious_faults(cell)))
    if right:
        start = "They are" if wrong else f"{whose} are"
        yield Line("Calibration", f"{start} about right in {in_words(right)}.")
    if unknown:
        which = "they" if wrong or right else whose.replace("The", "the", 1)
        aspects = f"in {in_words(unknown)}" if len(tested) > 1 else figures
        yield Line("Calibration", f"Unclear whether {which} are right {aspects}.")
