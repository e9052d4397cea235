"""The commands. Each imports what it needs when it runs, so that `--help` is quick."""

import atexit
import gc
import os
import sys
from collections import Counter
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, cast

import typer
from typer import Argument, Exit, Option

import medbench
from medbench.cli.flags import (
    AS_TRAINED,
    Keys,
    by_column,
    file_options,
    new_rows_options,
    time_key,
    with_options,
)
from medbench.core.errors import MedbenchError, RunError, UnavailableError

if TYPE_CHECKING:
    from medbench.core.findings import Finding

Spec = Annotated[str, Argument(help="A YAML file, or the name of a shipped config.")]
Jobs = Annotated[int | None, Option(min=1, help="Most workers to use. Default: one a core.")]
Label = Annotated[str | None, Option(help="Its name in the tables, if the spec has several.")]
NoReport = Annotated[bool, Option("--no-report", help="Skip the page and figures.")]
Exclude = Annotated[list[str] | None, Option(metavar="COLUMN=VALUE", help="Rows to leave out.")]
Time = Annotated[
    list[str] | None,
    Option(
        metavar="COLUMN",
        help="The follow-up. For dates, repeat it: start, last contact and any event.",
    ),
]
ModelFile = Annotated[Path, Argument(metavar="MODEL", help="A model that `fit` saved.")]
Group = Annotated[str | None, Option(metavar="COLUMN", help=f"The patient. {AS_TRAINED}")]
Fresh = Annotated[bool, Option("--fresh", help="Recompute stored results.")]
Labels = Annotated[Path | None, Option(help="A second file with the labels.")]
AsTrained = Annotated[str | None, Option(metavar="COLUMN", help=AS_TRAINED)]

app = typer.Typer(
    help="Fast, leak-free comparisons of classifiers on medical data.",
    no_args_is_help=True,
    rich_markup_mode=None,
    pretty_exceptions_enable=False,
    context_settings={"help_option_names": ["-h", "--help"]},
)


def _say(text: str, style: str = "", *, error: bool = False) -> None:
    from medbench.report.renderers.terminal import say

    say(text, style, error=error)


def _say_notes(findings: Iterable["Finding"], indent: str = "") -> None:
    for finding in findings:
        _say(f"{indent}Note: {finding.message}", "yellow")


def _print_version(wanted: bool) -> None:
    if wanted:
        print(f"medbench {medbench.__version__}")
        raise Exit


@app.callback()
def _before_any_command(
    version: Annotated[
        bool, Option("--version", callback=_print_version, is_eager=True, help="Show the version.")
    ] = False,
) -> None:
    pass


