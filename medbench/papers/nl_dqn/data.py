"""Tables 1 and 2: the datasets, and the stand-ins for the paper's private stroke data."""

from medbench.data.catalogue import CATALOGUE
from medbench.papers.lab import Lab
from medbench.papers.paper import PaperTable
from medbench.papers.reproduced_values import Value, printed_values, size_values

PRINTED = printed_values("nl_dqn")
STAND_INS = ("stroke_ist", "stroke_carotid")
STAND_IN_CAVEAT = (
    "The paper's stroke data are private, and these are stand-ins. On stroke_ist (1,538 of its"
    f" rows): {' '.join(CATALOGUE['stroke_ist'].notes)}"
)

_SHOWN_ROWS = 4
_SHOWN_COLUMNS = ("age", "male", "smoking_history", "hypertension_history", "nascet_scale")


def table1(lab: Lab) -> PaperTable:
    values = []
    for name, dataset in lab.datasets("wine", "glass", "wdbc", "ionosphere", *STAND_INS).items():
        rows, stand_in = dataset.samples, name in STAND_INS
        printed = PRINTED["sizes"].get("stroke" if stand_in else name, {})
        sizes = {"rows": len(rows), "features": len(rows.columns), "classes": rows.n_classes}
        values += size_values(name, sizes, printed, stand_in=stand_in)
    return PaperTable(f"Table 1. The datasets' full sizes. {STAND_IN_CAVEAT}", values)


def table2(lab: Lab) -> PaperTable:
    dataset = lab.datasets("stroke_carotid")["stroke_carotid"]
    rows, values = dataset.samples, []
    indices = {name: rows.columns.names.tolist().index(name) for name in _SHOWN_COLUMNS}
    for row in range(0, len(rows), -(-len(rows) // _SHOWN_ROWS)):
        cells: dict[str, float | str] = {name: rows.X[row, x] for name, x in indices.items()}
        for name, cell in (cells | {"label": dataset.classes[rows.y[row]]}).items():
            keys = {"row": str(row), "attribute": name}
            values.append(Value(keys, cell, printed="lost", stand_in=True))
    caption = (
        "Table 2. A few rows and columns of stroke_carotid, a stand-in for the paper's private"
        " stroke data."
    )
    return PaperTable(caption, values)
