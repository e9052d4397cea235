"""The commands. Each imports what it needs when it runs, so that `--help` is quick."""

import atexit
import gc
import os
import sys
from contextlib import suppress
from pathlib import Path
from typing import Annotated

import typer
from typer import Argument, Exit, Option

import medbench
from medbench.cli.flags import (
    Exclude,
    Jobs,
    Keys,
    NoReport,
    Spec,
    Time,
    by_column,
    file_options,
    time_key,
    with_options,
)
from medbench.cli.model_commands import explain, export, fit, predict, validate
from medbench.core.errors import MedbenchError, RunError, UnavailableError

app = typer.Typer(
    help="Fast, leak-free comparisons of classifiers on medical data.",
    no_args_is_help=True,
    rich_markup_mode=None,
    pretty_exceptions_enable=False,
    context_settings={"help_option_names": ["-h", "--help"]},
)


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
        say(line, "yellow" if CHECK in line else "")
    if CHECK in spec:
        say("The lines marked CHECK are guesses. Check them.", "bold")
    say(f"Wrote {out}. Next: medbench run {out}", "bold")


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


for command in (fit, predict, validate, explain, export):
    app.command()(command)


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
