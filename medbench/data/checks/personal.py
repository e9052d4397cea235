"""Names, contact details and free text, which a model would memorise and carry with it."""

import re

import numpy as np

from medbench.core.findings import Finding
from medbench.data.checks.identifiers import names_an_id
from medbench.data.checks.profile import Column, Profile, words
from medbench.data.remedies import drop_or_keep, stop

_WHOSE = "first|last|given|family|middle|full|maiden|nick|patient|pt|subject|participant|doctor"
# These two are searched for in a header's `words`.
_NAME = re.compile(
    rf"\b(?:(?:{_WHOSE})s? ?names?|name ?(?:of )?(?:{_WHOSE})|(?:sur|fore|vor|nach|f|l) ?name"
    r"|initials|pr[eé]nom|apellidos?|họ (?:và )?tên|фио|фамилия|address)\b"
    "|姓名|^(?:name|nom|nombre|street)$"
)
_CONTACT = re.compile(
    r"\b(?:(?:tele|cell)?phone\w*|tel|telefon\w*|mobile|fax|contact|ssn|电话|手机号?|sđt)\b"
)
_EMAIL = re.compile(r"[^@\s]+@[^@\s]+\.\w+")
_PHONE = re.compile(r"(?=(?:\D*\d){9,15}\D*$)(?:\+[\d ().-]+|\(?\d{2,5}\)?(?:[ .-]\d{2,8}){1,4})")
# Distinct values: the fewest to judge, and enough for numbers, or names, with no such header.
_MIN_DISTINCT, _MANY_NUMBERS, _MANY_NAMES = 5, 20, 50
# The digits of a phone number under its header, and the fewest and most without one.
_MIN_DIGITS, _LONG, _LONGEST = 7, 10, 15
# Free text has this many values that occur once, and words in each. Nearly all names look so.
_MIN_SINGLE, _MIN_WORDS, _NEARLY_ALL = 10, 5, 0.95


def personal_details(profile: Profile) -> list[Finding]:
    stops, harm = [], "That is no predictor, and a saved model would carry it."
    for column in profile.features:
        if kind := _kind(column, declared=column.name in profile.roles.categorical):
            cause = f"Column '{column.name}' holds {kind}."
            remedies = drop_or_keep(column.name, "if it really is a predictor")
            stops.append(stop("personal", cause, *remedies, detail=harm))
    return stops


def _kind(column: Column, *, declared: bool) -> str | None:
    header, distinct = words(column.name), len(column.distinct)
    if distinct < _MIN_DISTINCT:
        return None
    contact = _CONTACT.search(header)
    if column.levels is None:
        digits = np.floor(np.log10(np.maximum(column.distinct, 1))) + 1
        named = contact and np.median(digits) >= _MIN_DIGITS
        uniform = distinct >= _MANY_NUMBERS and _LONG <= digits[0] == digits[-1] <= _LONGEST
        return "phone or other long numbers" if column.whole and (named or uniform) else None
    texts = column.texts[:: distinct // 200 + 1]

    def most(pattern: re.Pattern[str]) -> bool:
        return 2 * sum(bool(pattern.fullmatch(text[:200])) for text in texts) > len(texts)

    if most(_EMAIL):
        return "e-mail addresses"
    if most(_PHONE) and (contact or distinct >= _MANY_NUMBERS):
        return "phone or other personal numbers"
    if _NAME.search(header):
        return "names or addresses"
    many = distinct >= _MANY_NAMES
    if many and not declared and sum(map(_is_full_name, texts)) >= _NEARLY_ALL * len(texts):
        return "what look like people's names"
    once = int((column.counts == 1).sum())
    if declared or once < _MIN_SINGLE:
        return None
    if 2 * once > distinct and sum(len(text.split()) for text in texts) >= _MIN_WORDS * len(texts):
        return "free text"
    if 2 * once > column.counts.sum() and not (names_an_id(column.name) and many):
        return "a different text in most rows, as names, ids and notes do"
    return None


def _is_full_name(text: str) -> bool:
    parts = text.replace(",", " ").split()
    return 2 <= len(parts) <= 3 and all(x[0].isupper() and x[1:2].islower() for x in parts)
