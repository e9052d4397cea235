"""Which of a label's statuses is the event, and which compete with it."""

import re

import numpy as np

from medbench.core.arrays import Floats, Ints
from medbench.core.errors import listing
from medbench.core.findings import Finding
from medbench.core.samples import UNLABELLED
from medbench.data.checks.outcomes import DEATH_EVENT
from medbench.data.checks.profile import Profile, words
from medbench.data.columns.positive import likelier_positive, obvious_positive
from medbench.data.dataset import Dataset
from medbench.data.remedies import Remedy, spec_line, stop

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


def doubted_statuses(profile: Profile, dataset: Dataset) -> list[Finding]:
    """Under a stated follow-up, stops if survivors are the event, and doubts censored deaths."""
    keys, times = dataset.follow_up, dataset.outcome.times
    assert keys is not None and times is not None
    known = profile.y != UNLABELLED
    statuses = soonest_first(times.time[profile.rows][known], profile.y[known])
    if (event := likely_event(profile, keys.statuses, keys.event, statuses)) != keys.event:
        cause = f"By its header, '{profile.roles.of['label']}' may mark those without the event."
        either = (
            Remedy({"positive": keys.statuses[x]}, "if that is the event")
            for x in (event, keys.event)
        )
        return [stop("positive", cause, *either)]
    competing = () if keys.competing else likely_competing(profile, keys.statuses, statuses, event)
    if not competing:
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


def soonest_first(time: Floats, y: Ints) -> dict[int, float]:
    """Each status's median time, from the one that ends follow-up soonest."""
    medians = {code: float(np.median(time[y == code])) for code in np.unique(y).tolist()}
    return dict(sorted(medians.items(), key=lambda item: item[1]))


def may_mark_survivors(profile: Profile) -> bool:
    label = words(profile.roles.of["label"])
    return profile.source.positive is None and bool(
        _SURVIVORS.search(label) or _EITHER.search(label)
    )


def likely_event(
    profile: Profile, classes: tuple[str, ...], positive: int | None, statuses: dict[int, float]
) -> int:
    """The event, by the spec or by names. Failing those, it is the status that comes soonest."""
    if (yes := obvious_positive(classes)) is not None and may_mark_survivors(profile):
        no_is_sooner = statuses.get(1 - yes, np.inf) < _SOONER * statuses.get(yes, 0)
        yes_survives = _SURVIVORS.search(words(profile.roles.of["label"]))
        return 1 - yes if yes_survives or no_is_sooner else yes
    guesses = positive, likelier_positive(classes), 1 if classes == ("0", "1", "2") else None
    return next((x for x in (*guesses, *statuses) if x is not None), 0)


def likely_competing(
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
