"""Turns each downloaded dataset's files into one table."""

import gzip
import warnings
from collections.abc import Callable, Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np

from medbench.core.arrays import Floats
from medbench.data.limits import Limits
from medbench.data.readers import read_table
from medbench.data.readers.r import parse_r
from medbench.data.source import File
from medbench.data.table import Table, counted_table, objects


def _microarray(genes: Sequence[str], X: Floats, labels: list[str], n_train: int) -> Table:
    split = ["train"] * n_train + ["test"] * (len(X) - n_train)
    return counted_table(
        [*genes, "label", "split"],
        [*X.T, objects(labels), objects(split)],
        roles={"label": "label", "split": "split"},
    )


def _two_frames(*classes: str) -> Callable[[list[Path]], Table]:
    """A parser of a training and a test file, whose last column is the class's position."""

    def parse(paths: list[Path]) -> Table:
        train, test = (read_table(File(path=path)) for path in paths)
        values = np.hstack([train.cells, test.cells]).T.astype(float)
        labels = [classes[int(code)] for code in values[:, -1]]
        return _microarray(train.names[:-1], values[:, :-1], labels, len(train))

    return parse


def _breast(paths: list[Path]) -> Table:
    from rdata.conversion import convert

    parsed = parse_r(paths[0].read_bytes(), Limits())
    with warnings.catch_warnings(action="ignore"):  # About R classes that it leaves as they are.
        expression_set = convert(parsed, default_encoding="utf-8")["VEER"]
    genes = np.array(expression_set.featureData.data.index)
    # rdata drops the contents of the assayData environment, so they come from the parse tree.
    assay = parsed.object.value[0].attributes.value[1].value[0].value.frame.value[0]
    train = np.ma.filled(assay.value, np.nan).reshape(-1, len(genes))
    relapsed = [outcome == "DM" for outcome in expression_set.phenoData.data["class"]]

    lines = gzip.decompress(paths[1].read_bytes()).decode("latin-1").split("\r")
    header, _, *rows = (line.split("\t") for line in lines)
    test = np.array([[x.strip() or "nan" for x in row[3::3]] for row in rows], dtype=float).T
    relapsed += [int(sample.split()[-1]) <= 113 for sample in header[3::3]]

    X = np.vstack([train, test])
    measured = ~np.isnan(X).all(axis=0)
    labels = ["relapse" if outcome else "no_relapse" for outcome in relapsed]
    return _microarray(genes[measured].tolist(), X[:, measured], labels, len(train))


def _stroke_trial(paths: list[Path]) -> Table:
    table = read_table(File(path=paths[0]))
    names = [*table.names[table.names.index("RDELAY") : table.names.index("RDEF8") + 1], "STYPE"]
    return counted_table(names, [table[name] for name in names], roles={"label": "STYPE"})


def parse_shape_set(paths: list[Path]) -> Table:
    table = read_table(File(path=paths[0]))
    return replace(table, roles={"label": table.names[-1]})


PARSERS = {
    "leukemia": _two_frames("ALL", "AML"),
    "prostate": _two_frames("tumour", "normal"),
    "breast": _breast,
    "stroke_ist": _stroke_trial,
}
