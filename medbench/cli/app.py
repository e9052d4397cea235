"""The commands. Each imports what it needs when it runs, so that `--help` is quick."""

import atexit
import gc
import os
import sys
from collections import Counter
from contextlib import suppress
from pathlib import Path
from typing import Annotated, Literal, cast

import typer
from typer import Argument, Exit, Option

from medbench.core.errors import MedbenchError, RunError, UnavailableError

app = typer.Typer(
    help="Fast, leak-free comparisons of classifiers on medical data.",
    no_args_is_help=True,
    add_completion=False,
    rich_markup_mode=None,
    pretty_exceptions_enable=False,
    context_settings={"help_option_names": ["-h", "--help"]},
)

Spec = Annotated[str, Argument(help="A YAML file, or the name of a shipped config.")]
Jobs = Annotated[int | None, Option(min=1, help="Most workers to use. Default: one a core.")]
Sheet = Annotated[str | None, Option(help="The sheet of a workbook.")]
Member = Annotated[str | None, Option(help="The file inside a zip.")]
Variable = Annotated[str | None, Option(help="The table in a MATLAB, R or .npz file.")]
Encoding = Annotated[str | None, Option(help="A code page, such as cp1251.")]
DecimalComma = Annotated[
    bool | None, Option("--decimal-comma/--decimal-point", help="If the mark is ambiguous.")
]
Missing = Annotated[list[str] | None, Option(help="A spelling of a missing value.")]
Comment = Annotated[str | None, Option(help="Lines that start with this are skipped.")]
Header = Annotated[int | None, Option(min=1, metavar="LINE", help="The header's line.")]
NoHeader = Annotated[bool, Option("--no-header", help="There is none: columns are c1, c2…")]
Label = Annotated[str | None, Option(help="Its name in the tables, if the spec has several.")]
NoReport = Annotated[bool, Option("--no-report", help="Skip the page and figures.")]
Exclude = Annotated[list[str] | None, Option(metavar="COLUMN=VALUE", help="Rows to leave out.")]
Duplicates = Annotated[Literal["mean"] | None, Option(help="Merge repeated genes.")]

# For the commands that apply a saved model.
_AS_TRAINED = "Default: as in training."
ModelFile = Annotated[Path, Argument(metavar="MODEL", help="A model that `fit` saved.")]
Force = Annotated[bool, Option("--force", help="Go on though a column is unlike training's.")]
Ids = Annotated[str | None, Option("--id", metavar="COLUMN", help=_AS_TRAINED)]
Group = Annotated[str | None, Option(metavar="COLUMN", help=f"The patient. {_AS_TRAINED}")]
Codes = Annotated[list[str] | None, Option(metavar="[COLUMN=]CODE", help="A code for a gap.")]
Transposed = Annotated[bool | None, Option(help=f"Samples are columns. {_AS_TRAINED}")]


def _by_column(pairs: list[str] | None, otherwise: str = "") -> dict[str, tuple[str, ...]]:
    """From options such as `ward=ICU`. A value alone belongs to `otherwise`."""
    values: dict[str, tuple[str, ...]] = {}
    for pair in pairs or ():
        if "=" not in pair and not otherwise:
            raise MedbenchError(f"'{pair}' needs an equals sign, as in ward=ICU.")
        column, _, value = pair.partition("=") if "=" in pair else (otherwise, "", pair)
        values[column] = (*values.get(column, ()), value)
    return values


def _mark(comma: bool | None) -> Literal[".", ","] | None:
    return None if comma is None else "," if comma else "."


@app.command()
def run(
    spec: Spec,
    out: Annotated[Path | None, Option(help="The folder. Default: results/NAME.")] = None,
    jobs: Jobs = None,
    dask: Annotated[str | None, Option(metavar="ADDRESS", help="A Dask scheduler.")] = None,
    fresh: Annotated[bool, Option("--fresh", help="Recompute stored results.")] = False,
    no_report: NoReport = False,
    no_importance: Annotated[bool, Option("--no-importance", help="Skip its refits.")] = False,
) -> None:
    """Run a spec and write its tables and report."""
    from medbench.cli.progress import progress_bar
    from medbench.cli.results import show_audit, show_results
    from medbench.workflow import running

    with progress_bar() as advance:
        results = running.run(
            spec,
            out,
            jobs=jobs,
            dask=dask,
            fresh=fresh,
            report=not no_report,
            importance=not no_importance,
            planned=show_audit,
            progress=advance,
        )
    show_results(results)
    raise Exit(0 if results.analysis.complete else 1)


