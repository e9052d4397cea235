"""The paper's claims, tested on the stand-in."""

from collections.abc import Callable
from functools import partial

from medbench.papers.claim_tests import ClaimResult, all_of, faster, is_above, leads
from medbench.papers.l1l2_elm.shared_runs import (
    DATA,
    PRINTED,
    PROPOSED,
    RIVALS,
    cohort,
    grid,
    methods,
)
from medbench.papers.lab import Lab


def _beats(rivals: tuple[str, ...], metrics: tuple[str, ...], lab: Lab) -> ClaimResult:
    cells, folds = methods(lab), cohort(lab, "folds")
    others = [cells[name] for name in rivals]
    return all_of(leads(folds, cells[PROPOSED], others, metric) for metric in metrics)


def _tests_fastest(lab: Lab) -> ClaimResult:
    cells = methods(lab, "runs")
    return all_of(faster(DATA, cells[PROPOSED], cells[x], time="predict_seconds") for x in RIVALS)


def _trains_slowest(lab: Lab) -> ClaimResult:
    cells = methods(lab)
    return all_of(faster(DATA, cells[name], cells[PROPOSED]) for name in RIVALS)


def _every_fold_is_high(lab: Lab) -> ClaimResult:
    """Judges that every fold is high. One may be low by chance, so only the interval refutes."""
    cell, least = methods(lab)[PROPOSED], PRINTED["least_fold"]
    folds, high = 100 * cell.evaluation.by_split["accuracy"], 100 * cell.estimate("accuracy").hi
    return ClaimResult(
        is_above(least, float(folds.min()), high),
        f"{DATA}: {(folds > least).sum()} of {len(folds)} folds are above {least}%, and the 95%"
        f" interval of the accuracy ends at {high:.1f}%.",
    )


def _printed_setting_is_best(lab: Lab) -> ClaimResult:
    cells = grid(lab)
    # A quick run stops short of the printed width.
    nodes = min(PRINTED["nodes"], max(drawn for _, drawn in cells))
    printed = cells.pop((PRINTED["activation"], nodes))
    return leads(cohort(lab, "nodes"), printed, list(cells.values()))


BEATS_SVM = f"{PROPOSED} is more accurate than the SVM"
CLAIMS: dict[str, Callable[[Lab], ClaimResult]] = {
    f"{PROPOSED} is more accurate than classic ELM": partial(_beats, ("ELM",), ("accuracy",)),
    BEATS_SVM: partial(_beats, ("SVM",), ("accuracy",)),
    f"{PROPOSED} leads in sensitivity and specificity": partial(
        _beats, RIVALS, ("sensitivity", "specificity")
    ),
    f"{PROPOSED} tests fastest": _tests_fastest,
    f"{PROPOSED} trains slowest": _trains_slowest,
    f"Each of ten folds is above {PRINTED['least_fold']}%": _every_fold_is_high,
    f"{PRINTED['activation']} with {PRINTED['nodes']:,} nodes is best": _printed_setting_is_best,
}
