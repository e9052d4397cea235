"""Finds a follow-up that a table gives as two dates, such as surgery and last seen."""

import re
from contextlib import suppress

import numpy as np

from medbench.core.arrays import Floats
from medbench.core.errors import DataError
from medbench.data.checks.outcomes import names_an_event
from medbench.data.checks.profile import Profile, words
from medbench.data.columns.diagnosis import diagnose
from medbench.data.time.moments import moments

_END = re.compile(r"\b(?:last ?(?:seen|contact|visit|known|news)|follow\w*|fup?|censor\w*|exit)")
_BIRTH = re.compile(r"birth|\bborn\b|\bdob\b")
_MAX_STARTS = 6


def dated_follow_up(profile: Profile, classes: tuple[str, ...]) -> tuple[dict[str, str], Floats]:
    """The `from` and `to` of an event's follow-up, and the examined rows' days. Both may be empty.

    The end is known by its header. The start is the latest date that always comes before it.
    """
    texts = [x for x in profile.columns if x.levels and not x.gaps.any()]
    ends = [x for x in texts if _END.search(words(x.name)) and diagnose(x.texts[:20]) == "dates"]
    found = []
    if ends and any(map(names_an_event, (profile.roles.of["label"], *classes))):
        dates = [x.name for x in texts if x not in ends and diagnose(x.texts[:20]) == "dates"]
        starts = [x for x in dates if not (_BIRTH.search(words(x)) or names_an_event(x))]
        for name in starts[:_MAX_STARTS]:
            with suppress(DataError):
                (start, end), _ = moments(profile.table, name, ends[0].name)
                if (end >= start).all():
                    found.append(({"from": name, "to": ends[0].name}, (end - start)[profile.rows]))
    return min(found, key=lambda pair: pair[1].mean(), default=({}, np.empty(0)))
