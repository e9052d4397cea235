"""Two pipelines, fixed in advance, against each paper's best printed figure on the same data."""

from medbench.papers.lab import Lab, Quick
from medbench.papers.paper import Item, Paper, Summary
from medbench.papers.tables import main_table
from medbench.papers.values import TEST_ACCURACY, Value, accuracy_value, printed_values


def _best_printed() -> dict[str, tuple[str, float]]:
    """The highest printed test accuracy on each dataset, with its paper."""
    best = {
        name: ("elm_vs_bp", max(method["test"][0] for method in methods.values()))
        for name, methods in printed_values("elm_vs_bp")["table2"].items()
    }
    return best | {name: tuple(x) for name, x in printed_values("beyond")["best"].items()}


def table(lab: Lab) -> Item:
    best, values = _best_printed(), []
    for name, cohort in (lab.run("clinical") | lab.run_if_possible("microarray")).items():
        (cell,), (paper, printed) = cohort.cells, best[name]
        keys = {"data": name, "pipeline": cell.label, "printed in": paper, "measure": TEST_ACCURACY}
        values.append(accuracy_value(keys, cohort, cell, printed, "another method"))
    caption = (
        "Beyond the papers. One pipeline for clinical tables and one for microarrays, at each"
        " paper's split sizes, beside its best printed accuracy."
    )
    return Item(caption, values)


def summary(lab: Lab, values: list[Value]) -> Summary:
    caption = "Each pipeline at the paper's split sizes, and the paper's best printed accuracy."
    return Summary(main_table(caption, values, ("data", "pipeline", "printed in"), ("measure",)))


PAPER = Paper(
    citation="Not a paper: what medbench's recommended pipelines score on the papers' data.",
    items={"table": table},
    main_item="table",
    summary=summary,
    quick=Quick(sample=400),
)
