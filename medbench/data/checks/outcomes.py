"""Follow-up times and other events, which are known only once the outcome is.

The data cannot tell these from strong predictors, so a name must say so, and the data must agree.
"""

import re

import numpy as np

from medbench.core.findings import Finding
from medbench.data.checks.label_copies import association, crosstab, giveaway_stop
from medbench.data.checks.profile import Column, Profile, words

_UNIT = "times?|days?|weeks?|months?|mos?|years?|yrs?|duration|length|period"
_DEATH = (
    r"\w*(?:death|dead)|dth|died|deceased|expired?|"
    "mortality|survived|alive|vital|censor(?:ed|ing)?|cens"
)
_ENDPOINT = "os|pfs|dfs|rfs|dss|efs|dmfs|surv(?:ival)?"
_EVENT = "events?|recur(?:red|rence)?|relapsed?|rel|progress(?:ed|ion)|outcome"
_FOLLOW_UP = "follow(?:ed|up)?|fu|fup|lastcontact"
_SUBJECT = f"(?:{_DEATH}|{_ENDPOINT}|{_EVENT}|{_FOLLOW_UP})"

# These are matched against a header's words, with a space between them.
_TIME = re.compile(
    rf"\b(?:{_UNIT}) ?(?:(?:to|of|until|last|overall) ?)*{_SUBJECT}\b"
    rf"|\b{_SUBJECT} ?(?:(?:up|free|survival|status|in) )*(?:{_UNIT})\b"
    rf"|^(?:overall )?(?:{_ENDPOINT}|follow ?up|fu|lenfol)$| free survival$"
)
_MAYBE_TIME = re.compile(r"^(?:(?!pro|pt|op|or|bed|run|day)[a-z]{2,3}time|(?:[a-z] ?)?time)$")
_BARE_UNIT = re.compile(r"^(?:days|weeks|months|tte|ttp|ttr)$")
_TIME_TO = re.compile(r"^(?:time|days|months|tt) ?(?:to )?(.+)$|^(.+?) ?time$")
_DEATH_EVENT = re.compile(rf"\b(?:{_DEATH})\b|\b(?:{_ENDPOINT}) (?:status|event)\b")
_OTHER_EVENT = re.compile(rf"\b(?:{_EVENT})\b|^(?:{_ENDPOINT}|(?:f|fu)?stat(?:us)?|delta)$")
_BEFOREHAND = re.compile(
    r"\b(?:prior|prev\w*|past|hist\w*|hx|famil\w+|fam|baseline|mother|father|parent\w*|spouse"
    r"|child\w*|pred\w*|prob\w*|risk|score|expected|adverse|life)\b"
)
# The columns that Stata's `stset` adds. R puts an X before them.
_STSET = re.compile(r"X?_(?:t0?|d|st|origin)")
# The association with the label, in standard errors: under a clear header, and under any other.
_Z_IF_CLEAR, _Z = 1.5, 2.5
# An event has few values. A time has several, and more under a vague header.
_MAX_EVENT_VALUES, _MIN_TIMES, _MIN_TIMES_IF_VAGUE = 5, 8, 15


def outcomes(profile: Profile) -> list[Finding]:
    if profile.wide:
        # Genes have names such as OS9 and FUS.
        columns = [x for x in profile.columns if not re.fullmatch(r"[A-Z]+\d\w*", x.name)]
    else:
        columns = profile.columns
    headers = {x.name: " ".join(words(x.name)) for x in columns}
    columns = [x for x in columns if not _BEFOREHAND.search(headers[x.name])]
    label = " ".join(words(profile.roles.of["label"]))
    timed = {_timed_event(header) for header in headers.values()}
    # Where the label has its own time, so may other events: TIMEMI beside MI.
    events = {label, *(headers[x.name] for x in columns if len(x.distinct) == 2)}
    events = events & timed if label in timed else set()
    stset = [x for x in profile.columns if _STSET.fullmatch(x.name)]
    stops = [giveaway_stop(x.name, "is from Stata's stset") for x in stset if x.feature is not None]
    # The time that `stset` was given has the order of `_t`, whatever its name.
    orders = {x.codes.tobytes() for x in stset if x.name.endswith("_t")}
    times = [x for x in columns if orders and x.codes.tobytes() in orders]
    times += [x for x in columns if _is_time(x, headers[x.name], events, profile)]
    stops += [
        giveaway_stop(x.name, "looks like a follow-up time") for x in times if x.feature is not None
    ]
    for column in columns:
        header = headers[column.name]
        named = (
            _DEATH_EVENT.search(header)
            or header in events
            or (times and _OTHER_EVENT.search(header))
        )
        is_event = (
            named and column.feature is not None and len(column.distinct) <= _MAX_EVENT_VALUES
        )
        if is_event and association(crosstab(column.codes, profile.y)) > _Z:
            stops.append(giveaway_stop(column.name, "looks like another outcome"))
    return stops


def _timed_event(header: str) -> str | None:
    match = _TIME_TO.match(header)
    return (match[1] or match[2]) if match else None


def _is_time(column: Column, header: str, events: set[str], profile: Profile) -> bool:
    if column.levels is not None or len(column.distinct) < _MIN_TIMES:
        return False
    label = " ".join(words(profile.roles.of["label"]))
    is_event = _DEATH_EVENT.search(label) or _OTHER_EVENT.search(label)
    vague = _MAYBE_TIME.search(header) or (is_event and _BARE_UNIT.search(header))
    if _TIME.search(header) or _timed_event(header) in events:
        needed = _Z_IF_CLEAR
    elif vague and len(column.distinct) >= _MIN_TIMES_IF_VAGUE and column.distinct[0] >= 0:
        needed = _Z
    else:
        return False
    quartiles = np.searchsorted(np.nanquantile(column.values, [0.25, 0.5, 0.75]), column.values)
    return (
        association(crosstab(np.where(np.isnan(column.values), 4, quartiles), profile.y)) > needed
    )