@app.command()
def check(spec: Spec) -> None:
    """Validate a spec, audit its data and show the plan; fit nothing."""
    from medbench.cli.results import show_plan
    from medbench.engine.plan import make_plan
    from medbench.spec.loading import load_experiment

    plan = make_plan(load_experiment(spec), outline=True)
    show_plan(plan)
    raise Exit(1 if any(cohort.error for cohort in plan.cohorts) else 0)


@app.command()
def init(
    data: Annotated[Path, Argument(help="A table, a stack of images or a folder of them.")],
    label: Annotated[str | None, Option(metavar="COLUMN", help="The class column.")] = None,
    positive: Annotated[str | None, Option(metavar="CLASS", help="The finding.")] = None,
    out: Annotated[Path | None, Option(help="The spec. Default: DATA's stem + .yaml.")] = None,
    sheet: Sheet = None,
    member: Member = None,
    variable: Variable = None,
    encoding: Encoding = None,
    decimal_comma: DecimalComma = None,
    missing: Missing = None,
    comment: Comment = None,
    header: Header = None,
    no_header: NoHeader = False,
    colour: Annotated[bool, Option("--colour", help="Keep the images' channels.")] = False,
    exclude: Exclude = None,
    transpose: Annotated[bool, Option("--transpose", help="Samples are columns.")] = False,
    duplicates: Duplicates = None,
    labels: Annotated[Path | None, Option(help="A second file with the labels.")] = None,
    id_column: Annotated[str | None, Option("--id", help="The ids, in --labels if given.")] = None,
    matrix_id: Annotated[str | None, Option(help="DATA's own ids, if named otherwise.")] = None,
) -> None:
    """Write a commented spec that suits a data file."""
    from medbench.data.source import File, Source
    from medbench.report.renderers.terminal import say
    from medbench.spec.sources import stem_of
    from medbench.workflow.starter import CHECK, write_starter

    source = Source(
        path=data,
        label=label,
        positive=positive,
        sheet=sheet,
        member=member,
        variable=variable,
        encoding=encoding,
        decimal=_mark(decimal_comma),
        missing=tuple(missing or ()),
        comment=comment,
        header=False if no_header else header,
        channels="colour" if colour else "grey",
        exclude=_by_column(exclude),
        id=matrix_id if labels else id_column,
        transpose=transpose,
        duplicates=duplicates,
        labels=File(path=labels, id=id_column) if labels else None,
    )
    out = out or Path(f"{stem_of(data)}.yaml")
    write_starter(source, out)
    say(spec := out.read_text("utf-8"))
    if guesses := [line.strip() for line in spec.splitlines() if CHECK in line]:
        say("These lines are guesses. Check them:", "bold")
        say("\n".join(f"- {line}" for line in guesses), "yellow")
    say(f"Wrote {out}. Next: medbench run {out}", "bold")


@app.command("list")
def list_(
    kind: Annotated[str | None, Argument(help="models, reducers, datasets or configs.")] = None,
) -> None:
    """List the models, reducers, datasets and configs."""
    from medbench.cli.reference import list_entries

    list_entries(kind)


@app.command()
def show(name: Annotated[str, Argument(help="A name from `medbench list`.")]) -> None:
    """Show one entry's options and defaults."""
    from medbench.cli.reference import show_entry

    show_entry(name)


@app.command()
def report(folder: Annotated[Path, Argument(metavar="DIR", help="A results folder.")]) -> None:
    """Rebuild tables, figures and report from stored predictions."""
    from medbench.cli.results import show_results
    from medbench.workflow.running import rebuild

    results = rebuild(folder)
    show_results(results)
    raise Exit(0 if results.analysis.complete else 1)


@app.command()
def fit(
    spec: Spec,
    out: Annotated[Path, Option(metavar="FILE", help="Where to save the model.")],
    dataset: Label = None,
    reducer: Label = None,
    model: Label = None,
) -> None:
    """Train one pipeline on all rows and save it."""
    from medbench.report.renderers.terminal import say
    from medbench.spec.entries import options_text
    from medbench.workflow import fitting

    about = fitting.fit(spec, out, dataset=dataset, reducer=reducer, model=model).provenance
    say(f"{about.dataset}: {about.overview}")
    for finding in about.findings:
        say(f"  Note: {finding.message}", "yellow")
    chosen = f" ({options_text(about.chosen)})" if about.chosen else ""
    say(f"Saved {about.model.label}{chosen}, trained on {about.n_rows:,} rows, to {out}")


