"""GenePattern's and GSEA's files: a GCT matrix, and the CLS file with its samples' classes."""

from dataclasses import replace
from typing import IO

from medbench.core.errors import DataError
from medbench.core.findings import Finding
from medbench.data.readers.grid import grid_table
from medbench.data.readers.request import Request
from medbench.data.readers.text import decode_text, text_grid, text_reader
from medbench.data.readers.text_blocks import Blocks
from medbench.data.table import Table, counted_table, objects

CLS_ROWS = "label"


@text_reader
def read_gct(blocks: Blocks, request: Request) -> Table:
    head = blocks.head(None)
    top = [" ".join(cells).split() for _, cells in head[:2]]
    if len(head) < 4 or top[0][0] not in ("#1.2", "#1.3") or not "".join(top[1]).isdecimal():
        raise DataError("A GCT file starts with #1.2 or #1.3, and then the table's size.")
    # Version 1.2 has one description for each gene, and none for the samples.
    n_genes, n_samples, gene_fields, sample_fields = [*map(int, top[1]), 1, 0][:4]
    request = request.with_header(head[2][0], transpose=True)
    grid = text_grid(head, blocks, request)
    matrix = grid.keeping([0, *range(1 + gene_fields, len(grid.names))])
    table = grid_table(matrix, request, dotted=blocks.is_dotted)
    held = (len(table.names) - 1 - sample_fields, len(table))
    if held != (n_genes, n_samples):
        raise DataError(
            f"Its second line states {n_genes:,} genes and {n_samples:,} samples, but it holds"
            f" {held[0]:,} and {held[1]:,}. If nothing is lost, correct that line."
        )
    return replace(
        table,
        lines=table.lines + gene_fields,
        extras=frozenset(table.names[1 : 1 + sample_fields]),
        annotations=tuple(grid.names[1 : 1 + gene_fields]),
    )


def read_cls(stream: IO[bytes], request: Request) -> Table:
    """The one column `label`, in the order of the matrix's samples."""
    text = decode_text(stream.read(), request.file.encoding)
    lines = [line for line in text.splitlines() if line.strip()]
    if len(lines) < 3 or not lines[0].split()[0].isdecimal() or lines[1].lstrip()[0] != "#":
        raise DataError(
            "A CLS file of classes has three lines: the counts, # and the classes' names, and"
            " each sample's class."
        )
    names, labels = lines[1].lstrip(" \t#").split(), " ".join(lines[2:]).split()
    if len(labels) != (stated := int(lines[0].split()[0])):
        raise DataError(f"Its first line states {stated:,} samples, but it has {len(labels):,}.")
    used, codes, notes = list(dict.fromkeys(labels)), [str(x) for x in range(len(names))], []
    if set(used) <= set(names):
        meaning = dict(zip(names, names, strict=True))
    elif set(used) <= set(codes):
        meaning = dict(zip(codes, names, strict=True))
        if used != sorted(used, key=int):
            note = (
                f"In {request.origin}, 0 is read as '{names[0]}', although it does not come first."
            )
            notes.append(Finding("class_codes", note))
    elif len(used) == len(names):
        meaning = dict(zip(used, names, strict=True))
    else:
        raise DataError(f"It names {len(names)} classes, but uses {len(used)}.")
    cells = [objects([meaning[label] for label in labels])]
    table = counted_table(["label"], cells, roles={"label": "label"}, line_word=CLS_ROWS)
    return table.noting(*notes)
