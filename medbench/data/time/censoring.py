"""Censoring that a study would ignore, and predictors that foretell it."""

import re

import numpy as np

from medbench.core.arrays import Bools, Floats, Ints, row_blocks
from medbench.core.errors import listing
from medbench.core.findings import Finding
from medbench.core.options import Options
from medbench.core.samples import UNLABELLED, Samples
from medbench.core.times import CENSORED, EVENT, UNKNOWN, Times
from medbench.data.checks.outcomes import DEATH_EVENT, follow_up_times, is_time_of
from medbench.data.checks.profile import Profile, examined_rows, words
from medbench.data.checks.resemblance import ranked
from medbench.data.columns.positive import likelier_positive, obvious_positive
from medbench.data.dataset import Dataset
from medbench.data.remedies import Remedy, drop_or_keep, spec_line, stop
from medbench.data.source import NO_TIME
from medbench.data.time.ends import follow_up_ends
from medbench.data.time.follow_up import MIN_AT_HORIZON, unit_of

COMPETING_CODE = "competing"
# Under the first headers a yes means no event. Under the second tables differ, and a no is the
# event if its median time is under this share of the other's.
_SOONER = 0.8
_SURVIVORS = re.compile(r"\b(?:censored|cnsr|alive|living|survived|survivor)\b")
_EITHER = re.compile(r"\b(?:cens|censor|censoring|vital|free)\b")
_CENSORING = re.compile(
    r"\b(?:cens\w*|alive|living|surviv\w+|lost|ltfu|withdr\w+|moved|emigrat\w+|ongoing|none|no"
    r"|free|remission|stable|well|healthy|ned|awd|complete\w*|end)\b"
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
    statuses = _soonest_first(time, y)
    event = _likely_event(profile, classes, positive, statuses)
    if len(statuses) < 2 or event not in statuses:
        return []
    if (early := np.mean(time[y != event] < np.quantile(time[y == event], _MOST_EVENTS))) <= _EARLY:
        return []
    keys: Options = {"time": value, "horizon": _usual_horizon(unit, time, y == event)}
    if positive is None or _may_mark_survivors(profile):
        keys["positive"] = classes[event]
    if competing := _likely_competing(profile, classes, statuses, event):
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


def doubted_statuses(profile: Profile, dataset: Dataset) -> list[Finding]:
    """Under a stated follow-up, stops if survivors are the event, and doubts censored deaths."""
    keys, times = dataset.follow_up, dataset.outcome.times
    assert keys is not None and times is not None
    known = profile.y != UNLABELLED
    statuses = _soonest_first(times.time[profile.rows][known], profile.y[known])
    if (event := _likely_event(profile, keys.statuses, keys.event, statuses)) != keys.event:
        cause = f"By its header, '{profile.roles.of['label']}' may mark those without the event."
        either = (
            Remedy({"positive": keys.statuses[x]}, "if that is the event")
            for x in (event, keys.event)
        )
        return [stop("positive", cause, *either)]
    if keys.competing or not (
        competing := _likely_competing(profile, keys.statuses, statuses, event)
    ):
        return []
    if isinstance(competing, dict):
        what = f"A death (in '{competing['column']}')"
    else:
        what = f"The status {listing([f'{x!r}' for x in competing])}"
    cause = f"{what} counts as censored, as if the event could still follow."
    message = (
        f"{cause} If it cannot, the risks are too high: add `{spec_line('competing', competing)}`."
    )
    return [Finding(COMPETING_CODE, message, "caveat", {"competing": competing}, cause)]


def _soonest_first(time: Floats, y: Ints) -> dict[int, float]:
    """Each status's median time, from the one that ends follow-up soonest."""
    medians = {code: float(np.median(time[y == code])) for code in np.unique(y).tolist()}
    return dict(sorted(medians.items(), key=lambda item: item[1]))


def _may_mark_survivors(profile: Profile) -> bool:
    label = words(profile.roles.of["label"])
    return profile.source.positive is None and bool(
        _SURVIVORS.search(label) or _EITHER.search(label)
    )


def _likely_event(
    profile: Profile, classes: tuple[str, ...], positive: int | None, statuses: dict[int, float]
) -> int:
    """The event, by the spec or by names. Failing those, it is the status that comes soonest."""
    if (yes := obvious_positive(classes)) is not None and _may_mark_survivors(profile):
        no_is_sooner = statuses.get(1 - yes, np.inf) < _SOONER * statuses.get(yes, 0)
        return (
            1 - yes if no_is_sooner or _SURVIVORS.search(words(profile.roles.of["label"])) else yes
        )
    guesses = positive, likelier_positive(classes), 1 if classes == ("0", "1", "2") else None
    return next((x for x in (*guesses, *statuses) if x is not None), 0)


def _likely_competing(
    profile: Profile, classes: tuple[str, ...], statuses: dict[int, float], event: int
) -> tuple[str, ...] | dict[str, str]:
    """The other endings whose names are not those of censoring, or else a column of deaths."""
    others = [classes[x] for x in statuses if x != event]
    endings = [x for x in others if not _CENSORING.search(words(x))]
    # If no name says so, the latest is taken for the censoring.
    return tuple(endings[:-1] if endings == others else endings) or _death(profile, event)


def _death(profile: Profile, event: int) -> dict[str, str]:
    """A yes/no column of deaths, if some patients died without the event."""
    label = profile.roles.of["label"]
    for column in () if DEATH_EVENT.search(words(label)) else profile.columns:
        if len(column.distinct) == 2 and DEATH_EVENT.search(words(column.name)):
            yes = likelier_positive(tuple(column.texts))
            if yes is not None and ((column.codes == yes) & (profile.y != event)).any():
                return {"column": column.name}
    return {}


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
