"""Numbers that a statistics package has given names, such as 1 = male."""

import re
from collections import Counter
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from medbench.core.arrays import Floats
from medbench.core.errors import listing
from medbench.core.findings import Finding
from medbench.data.cells.text_values import as_text, fold, number_text
from medbench.data.readers.request import Request
from medbench.data.table import Cells, column_name, objects

_UNKNOWN = re.compile(
    r"\W*(missing|unknown|refused?|n/?a|dk|no (answer|data|response)|(do not|don.?t) know"
    r"|not (applicable|available|answered|assessed|done|known|measured|recorded|stated))\b.*",
    re.IGNORECASE,
)


def apply_value_labels(
    name: str, numbers: Floats, labels: Mapping[Any, str], request: Request, notes: list[Finding]
) -> Cells:
    """The labels, if most of the values have one. A scale with named ends stays numbers."""
    name = column_name(name)
    values, codes = np.unique(numbers, return_inverse=True)
    present = values[~np.isnan(values)].tolist()
    unknown = [x for x in present if x in labels and _UNKNOWN.fullmatch(labels[x])]
    distinct = _kept_apart(labels)
    # A mark such as "..", on each middle point of a scale, names none of them.
    marks = [x for x in labels if distinct[x] != labels[x] and not re.search(r"\w", labels[x])]
    named = [x for x in present if x in labels and x not in unknown and x not in marks]
    mostly_named = 2 * len(named) > len(present) - len(unknown)
    if not request.wants_numbers(name) and (mostly_named or (named and request.wants_text(name))):
        texts = [distinct.get(x) or text for x, text in zip(values, as_text(values), strict=True)]
        return objects(texts)[codes]
    if unknown:
        meanings = listing([f"{x:g} ({labels[x]})" for x in unknown], 4)
        notes.append(Finding("labelled_missing", f"In '{name}', {meanings} is read as missing."))
    return np.where(np.isin(numbers, unknown), np.nan, numbers)


def labelled_texts(texts: Sequence[str], labels: Mapping[Any, str]) -> Cells:
    distinct = _kept_apart(labels)
    return objects([distinct.get(text, text) for text in texts])


def _kept_apart(labels: Mapping[Any, str]) -> dict[Any, str]:
    """The labels, with the code after any that several known values share."""
    counts = Counter(map(fold, labels.values()))
    return {
        code: f"{label} ({code if isinstance(code, str) else number_text(code)})"
        if label and counts[fold(label)] > 1 and not _UNKNOWN.fullmatch(label)
        else label
        for code, label in labels.items()
    }
