"""A code listed for all features that is one of a column's two real values."""

import numpy as np

from medbench.core.errors import listing
from medbench.core.findings import Finding
from medbench.data.checks.profile import Profile, read_column
from medbench.data.checks.zero_piles import is_pile
from medbench.data.columns.missing import general_codes, holds_code
from medbench.data.remedies import Remedy, stop
from medbench.data.source import ALL_FEATURES


def wiped_columns(profile: Profile) -> list[Finding]:
    table, codes = profile.table, general_codes(profile.source.missing)
    holders, wiped = [], []
    for column in profile.features if codes else ():
        if holds_code(table[column.name][profile.rows], codes, table.decimal).any():
            if len(column.distinct) == 1 and column.counts[0] > 1:
                wiped.append(column.name)
            else:
                holders.append(read_column(table, column.name, profile.rows))
    if not wiped:
        return []
    # A zero is likely to be meant only where it lies apart.
    meant = [x.name for x in holders if not np.any(x.distinct == 0) or is_pile(x)]
    quoted = listing([f"'{name}'" for name in wiped])
    return [
        stop(
            "wiped",
            f"The codes under `missing` leave {quoted} with one value.",
            Remedy(
                {"missing": {**dict.fromkeys(meant, codes), ALL_FEATURES: ()}},
                "in its place, to name the columns",
            ),
            Remedy({"keep": tuple(wiped)}, "if they are gaps there too"),
        )
    ]
