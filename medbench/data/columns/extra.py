"""The columns that subgroups, existing scores and equations are read from, features or not."""

from dataclasses import replace
from itertools import compress, product

import numpy as np

from medbench.core.errors import DataError, listing
from medbench.core.samples import Samples
from medbench.data.cells.numbers import readings
from medbench.data.cells.text_values import code_text, recode
from medbench.data.columns.features import infer_features, match_features
from medbench.data.columns.roles import Roles
from medbench.data.source import Source
from medbench.data.table import Table


def extra_columns(
    source: Source, roles: Roles, tables: list[Table], data: Samples, missing: frozenset[str]
) -> Samples | None:
    """These columns, read as features are, for the training file's rows and then the test's."""
    table, *tests = tables
    keys = {x.column: "subgroups" for x in source.subgroups} | dict.fromkeys(source.inputs, "terms")
    keys |= dict.fromkeys(source.scores, "score")
    if not keys:
        return None
    names = [table.resolve(name, key) for name, key in keys.items()]
    for name, key in zip(names, keys.values(), strict=True):
        if name in (roles.of["label"], roles.of.get("image")):
            raise DataError(f"`{key}` names '{name}', which is the label or the image.")
        # Its levels would be printed, and would reach a saved model.
        if name in (roles.of.get("id"), roles.of.get("group")) and name != roles.of.get("site"):
            raise DataError(
                f"`{key}` names '{name}', whose ids a report must not show. If it holds hospitals"
                " and not patients, name it as the `site` too."
            )
    banded = [x.column for x in source.subgroups if x.cuts]
    measured = {table.resolve(name, "") for name in (*banded, *source.scores)}
    numeric = {*roles.numeric, *measured}
    found = infer_features(table, names, missing, roles.categorical - numeric, numeric, roles.keep)
    for index, levels in found.columns.levels.items():
        if names[index] in measured and not any(map(readings, levels)):
            raise DataError(
                f"A `score`, or a subgroup in bands, needs numbers, but '{names[index]}' holds"
                f" text: {listing(levels, 3)}."
            )
    columns = found.checked(table).columns
    # Nothing is learned of these levels, so one that only a test file has can keep its name.
    for index, test in product(columns.levels, tests):
        coded = code_text(test[test.resolve(names[index], "subgroups")], missing)
        each_level = coded._replace(codes=np.arange(len(coded.levels)))
        is_new = recode(each_level, columns.levels[index]) < 0
        columns.levels[index] += tuple(compress(coded.levels, is_new))
    others = [match_features(x, columns, missing, roles.keep).X for x in tests]
    named = replace(columns, names=np.array(list(keys), dtype=np.str_))
    return Samples(np.vstack([found.X, *others]), data.y, data.n_classes, named)
