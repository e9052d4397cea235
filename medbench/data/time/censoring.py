"""Censoring that a study would ignore, and predictors that foretell it."""

import numpy as np

from medbench.core.arrays import Bools, Floats, Ints, row_blocks
from medbench.core.findings import Finding
from medbench.core.options import Options
from medbench.core.samples import UNLABELLED, Samples
from medbench.core.times import CENSORED, EVENT, UNKNOWN, Times
from medbench.data.checks.outcomes import follow_up_times, is_time_of
from medbench.data.checks.profile import Profile, examined_rows, words
from medbench.data.checks.resemblance import ranked
from medbench.data.dataset import Dataset
from medbench.data.remedies import drop_or_keep, spec_line, stop
from medbench.data.source import NO_TIME
from medbench.data.time.ends import follow_up_ends
from medbench.data.time.follow_up import MIN_AT_HORIZON, unit_of
from medbench.data.time.statuses import (
    likely_competing,
    likely_event,
    may_mark_survivors,
    soonest_first,
)

# Censoring matters once this share of those without the event end before this share of the events.
_EARLY, _MOST_EVENTS = 0.1, 0.75
# Usual horizons, up to five years, and the longest follow-up that suggests each unit.
_HORIZONS = {
    "years": (30, (1, 2, 3, 5)),
    "months": (600, (1, 3, 6, 12, 24, 36, 60)),
    "weeks": (0, (4, 12, 26, 52, 104, 260)),
    "days": (np.inf, (7, 30, 90, 180, 365, 730, 1096, 1826)),
}
# At a proposed horizon, this share must be uncensored, and this share of the events have occurred.
_UNCENSORED, _OF_EVENTS = 0.4, 0.15
# A predictor stops if censoring alone moves its AUC this far, by this many standard errors.
_SPURIOUS_AUC, _CLEAR, _MAX_LEVELS = 0.05, 4.5, 10


def ignored_censoring(
    profile: Profile, classes: tuple[str, ...], positive: int | None
) -> list[Finding]:
    """Stops at a follow-up time that many patients without the event did not see out."""
    if profile.source.time is not None:
        return []
    value: object
    ends, time = follow_up_ends(profile, classes)
    # One column serves, unless it is one of a pair of counts such as `days_to_death`.
    if (candidates := follow_up_times(profile)) and ("from" in ends or not ends):
        column = max(candidates, key=lambda x: is_time_of(x.name, profile.roles.of["label"]))
        value, time, name, unit = column.name, column.values, column.name, unit_of(column.name)
    elif ends:
        value, name, unit = ends, ends["to"], "days" if "from" in ends else unit_of(ends["to"])
    else:
        return []
    known = (profile.y != UNLABELLED) & (time >= 0)
    time, y = time[known], profile.y[known]
    statuses = soonest_first(time, y)
    event = likely_event(profile, classes, positive, statuses)
    if len(statuses) < 2 or event not in statuses:
        return []
    if (early := np.mean(time[y != event] < np.quantile(time[y == event], _MOST_EVENTS))) <= _EARLY:
        return []
    keys: Options = {"time": value, "horizon": _usual_horizon(unit, time, y == event)}
    if positive is None or may_mark_survivors(profile):
        keys["positive"] = classes[event]
    if competing := likely_competing(profile, classes, statuses, event):
        keys["competing"] = competing
    cause = (
        f"By '{name}', {early:.0%} of the patients without the event were censored while a"
        " quarter of the events were still to come, so their outcome is not known."
    )
    message = [
        f"{cause} Add these lines to the dataset, for the risk by a time of your choice:",
        *(f"  {spec_line(key, value)}" for key, value in keys.items()),
        f"or, if every outcome is known, `time: {NO_TIME}`.",
    ]
    return [Finding("censoring", "\n".join(message), "stop", keys, cause)]


