"""A fitted pipeline's decision as one number, where it is one."""

from math import nan

from medbench.engine.pipeline import Pipeline
from medbench.stats.aggregation import Merge
from medbench.stats.balancing import Decision


def risk_cut_off(decision: Decision | Merge, code: int) -> float:
    """The risk from which this one of two classes is called, in the model's class codes."""
    if decision.cut is not None:
        return decision.cut[1] if decision.cut[0] == code else 1 - decision.cut[1]
    if (balance := decision.balance) is None:
        return 0.5
    lead = balance.weights[1 - code] + balance.offsets[1 - code] - balance.offsets[code]
    return float(lead / balance.weights.sum())


def cut_off(pipeline: Pipeline, positive: int | None) -> float:
    """The reported score from which the dataset's positive class is called; else NaN."""
    decision, codes = pipeline.merge or pipeline.decision, pipeline.numbering.dataset_codes.tolist()
    if positive not in codes:
        return nan
    if len(codes) == 2 and pipeline.reports_risks:
        return risk_cut_off(decision, codes.index(positive))
    return decision.cut[1] if decision.cut and codes[decision.cut[0]] == positive else nan
