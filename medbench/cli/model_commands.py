"""The commands that make or use a saved model. Like the others, they import late."""

from collections import Counter
from pathlib import Path
from typing import Annotated, cast

from typer import Argument, Option

from medbench.cli.flags import (
    AS_TRAINED,
    Exclude,
    Group,
    Keys,
    Label,
    ModelFile,
    NoReport,
    Spec,
    Time,
    by_column,
    new_rows_options,
    time_key,
    with_options,
)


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
    from medbench.report.renderers.terminal import say
    from medbench.spec.entries import options_text
    from medbench.workflow import fitting

    saved = fitting.fit(spec, out, dataset=dataset, reducer=reducer, model=model, results=results)
    about = saved.provenance
    say(f"{about.dataset}: {about.overview}")
    for finding in about.findings:
        say(f"  Note: {finding.message}", "yellow")
    chosen = f" ({options_text(about.chosen)})" if about.chosen else ""
    say(f"Saved {about.model.label}{chosen}, trained on {about.n_rows:,} rows, to {out}")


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
    from medbench.report.renderers.terminal import say
    from medbench.workflow.predicting import apply_model

    table, findings, subjects = apply_model(file, data, group=group, **keys)
    write_own_file(out, table.csv(), *subjects)
    for finding in (x for x in findings if not x.is_routine):
        say(f"Note: {finding.message}", "yellow")
    counts = Counter(cast(list[str | None], table.blocks[0]["predicted"]))
    empty = f"; {n_withheld:,} withheld" if (n_withheld := counts.pop(None, 0)) else ""
    listed = ", ".join(f"{name} {count:,}" for name, count in counts.most_common())
    say(f"Wrote {counts.total():,} predictions to {out}: {listed or 'none'}{empty}")


@with_options(new_rows_options)
def validate(
    keys: Keys,
    file: ModelFile,
    data: Annotated[Path, Argument(help="Labelled patients that the model has not seen.")],
    out: Annotated[Path, Option(metavar="DIR", help="The results folder.")],
    label: Annotated[str | None, Option(metavar="COLUMN", help=AS_TRAINED)] = None,
    recalibrate: Annotated[
        Path | None, Option(metavar="FILE", help="Also save a copy with its risks updated.")
    ] = None,
    recode: Annotated[
        list[str] | None, Option(metavar="THEIRS=OURS", help="A label, and the model's class.")
    ] = None,
    positive: Annotated[str | None, Option(metavar="CLASS", help=AS_TRAINED)] = None,
    site: Annotated[str | None, Option(metavar="COLUMN", help=AS_TRAINED)] = None,
    time: Time = None,
    horizon: Annotated[float | None, Option(help="The model's horizon, in DATA's unit.")] = None,
    prevalence: Annotated[
        float | None, Option(help="For a case-control sample: the population's share of positives.")
    ] = None,
    group: Group = None,
    exclude: Exclude = None,
    labels: Annotated[Path | None, Option(help="A second file with the labels.")] = None,
    labels_id: Annotated[str | None, Option(metavar="COLUMN", help="The ids in that file.")] = None,
    no_report: NoReport = False,
) -> None:
    """Test a saved model on a labelled cohort, and write its report; fit nothing."""
    from medbench.cli.results import show_audit, show_results
    from medbench.report.renderers.terminal import say
    from medbench.workflow import validating

    classes: dict[str, list[str]] = {}
    for theirs, (*_, ours) in by_column(recode).items():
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
        time=time_key(time),
        horizon=horizon,
        prevalence=prevalence,
        exclude=by_column(exclude),
        labels={"path": labels, "id": labels_id} if labels else None,
        report=not no_report,
        **keys,
    )
    show_audit(results.analysis.run)
    show_results(results)
    if recalibrate is not None:
        say(f"Saved the recalibrated model to {recalibrate}")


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
    from medbench.cli.handover import show_explained
    from medbench.workflow import explaining

    show_explained(explaining.explain(file, data, out, **keys))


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
