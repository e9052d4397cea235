"""Two pipelines, fixed in advance, against each paper's best printed figure on the same data."""

from contextlib import suppress

from medbench.papers.lab import Lab, NothingToShowError, Quick
from medbench.papers.main_table import main_table
from medbench.papers.paper import Paper, PaperTable, Summary
from medbench.papers.reproduced_values import Value, accuracy_value, printed_values


def _best_printed() -> dict[str, tuple[str, float]]:
    """The highest printed test accuracy on each dataset, with its paper."""
    best = {
        name: ("elm_vs_bp", max(method["test"][0] for method in methods.values()))
        for name, methods in printed_values("elm_vs_bp")["table2"].items()
    }
    return best | {name: tuple(x) for name, x in printed_values("beyond")["best"].items()}


def table(lab: Lab) -> PaperTable:
    best, values = _best_printed(), []
    runs = [lab.run("clinical")]
    with suppress(NothingToShowError):
        runs.append(lab.run("microarray"))
    for cohorts in runs:
        for name, cohort in cohorts.items():
            (cell,), (paper, printed) = cohort.cells, best[name]
            keys = {
                "data": name,
                "pipeline": cell.label,
                "printed in": paper,
                "measure": "test accuracy (%)",
            }
            values.append(accuracy_value(keys, cohort, cell, printed, "another method"))
    caption = (
        "Beyond the papers. One pipeline for clinical tables and one for microarrays, at each"
        " paper's split sizes, beside its best printed accuracy."
    )
    return PaperTable(caption, values)


def summary(lab: Lab, values: list[Value]) -> Summary:
    caption = "Each pipeline at the paper's split sizes, and the paper's best printed accuracy."
    return Summary(main_table(caption, values, ("data", "pipeline", "printed in"), ("measure",)))


PAPER = Paper(
    key="beyond",
    citation="Not a paper: what medbench's recommended pipelines score on the papers' data.",
    items={"table": table},
    main_item="table",
    summary=summary,
    quick=Quick(sample=400),
)