@app.command()
def run(
    spec: Spec,
    out: Annotated[Path | None, Option(help="The folder. Default: results/NAME.")] = None,
    jobs: Jobs = None,
    dask: Annotated[str | None, Option(metavar="ADDRESS", help="A Dask scheduler.")] = None,
    fresh: Fresh = False,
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
@with_options(file_options)
def init(
    keys: Keys,
    data: Annotated[Path, Argument(help="A table, a stack of images or a folder of them.")],
    label: Annotated[str | None, Option(metavar="COLUMN", help="The class column.")] = None,
    positive: Annotated[str | None, Option(metavar="CLASS", help="The finding.")] = None,
    time: Time = None,
    horizon: Annotated[float | None, Option(help="With --time: the time of the risk.")] = None,
    out: Annotated[Path | None, Option(help="The spec. Default: DATA's stem + .yaml.")] = None,
    missing: Annotated[list[str] | None, Option(help="A spelling of a missing value.")] = None,
    drop: Annotated[list[str] | None, Option(metavar="COLUMN", help="One to leave out.")] = None,
    colour: Annotated[bool, Option("--colour", help="Keep the images' channels.")] = False,
    exclude: Exclude = None,
    transpose: Annotated[bool, Option("--transpose", help="Samples are columns.")] = False,
    labels: Labels = None,
    id_column: Annotated[str | None, Option("--id", help="The ids, in --labels if given.")] = None,
    matrix_id: Annotated[str | None, Option(help="DATA's own ids, if named otherwise.")] = None,
) -> None:
    """Write a commented spec that suits a data file."""
    from medbench.core.files import stem_of
    from medbench.data.source import File, Source
    from medbench.workflow.starter import CHECK, write_starter

    source = Source(
        path=data,
        label=label,
        positive=positive,
        time=time_key(time),
        horizon=horizon if horizon is None or horizon % 1 else int(horizon),
        missing=tuple(missing or ()),
        drop=tuple(drop or ()),
        channels="colour" if colour else "grey",
        exclude=by_column(exclude),
        id=matrix_id if labels else id_column,
        transpose=transpose,
        labels=File(path=labels, id=id_column) if labels else None,
        **keys,
    )
    out = out or Path(f"{stem_of(data)}.yaml")
    write_starter(source, out)
    for line in (spec := out.read_text("utf-8")).split("\n"):
        _say(line, "yellow" if CHECK in line else "")
    if CHECK in spec:
        _say("The lines marked CHECK are guesses. Check them.", "bold")
    _say(f"Wrote {out}. Next: medbench run {out}", "bold")


@app.command("list")
def list_(
    kind: Annotated[str | None, Argument(help="models, reducers, datasets or configs.")] = None,
) -> None:
    """List the models, reducers, datasets and configs."""
    from medbench.cli.listings import list_entries

    list_entries(kind)


@app.command()
def show(name: Annotated[str, Argument(help="A name from `medbench list`.")]) -> None:
    """Show one entry's options and defaults."""
    from medbench.cli.listings import show_entry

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
    results: Annotated[
        Path | None, Option(metavar="DIR", help="The spec's results, if not in results/NAME.")
    ] = None,
) -> None:
    """Train one pipeline on all rows and save it."""
    from medbench.spec.entries import options_text
    from medbench.workflow import fitting

    saved = fitting.fit(spec, out, dataset=dataset, reducer=reducer, model=model, results=results)
    about = saved.provenance
    _say(f"{about.dataset}: {about.overview}")
    _say_notes(about.findings, indent="  ")
    chosen = f" ({options_text(about.chosen)})" if about.chosen else ""
    _say(f"Saved {about.model.label}{chosen}, trained on {about.n_rows:,} rows, to {out}")


@app.command()
@with_options(new_rows_options)
def predict(
    keys: Keys,
    file: ModelFile,
    data: Annotated[Path, Argument(help="The new rows; columns are matched by name.")],
    out: Annotated[Path, Option(metavar="CSV", help="Where to write the predictions.")],
    group: Group = None,
) -> None:
    """Apply a saved model to new rows."""
    from medbench.report.ledger import write_own_file
    from medbench.workflow.predicting import apply_model

    table, findings, subjects = apply_model(file, data, group=group, **keys)
    write_own_file(out, table.csv(), *subjects)
    _say_notes(x for x in findings if not x.is_routine)
    counts = Counter(cast(list[str | None], table.blocks[0]["predicted"]))
    empty = f"; {n_withheld:,} withheld" if (n_withheld := counts.pop(None, 0)) else ""
    listed = ", ".join(f"{name} {count:,}" for name, count in counts.most_common())
    _say(f"Wrote {counts.total():,} predictions to {out}: {listed or 'none'}{empty}")


