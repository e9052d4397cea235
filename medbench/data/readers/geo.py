"""The fields that describe a GEO series matrix's samples, in the lines above its table."""

import csv
from collections import defaultdict
from itertools import takewhile
from typing import IO

from medbench.core.errors import DataError, listing
from medbench.data.table import Cells, objects

_PLAIN = {"!Sample_title": "title", "!Sample_source_name_ch1": "source name"}


def sample_descriptions(text: IO[str]) -> dict[str, Cells]:
    """Each characteristic, in the order of the table's columns."""
    text.seek(0)
    above = takewhile(lambda x: "!series_matrix_table_begin" not in x[:30], iter(text.readline, ""))
    wanted = ("!Series_supplementary_file", "!Sample_characteristics", *_PLAIN)
    rows = list(csv.reader((x for x in above if x.lstrip('"').startswith(wanted)), delimiter="\t"))
    header, first = text.readline(), text.readline()
    if not header:
        raise DataError("It is a GEO series matrix that ends before its table. Download it again.")
    if not first.strip() or "!series_matrix_table_end" in first[:30]:
        files = [row[1] for row in rows if row[0] == wanted[0] and len(row) > 1]
        raise DataError(
            "This GEO series has an empty table, as sequencing series do. Its counts are in the"
            f" supplementary files on its GEO page{': ' + listing(files, 4) if files else ''}. Give"
            " the counts as the `path`, with `transpose: true` and a `labels` file."
        )
    count = header.count("\t")
    columns: dict[str, list[str]] = defaultdict(lambda: [""] * count)
    for key, *cells in rows:
        for sample, cell in enumerate(cells[:count] if key != wanted[0] else ()):
            # Samples list different characteristics, so one line may hold several.
            name, colon, value = cell.partition(":")
            if key in _PLAIN or not colon:
                name, value = _PLAIN.get(key, "characteristics"), cell
            if key.endswith("_ch2"):
                name += " (ch2)"
            if value := value.strip():
                column = columns[name.strip()]
                column[sample] = f"{column[sample]}; {value}" if column[sample] else value
    ordered = sorted(columns, key=lambda name: name in _PLAIN.values())
    return {name: objects(columns[name]) for name in ordered}
