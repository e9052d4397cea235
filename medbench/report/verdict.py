"""What the figures show, in sentences."""

import numpy as np

from medbench.report.analysis import Analysis, TrialResult
from medbench.report.cells import CellResult
from medbench.report.wording import in_words, metric_name, p_value, percent
from medbench.stats.comparison import LEVEL, permutation_p


def chance_level(trial: TrialResult, metric: str) -> float | None:
    """What always naming one class scores, on the metrics for which that is a fair bar."""
    counts = np.bincount(trial.design.truth)
    if np.count_nonzero(counts) < 2:
        return None
    return {
        # Under leave-one-out the training majority can always be the wrong class.
        "accuracy": max(trial.baseline_accuracy, counts.max() / counts.sum()),
        "balanced_accuracy": 1 / np.count_nonzero(counts),
        "auc": 0.5,
    }.get(metric)


def trial_verdict(trial: TrialResult) -> str:
    if not trial.ranked:
        return ""
    shares, sentences = sorted({cell.cell.labelled for cell in trial.ranked}), []
    for share in shares if len(shares) <= 3 else (shares[0], shares[-1]):
        sentences += _standing(trial, [x for x in trial.ranked if x.cell.labelled == share])
    return " ".join(filter(None, [*sentences, _against_baseline(trial), _against_chance(trial)]))


def _standing(trial: TrialResult, cells: list[CellResult]) -> list[str]:
    leader, estimate = cells[0], cells[0].estimate(trial.metric)
    figure = (
        f"{metric_name(trial.metric)} {percent(estimate.value)}%"
        f" (95% CI {percent(estimate.lo)} to {percent(estimate.hi)})"
    )
    if len(cells) == 1:
        return [f"{leader.label} has {figure}."]
    pairs = [pair for pair in trial.pairs if pair.a is leader and pair.b in cells]
    pairs = [pair for pair in pairs if not trial.is_inverted(pair.b)]
    alike = [pair.b.label for pair in pairs if not pair.p_holm < LEVEL]
    behind = [pair.b.label for pair in pairs if pair.p_holm < LEVEL]
    sentences = [f"{leader.label} leads, with {figure}."]
    if alike:
        sentences.append(f"{in_words(alike)} cannot be told apart from it.")
    if behind:
        sentences.append(f"It beats {in_words(behind)}.")
    return sentences


def _against_baseline(trial: TrialResult) -> str:
    metric = trial.metric if chance_level(trial, trial.metric) else "balanced_accuracy"
    if (level := chance_level(trial, metric)) is None:
        return ""
    weak = [cell.label for cell in trial.ranked if not cell.estimate(metric).lo > level]
    baseline = f"the majority baseline ({metric_name(metric)} {percent(level)}%)"
    if not weak:
        return f"{'All beat' if len(trial.ranked) > 1 else 'It beats'} {baseline}."
    if len(weak) == len(trial.ranked) > 1:
        return f"None clearly beats {baseline}."
    return f"{in_words(weak)} {'does' if len(weak) == 1 else 'do'} not clearly beat {baseline}."


def _against_chance(trial: TrialResult) -> str:
    """The leader was picked as the best of several, so it is set against each shuffle's best."""
    leader = trial.ranked[0]
    if not len(leader.shuffled):
        return ""
    p = permutation_p(trial.merit(leader), np.fmax.reduce([x.shuffled for x in trial.ranked]))
    rival = "the best cell on each of " * (len(trial.ranked) > 1)
    shuffles = f"{len(leader.shuffled)} shuffles of the labels"
    return f"Against {rival}{shuffles}, {leader.label} has {p_value(p)}."


def overall_verdict(analysis: Analysis) -> str:
    if (ranking := analysis.ranking) is None:
        return ""
    test, best = ranking.test, int(ranking.test.mean_ranks.argmin())
    finding = "The cells differ" if test.p < LEVEL else "The ranks could differ by chance"
    return (
        f"Across {ranking.n_datasets} datasets, {ranking.labels[best]} has the best mean rank"
        f" ({test.mean_ranks[best]:.1f} of {len(ranking.labels)}). {finding}"
        f" (Friedman's test, {p_value(test.p)})."
    )