@app.command()
def predict(
    file: ModelFile,
    data: Annotated[Path, Argument(help="The new rows; columns are matched by name.")],
    out: Annotated[Path, Option(metavar="CSV", help="Where to write the predictions.")],
    force: Force = False,
    id_column: Ids = None,
    group: Group = None,
    sheet: Sheet = None,
    member: Member = None,
    variable: Variable = None,
    encoding: Encoding = None,
    decimal_comma: DecimalComma = None,
    missing: Codes = None,
    comment: Comment = None,
    header: Header = None,
    no_header: NoHeader = False,
    transpose: Transposed = None,
    duplicates: Duplicates = None,
) -> None:
    """Apply a saved model to new rows."""
    from medbench.report.renderers.terminal import say
    from medbench.report.single_file import write_own_file
    from medbench.workflow.predicting import apply_model

    table, findings = apply_model(
        file,
        data,
        _by_column(missing, otherwise="*"),
        force=force,
        group=group,
        id=id_column,
        sheet=sheet,
        member=member,
        variable=variable,
        encoding=encoding,
        comment=comment,
        header=False if no_header else header,
        decimal=_mark(decimal_comma),
        transpose=transpose,
        duplicates=duplicates,
    )
    write_own_file(out, table.csv())
    for finding in findings:
        say(f"Note: {finding.message}", "yellow")
    counts = Counter[str](cast(list[str], table.blocks[0]["predicted"]))
    listed = ", ".join(f"{name} {count:,}" for name, count in counts.most_common())
    say(f"Wrote {counts.total():,} predictions to {out}: {listed}")


@app.command()
def validate(
    file: ModelFile,
    data: Annotated[Path, Argument(help="Labelled patients that the model has not seen.")],
    out: Annotated[Path, Option(metavar="DIR", help="The results folder.")],
    label: Annotated[str | None, Option(metavar="COLUMN", help=_AS_TRAINED)] = None,
    recalibrate: Annotated[
        Path | None, Option(metavar="FILE", help="Also save a copy with its risks updated.")
    ] = None,
    recode: Annotated[
        list[str] | None, Option(metavar="THEIRS=OURS", help="A label, and the model's class.")
    ] = None,
    positive: Annotated[str | None, Option(metavar="CLASS", help=_AS_TRAINED)] = None,
    site: Annotated[str | None, Option(metavar="COLUMN", help=_AS_TRAINED)] = None,
    group: Group = None,
    id_column: Ids = None,
    exclude: Exclude = None,
    labels: Annotated[Path | None, Option(help="A second file with the labels.")] = None,
    labels_id: Annotated[str | None, Option(metavar="COLUMN", help="The ids in that file.")] = None,
    force: Force = False,
    no_report: NoReport = False,
    sheet: Sheet = None,
    member: Member = None,
    variable: Variable = None,
    encoding: Encoding = None,
    decimal_comma: DecimalComma = None,
    missing: Codes = None,
    comment: Comment = None,
    header: Header = None,
    no_header: NoHeader = False,
    transpose: Transposed = None,
    duplicates: Duplicates = None,
) -> None:
    """Test a saved model on a labelled cohort, and write its report; fit nothing."""
    from medbench.cli.results import show_audit, show_results
    from medbench.report.renderers.terminal import say
    from medbench.workflow import validating

    classes: dict[str, list[str]] = {}
    for theirs, (*_, ours) in _by_column(recode).items():
        classes.setdefault(ours, []).append(theirs)
    results = validating.validate(
        file,
        data,
        out,
        label=label,
        recalibrate=recalibrate,
        positive=positive,
        classes=classes,
        group=group,
        site=site,
        exclude=_by_column(exclude),
        missing=_by_column(missing, otherwise="*"),
        labels={"path": labels, "id": labels_id} if labels else None,
        force=force,
        report=not no_report,
        id=id_column,
        sheet=sheet,
        member=member,
        variable=variable,
        encoding=encoding,
        comment=comment,
        header=False if no_header else header,
        decimal=_mark(decimal_comma),
        transpose=transpose,
        duplicates=duplicates,
    )
    show_audit(results.analysis.run)
    show_results(results)
    if recalibrate is not None:
        say(f"Saved the recalibrated model to {recalibrate}")