@app.command()
@with_options(new_rows_options)
def validate(
    keys: Keys,
    file: ModelFile,
    data: Annotated[Path, Argument(help="Labelled patients that the model has not seen.")],
    out: Annotated[Path, Option(metavar="DIR", help="The results folder.")],
    label: AsTrained = None,
    recalibrate: Annotated[
        Path | None, Option(metavar="FILE", help="Also save a copy with its risks updated.")
    ] = None,
    recode: Annotated[
        list[str] | None, Option(metavar="THEIRS=OURS", help="A label, and the model's class.")
    ] = None,
    positive: Annotated[str | None, Option(metavar="CLASS", help=AS_TRAINED)] = None,
    site: AsTrained = None,
    time: Time = None,
    horizon: Annotated[float | None, Option(help="The model's horizon, in DATA's unit.")] = None,
    prevalence: Annotated[
        float | None, Option(help="For a case-control sample: the population's share of positives.")
    ] = None,
    group: Group = None,
    exclude: Exclude = None,
    labels: Labels = None,
    labels_id: Annotated[str | None, Option(metavar="COLUMN", help="The ids in that file.")] = None,
    no_report: NoReport = False,
) -> None:
    """Test a saved model on a labelled cohort, and write its report; fit nothing."""
    from medbench.cli.results import show_audit, show_results
    from medbench.workflow import validating
    from medbench.workflow.recalibrating import NotRecalibratedError

    classes: dict[str, list[str]] = {}
    for theirs, (*_, ours) in by_column(recode).items():
        classes.setdefault(ours, []).append(theirs)
    refusal = None
    try:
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
            time=time_key(time),
            horizon=horizon,
            prevalence=prevalence,
            exclude=by_column(exclude),
            labels={"path": labels, "id": labels_id} if labels else None,
            report=not no_report,
            **keys,
        )
    except NotRecalibratedError as error:
        results, refusal = error.results, error
    show_audit(results.analysis.run)
    show_results(results)
    if refusal is not None:
        raise refusal
    if recalibrate is not None:
        _say(f"Saved the recalibrated model to {recalibrate}")


@app.command()
@with_options(new_rows_options)
def explain(
    keys: Keys,
    file: ModelFile,
    out: Annotated[Path, Option(metavar="DIR", help="The folder for its page and tables.")],
    data: Annotated[
        Path | None, Argument(help="Patients whose scores are to be explained.")
    ] = None,
) -> None:
    """Write a saved model's equation, curves or rules, and each patient's contributions."""
    from medbench.cli.results import show_explanation
    from medbench.workflow import explaining

    explained, page = explaining.explain(file, data, out, **keys), explaining.PAGE
    show_explanation(explained.blocks)
    _say_notes(explained.findings)
    tables = "".join(f", {name}" for name in explained.files if "/" not in name and name != page)
    _say(f"Wrote {explained.folder / page}{tables}", "bold")


@app.command()
def export(
    file: Annotated[Path, Argument(help="A `logistic`, `lasso` or `auto` model that `fit` saved.")],
    out: Annotated[Path, Option(metavar="FILE.html", help="Where to write the calculator.")],
) -> None:
    """Write a saved model as a calculator that needs only a browser."""
    from medbench.workflow import exporting

    _say_notes(exporting.export(file, out))
    _say(f"Wrote {out}. It works offline, in any browser.")


@app.command()
def reproduce(
    paper: Annotated[str | None, Argument(help="One paper's key. Default: all.")] = None,
    out: Annotated[Path | None, Option(help="The folder. Default: results/papers.")] = None,
    quick: Annotated[bool, Option("--quick", help="Few repeats, bundled data only.")] = False,
    jobs: Jobs = None,
    fresh: Fresh = False,
) -> None:
    """Regenerate the papers' tables and figures."""
    from medbench.cli.progress import progress_bar
    from medbench.papers.reproduce import reproduce_papers

    with progress_bar() as advance:
        complete = reproduce_papers(
            paper, out, quick=quick, jobs=jobs, fresh=fresh, say=_say, progress=advance
        )
    raise Exit(0 if complete else 1)


@app.command()
def fetch(
    datasets: Annotated[list[str] | None, Argument(help="Default: all of them.")] = None,
) -> None:
    """Download catalogue datasets ahead of time."""
    from medbench.cli.listings import fetch_datasets

    raise Exit(0 if fetch_datasets(datasets or []) else 1)


@app.command()
def schema() -> None:
    """Print the spec's JSON Schema, for editors."""
    import json

    from medbench.spec.schema import spec_schema

    print(json.dumps(spec_schema(), indent=1))


def main() -> None:
    # Imports make many objects that last, and the collector would search them again and again.
    gc.set_threshold(100_000)
    for stream in (sys.stdout, sys.stderr):
        stream.reconfigure(errors="replace")  # type: ignore[union-attr]
    # After Ctrl-C, joblib's helper process would otherwise warn of the very things it tidies away.
    os.environ.setdefault("PYTHONWARNINGS", "ignore:resource_tracker")
    try:
        app(prog_name="medbench")
    except (MedbenchError, OSError) as error:
        _say(f"Error: {error}", "red", error=True)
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
