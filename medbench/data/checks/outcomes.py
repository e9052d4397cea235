"""Follow-up times and other events, which are known only once the outcome is.

The data cannot tell these from strong predictors, so a name must say so.
"""

import re

import numpy as np

from medbench.core.arrays import Ints
from medbench.core.findings import Finding
from medbench.data.checks.giveaways import association, crosstab, giveaway_stop
from medbench.data.checks.profile import Column, Profile, words

_UNIT = "times?|days?|weeks?|months?|mos?|years?|yrs?|duration|length|period"
_DEATH = (
    r"\w*(?:death|dead)|dth|died|deceased|expired?|"
    "mortality|survived|alive|vital|censor(?:ed|ing)?|cens|cnsr"
)
_ENDPOINT = "os|pfs|dfs|rfs|dss|efs|dmfs|surv(?:ival)?"
_EVENT = "events?|recur(?:red|rence)?|relapsed?|rel|progress(?:ed|ion)|outcome"
_FOLLOW_UP = "follow(?:ed|up)?|fu|fup|lastcontact"
_SUBJECT = f"(?:{_DEATH}|{_ENDPOINT}|{_EVENT}|{_FOLLOW_UP})"

# These are searched for in a header's `words`.
TIME_HEADER = re.compile(
    rf"\b(?:{_UNIT}) ?(?:(?:to|of|until|last|overall) ?)*{_SUBJECT}\b"
    rf"|\b{_SUBJECT} ?(?:(?:up|free|survival|status|in) )*(?:{_UNIT})\b"
    rf"|^(?:overall )?(?:{_ENDPOINT}|follow ?up|fu|lenfol)$| free survival$"
)
_MAYBE_TIME = re.compile(r"^(?:(?!pro|pt|op|or|bed|run|day)[a-z]{2,3}time|(?:[a-z] ?)?time)$")
_BARE_UNIT = re.compile(r"^(?:days|weeks|months|tte|ttp|ttr)$")
_TIME_TO = re.compile(r"^(?:time|days|months|tt) ?(?:to )?(.+)$|^(.+?) ?time$")
DEATH_EVENT = re.compile(rf"\b(?:{_DEATH})\b|\b(?:{_ENDPOINT}) (?:status|event)\b")
_OTHER_EVENT = re.compile(rf"\b(?:{_EVENT})\b|^(?:{_ENDPOINT}|(?:f|fu)?stat(?:us)?|delta)$")
_DEAD = re.compile(r"\b(?:death|dead|died|deceased|expired?|mortality)\b")
# A level of the dead has this many rows, and over this share of them in one class.
_MIN_DEAD, _PURE = 10, 0.95
_BEFOREHAND = re.compile(
    r"\b(?:prior|prev\w*|past|hist\w*|hx|famil\w+|fam|baseline|mother|father|parent\w*|spouse"
    r"|child\w*|pred\w*|prob\w*|risk|score|expected|adverse|life)\b"
)
# Genes have names such as OS9 and FUS1.
_GENE = re.compile(r"[A-Z]+\d\w*")
# The columns that Stata's `stset` adds. R puts an X before them.
_STSET = re.compile(r"X?_(?:t0?|d|st|origin)")
# The association with the label, in standard errors.
_Z = 2.5
# An event has few values. A time has several, and more under a vague header.
_MAX_EVENT_VALUES, _MIN_TIMES, _MIN_TIMES_IF_VAGUE = 5, 8, 15


def _candidates(profile: Profile) -> tuple[dict[Column, str], set[str]]:
    """The columns that may come later, with their headers; and the events that have a time."""
    columns = [x for x in profile.columns if not (profile.wide and _GENE.fullmatch(x.name))]
    headers = {x: y for x in columns if not _BEFOREHAND.search(y := words(x.name))}
    label = words(profile.roles.of["label"])
    timed = set(map(_timed_event, headers.values()))
    # Where the label has its own time, so may other events: TIMEMI beside MI.
    events = {label, *(header for x, header in headers.items() if len(x.distinct) == 2)}
    return headers, events & timed if label in timed else set()