def censored_class(profile: Profile, classes: tuple[str, ...]) -> list[Finding]:
    """A caveat where "censored" is a class, and no time says for how long."""
    return [
        Finding(
            "censored_class",
            f"'{name}' is taken for a known outcome. If those patients were followed for different"
            " lengths of time, the risks are wrong: give `time` and `horizon`.",
            "caveat",
        )
        for name in classes
        if profile.source.time is None and words(name) == "censored"
    ]


def _usual_horizon(unit: str, time: Floats, is_event: Bools) -> float:
    """The longest usual horizon that the follow-up supports, or else the median event time."""
    unit = unit or next(x for x, (most, _) in _HORIZONS.items() if time.max() <= most)
    times = Times(time, np.where(is_event, EVENT, CENSORED), 0)
    for horizon in reversed(_HORIZONS[unit][1]):
        is_followed = np.count_nonzero(time >= horizon) >= 2 * MIN_AT_HORIZON
        is_followed &= times.uncensored_until(np.array([horizon]))[0] >= _UNCENSORED
        if is_followed and np.mean(time[is_event] <= horizon) >= _OF_EVENTS:
            return horizon
    median = float(f"{np.median(time[is_event]):.2g}")
    return int(median) if median.is_integer() else median


def foretold_censoring(dataset: Dataset, keep: frozenset[str]) -> list[Finding]:
    """Stops at each predictor that tells who is censored, in the training or in the test rows."""
    if (times := dataset.outcome.times) is None or dataset.samples.columns.image_shape:
        return []
    known, held = times.status != UNKNOWN, dataset.held_out
    spurious: dict[str, float] = {}
    for side in (known,) if held is None else (known & held, known & ~held):
        rows = np.flatnonzero(side)[examined_rows(int(side.sum()))]
        spurious |= _spurious_aucs(dataset.samples.take(rows), times.take(rows))
    return [
        stop(
            "foretold_censoring",
            f"Column '{name}' foretells who is censored before the horizon, as a year of entry"
            f" does. That alone moves its AUC by about {100 * shift:.0f} points.",
            *drop_or_keep(name, "to accept that bias"),
            detail="A shorter `horizon`, which nearly everyone reaches, would serve too.",
        )
        for name, shift in spurious.items()
        if name not in keep
    ]


def _spurious_aucs(data: Samples, times: Times) -> dict[str, float]:
    """How far censoring moves each column's AUC, for those where it clearly does.

    Each patient who is lost shifts the mean rank of those who remain. The controls feel every
    such shift, and a case only those before its event.
    """
    order = np.argsort(times.time, kind="stable")
    lost = np.flatnonzero(times.is_lost[order])
    if not len(lost) or not times.has_event.any():
        return {}
    risks = times.incidence(np.append(times.time[order][lost], times.horizon))
    n_left = len(order) - lost
    shares, found = risks[:-1] / risks[-1] / n_left, {}
    X, owners = _with_levels_apart(data)
    for block in row_blocks(X.shape[1], len(X)):
        ranks = ranked(X[order, block])
        means = ranks[::-1].cumsum(axis=0)[::-1][lost] / n_left[:, None]
        shifts = np.abs(shares @ (ranks[lost] - means))
        errors = ranks.std(axis=0) * np.sqrt(shares @ shares)
        for at in np.flatnonzero((shifts > _SPURIOUS_AUC) & (shifts > _CLEAR * errors)):
            found[str(data.columns.names[owners[block][at]])] = float(shifts[at])
    return found


def _with_levels_apart(data: Samples) -> tuple[Floats, Ints]:
    """The numbers, and a column for each common level; and the feature that each comes from."""
    owners = np.flatnonzero(~data.columns.categorical).tolist()
    parts = [data.X[:, owners]]
    for index in data.columns.levels:
        codes, counts = np.unique(data.X[:, index], return_counts=True)
        parts.append(data.X[:, index, None] == codes[np.argsort(-counts)[:_MAX_LEVELS]])
        owners += [index] * parts[-1].shape[1]
    return np.hstack(parts), np.array(owners)
