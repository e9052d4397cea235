"""Which class is the finding."""

import re

import numpy as np

from medbench.core.errors import DataError, suggestion
from medbench.core.findings import Finding
from medbench.data.cells.text_values import Coded, fold, recode
from medbench.data.columns.labels import Labels
from medbench.data.remedies import spec_line

_OBVIOUS = {"1": ("0", "-1"), "yes": ("no",), "true": ("false",), "positive": ("negative",)}
_HEALTHY = re.compile(
    r"norm(al[e]?)?|healthy?|well|controls?|ctrl|ctl|con|hc|cn|nc|benign[eo]?|b|neg(ative)?|absen(t|ce)"
    r"|alive|live[sd]?|living|surviv\w+|censored|recovered|discharged|remission|stable|good|low"
    r"|favou?rable|donors?|intact|false|f|n|0|sano?|gesund|nein|正常|良性|健康|阴性|无|否|lành"
)
_ILL = re.compile(
    r"abnormal|malign\w*|m|tumou?rs?|cancer\w*|\w+oma|disease[sd]?|sick|ill|cases?|patients?"
    r"|pos(itive)?|presen(t|ce)|dead|die[sd]?|death|deceased|expired|dod|relapsed?|recurr\w+|events?"
    r"|poor|bad|high|severe|yes|y|true|t"
)
_BARE_CODE = re.compile(r"(?i)(?:class|group|type)?[ _]?(?:[-+]?[\d.]+|[a-z]|i+)")
_NEGATION = re.compile(r"no|non|not|without|never|free|none|không")
_NEGATING_PREFIX = re.compile(r"^(?:non|not|no|un|非|无)")


def obvious_positive(classes: tuple[str, ...]) -> int | None:
    folded = [fold(level).removeprefix("+") for level in classes]
    for code, level in enumerate(folded if len(classes) == 2 else ()):
        if folded[1 - code] in _OBVIOUS.get(level, ()):
            return code
    return None


def positive_code(classes: tuple[str, ...], positive: str | None) -> int | None:
    if positive is None:
        return obvious_positive(classes)
    code = int(recode(Coded(np.array([0]), (positive,), []), classes)[0])
    if code < 0:
        hint = suggestion(positive, classes)
        raise DataError(f"`positive` is '{positive}', which is not a class. {hint}")
    return code


def likelier_positive(classes: tuple[str, ...]) -> int | None:
    """The class whose name says yes, or sounds most like illness, if just one does."""
    if (obvious := obvious_positive(classes)) is not None:
        return obvious
    illness = [_illness(name, "") + (fold(name) == "1" and len(classes) == 1) for name in classes]
    best = max(illness, default=0)
    is_clear = illness.count(best) == 1 and (best > 0 or (len(classes) == 2 and min(illness) < 0))
    return illness.index(best) if is_clear else None


def unstated_positive(labels: Labels) -> list[Finding]:
    """Stops for `positive`, and proposes the name that sounds more like illness, or the rarer."""
    if len(labels.classes) != 2 or obvious_positive(labels.classes) is not None:
        return []
    first, second = labels.classes
    lead = _illness(second, first) - _illness(first, second)
    if not lead and all(map(_BARE_CODE.fullmatch, labels.classes)):
        message = (
            f"The classes are the bare codes '{first}' and '{second}', and sensitivity needs to"
            f" know which is the finding. Add `{spec_line('positive', first)}` or"
            f" `{spec_line('positive', second)}` to the dataset, or give `init` --positive."
        )
        return [Finding("positive", message, "stop")]
    code = int(lead > 0) if lead else int(np.bincount(labels.y + 1)[1:].argmin())
    likelier, other = labels.classes[code], labels.classes[1 - code]
    why = "going by their names" if lead else "since it is rarer"
    cause = f"The positive class is probably '{likelier}' and not '{other}', {why}."
    message = (
        f"{cause} Sensitivity needs to know which. Add `{spec_line('positive', likelier)}` or"
        f" `{spec_line('positive', other)}` to the dataset."
    )
    return [Finding("positive", message, "stop", {"positive": likelier}, cause)]


def _illness(name: str, other: str) -> int:
    """1 for a word of illness, −1 for one of health, and 0 for neither."""
    words = re.findall(r"[^\W_]+", re.sub(r"(?<=[a-z])(?=[A-Z])", " ", name).casefold())
    rest = [word for word in words if not _NEGATION.fullmatch(word)]
    negated = len(rest) < len(words)
    for index, word in enumerate(rest):
        bare = _NEGATING_PREFIX.sub("", word)
        known = _HEALTHY.fullmatch(bare) or _ILL.fullmatch(bare) or bare in other.casefold()
        if bare != word and len(bare) > 1 and known and word not in other.casefold():
            rest[index], negated = bare, True
    # A single letter says something only as the whole name: not the B of "hepatitis B".
    rest = [word for word in rest if len(word) > 1 or len(words) == 1]
    healthy = any(_HEALTHY.fullmatch(word) for word in rest)
    if negated:
        return 1 if healthy else -1
    return -1 if healthy else int(any(_ILL.fullmatch(word) for word in rest))