def follow_up_times(profile: Profile) -> list[Column]:
    headers, events = _candidates(profile)
    # The time that `stset` was given has the order of `_t`, whatever its name.
    orders = {x.codes.tobytes() for x in profile.columns if x.name in ("_t", "X_t")}
    times = [x for x in headers if orders and x.codes.tobytes() in orders]
    return times + [x for x, header in headers.items() if _is_time(x, header, events, profile)]


def names_an_event(name: str) -> bool:
    return bool(DEATH_EVENT.search(words(name)) or _OTHER_EVENT.search(words(name)))


def is_time_of(name: str, label: str) -> bool:
    """Whether the two headers share a stem, as `ptime` and `pstat` do, or `dtime` and `death`."""
    stem = _timed_event(words(name))
    return bool(stem and words(label).startswith(stem))


def outcomes(profile: Profile) -> list[Finding]:
    (headers, events), times = _candidates(profile), follow_up_times(profile)
    stset = [x for x in profile.features if _STSET.fullmatch(x.name)]
    stops = [giveaway_stop(x.name, "is from Stata's stset") for x in stset]
    stops += [
        giveaway_stop(x.name, "looks like a follow-up time") for x in times if x.feature is not None
    ]
    has_time = times or "time" in profile.roles.of
    for column, header in headers.items():
        named = DEATH_EVENT.search(header) or (has_time and _OTHER_EVENT.search(header))
        is_event = (named or header in events) and len(column.distinct) <= _MAX_EVENT_VALUES
        if is_event and column.feature is not None and _goes_with_label(column.codes, profile):
            stops.append(giveaway_stop(column.name, "looks like another outcome"))
        elif column.feature is not None and (level := _level_of_the_dead(column, profile)):
            stops.append(giveaway_stop(column.name, f"says '{level}' for one class alone"))
    return stops


def _level_of_the_dead(column: Column, profile: Profile) -> str | None:
    """A level such as a discharge to "died", where the label is death."""
    if column.levels is None or not _DEAD.search(words(profile.roles.of["label"])):
        return None
    for code, level in enumerate(column.levels):
        if not _DEAD.fullmatch(words(level)):
            continue
        classes, counts = np.unique(profile.y[column.values == code], return_counts=True)
        is_pure = counts.sum() >= _MIN_DEAD and counts.max() > _PURE * counts.sum()
        if is_pure and np.mean(profile.y == classes[counts.argmax()]) < _PURE:
            return level
    return None


def _timed_event(header: str) -> str | None:
    match = _TIME_TO.match(header)
    return (match[1] or match[2]) if match else None


def _is_time(column: Column, header: str, events: set[str], profile: Profile) -> bool:
    """A clear header is enough. Under a vague one, the label's name or its values must agree."""
    if column.levels is not None or len(column.distinct) < _MIN_TIMES:
        return False
    if TIME_HEADER.search(header) or _timed_event(header) in events:
        return True
    label = words(profile.roles.of["label"])
    is_event = names_an_event(label)
    vague = _MAYBE_TIME.search(header) or (is_event and _BARE_UNIT.search(header))
    # ADaM's tables of times to events.
    if (header, label) == ("aval", "cnsr"):
        return True
    if not vague or len(column.distinct) < _MIN_TIMES_IF_VAGUE or column.distinct[0] < 0:
        return False
    if is_time_of(column.name, label) or (header == "time" and is_event and label != "outcome"):
        return True
    quartiles = np.searchsorted(np.nanquantile(column.values, [0.25, 0.5, 0.75]), column.values)
    return _goes_with_label(np.where(column.gaps, 4, quartiles), profile)


def _goes_with_label(codes: Ints, profile: Profile) -> bool:
    return association(crosstab(codes, profile.y)) > _Z
