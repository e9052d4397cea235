"""The `run` and `report` commands: spec, plan, tasks, store, statistics, files."""

import os
from collections.abc import Callable
from pathlib import Path

from medbench.analysis.runs import Analysis
from medbench.core.errors import MedbenchError
from medbench.engine.plan import Plan, make_plan
from medbench.report.exports import export_files
from medbench.report.ledger import check_writable, export
from medbench.report.result_tables import build_tables
from medbench.report.sheet import Sheet
from medbench.spec.loading import SpecLike, load_experiment
from medbench.storage.store import Store, open_store
from medbench.workflow.compute import Computer, Progress
from medbench.workflow.equation_section import terms_table
from medbench.workflow.equations import equation_jobs
from medbench.workflow.outputs import Tables
from medbench.workflow.replacing import check_holds_no_other_run

_TABLES = ("summary", "folds", "predictions", "per_class", "features", "comparisons")
_ALWAYS_WRITTEN = (*(f"{name}.csv" for name in _TABLES), "summary.md", "summary.tex", "run.json")


class Results(Tables):
    """A results folder's tables as DataFrames: `results.summary`, or `results["summary"]`.

    The others are folds, predictions, per_class, features and comparisons and, where they apply,
    cohort, subgroups, per_site, across_sites, net_benefit, importance, terms and across_datasets.
    """

    def __init__(self, folder: Path, analysis: Analysis, sheets: dict[str, Sheet]) -> None:
        super().__init__(folder, sheets)
        self.analysis = analysis


def run(
    spec: SpecLike,
    out: str | os.PathLike[str] | None = None,
    *,
    jobs: int | None = None,
    dask: str | None = None,
    fresh: bool = False,
    report: bool = True,
    importance: bool = True,
    planned: Callable[[Plan], None] = lambda plan: None,
    progress: Progress = lambda done, total: None,
) -> Results:
    """Run a spec (a path, a shipped config's name or a dict) and write its results folder."""
    if jobs is not None and jobs < 1:
        raise MedbenchError("`jobs` must be at least 1.")
    experiment = load_experiment(spec)
    plan = make_plan(experiment)
    planned(plan)
    folder = Path("results", experiment.name) if out is None else Path(out)
    with open_store(folder, create=True) as store:
        check_holds_no_other_run(store, experiment.name, {x.dataset for x in plan.cohorts})
        check_folder(store, report=report)
        computer, equations = Computer(store, jobs, dask, fresh), equation_jobs(experiment, plan)
        computer.compute(experiment, plan, progress, importance=importance, local=equations)
        return publish(store, report=report)


def rebuild(folder: str | os.PathLike[str]) -> Results:
    """Write a results folder's tables, figures and report again, from its store alone."""
    with open_store(Path(folder)) as store:
        return publish(store, report=True)


def check_folder(store: Store, *, report: bool) -> None:
    pages = ("report.html", "report.docx") if report else ()
    check_writable(store, (*_ALWAYS_WRITTEN, *pages))


def publish(store: Store, *, report: bool) -> Results:
    analysis = Analysis(store.run(), store.results)
    tables = build_tables(analysis) | terms_table(analysis)
    export(store, export_files(analysis, tables, report=report))
    return Results(store.folder, analysis, tables)