@app.command()
def explain(
    file: ModelFile,
    out: Annotated[Path, Option(metavar="DIR", help="The folder for its page and tables.")],
    data: Annotated[
        Path | None, Argument(help="Patients whose scores are to be explained.")
    ] = None,
    force: Force = False,
    sheet: Sheet = None,
    member: Member = None,
    variable: Variable = None,
    encoding: Encoding = None,
    decimal_comma: DecimalComma = None,
    missing: Codes = None,
    comment: Comment = None,
    header: Header = None,
    no_header: NoHeader = False,
    transpose: Transposed = None,
) -> None:
    """Write a saved model's equation, curves or rules, and each patient's contributions."""
    from medbench.cli.handover import show_explained
    from medbench.workflow import explaining

    explained = explaining.explain(
        file,
        data,
        out,
        sheet=sheet,
        member=member,
        variable=variable,
        encoding=encoding,
        missing=_by_column(missing, otherwise="*"),
        force=force,
        comment=comment,
        header=False if no_header else header,
        decimal=_mark(decimal_comma),
        transpose=transpose,
    )
    show_explained(explained)


@app.command()
def export(
    file: Annotated[Path, Argument(help="A `logistic`, `lasso` or `auto` model that `fit` saved.")],
    out: Annotated[Path, Option(metavar="FILE.html", help="Where to write the calculator.")],
) -> None:
    """Write a saved model as a calculator that needs only a browser."""
    from medbench.report.renderers.terminal import say
    from medbench.workflow import exporting

    for finding in exporting.export(file, out):
        say(f"Note: {finding.message}", "yellow")
    say(f"Wrote {out}. It works offline, in any browser.")


@app.command()
def reproduce(
    paper: Annotated[str | None, Argument(help="One paper's key. Default: all.")] = None,
    out: Annotated[Path | None, Option(help="The folder. Default: results/papers.")] = None,
    quick: Annotated[bool, Option("--quick", help="Few repeats, bundled data only.")] = False,
    jobs: Jobs = None,
    fresh: Annotated[bool, Option("--fresh", help="Recompute stored results.")] = False,
) -> None:
    """Regenerate the papers' tables and figures."""
    from medbench.cli.progress import progress_bar
    from medbench.papers.reproduce import reproduce_papers
    from medbench.report.renderers.terminal import say

    with progress_bar() as advance:
        complete = reproduce_papers(
            paper, out, quick=quick, jobs=jobs, fresh=fresh, say=say, progress=advance
        )
    raise Exit(0 if complete else 1)


@app.command()
def fetch(
    datasets: Annotated[list[str] | None, Argument(help="Default: all of them.")] = None,
) -> None:
    """Download catalogue datasets ahead of time."""
    from medbench.cli.reference import fetch_datasets

    raise Exit(0 if fetch_datasets(datasets or []) else 1)


@app.command()
def schema() -> None:
    """Print the spec's JSON Schema, for editors."""
    import json

    from medbench.spec.schema import spec_schema

    print(json.dumps(spec_schema(), indent=1))


def main() -> None:
    for stream in (sys.stdout, sys.stderr):
        stream.reconfigure(errors="replace")  # type: ignore[union-attr]
    # After Ctrl-C, joblib's helper process would otherwise warn of the very things it tidies away.
    os.environ.setdefault("PYTHONWARNINGS", "ignore:resource_tracker")
    try:
        app(prog_name="medbench")
    except (MedbenchError, OSError) as error:
        from medbench.report.renderers.terminal import say

        say(f"Error: {error}", "red", error=True)
        sys.exit(1 if isinstance(error, RunError | UnavailableError) else 2)
    except SystemExit as stop:
        if stop.code != 130:
            # Collecting garbage on the way out would cost a tenth of a second.
            atexit.register(gc.freeze)
            raise
        print("Interrupted. Finished tasks are kept: run again to resume.", file=sys.stderr)
        _leave_at_once()


def _leave_at_once() -> None:
    """A fit may still be inside BLAS on another thread, where an orderly exit could hang."""
    import psutil

    for child in psutil.Process().children():
        # The resource tracker stays, to remove shared memory once this process is gone.
        with suppress(psutil.Error):
            if "resource_tracker" not in " ".join(child.cmdline()):
                child.kill()
    sys.stdout.flush()
    os._exit(130)
